// A call is given two addresses of the same bytes.
// FLAGS --record-fn=post
// RUN => through_both=~holds loaded=~holds
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int post(int *first, int *second) {
    *first = 1;
    *second = 2;
    //@ assert through_both: *first == 2;
    int seen = *first;
    //@ assert loaded: seen == 2;
    return seen;
}

int main(void) {
    int file = memfd_create("ledger", 0);
    if (ftruncate(file, 4096)) return 1;
    int *first = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    int *second = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    printf("%d\n", post(first, second));
    return 0;
}
