// The numbers of dead objects are reused, but never while a pointer still names one.
// RUN => summed=holds still_gone=violated kept=holds grown=holds
#include <stdio.h>
#include <stdlib.h>

static void add(long *total, int amount) {
    int parts[2] = {amount, 1};
    *total += parts[amount & 1];
}

int main(void) {
    int *gone = malloc(sizeof *gone), *kept = malloc(sizeof *kept), *list = NULL;
    long total = 0;
    *kept = 7;
    free(gone);
    for (int i = 0; i < 200000; i++) add(&total, i % 4);
    for (int i = 0; i < 3000; i++) {
        list = realloc(list, (i + 1) * sizeof *list);
        list[i] = i;
    }
    //@ assert summed: total == 200000;
    //@ assert still_gone: *gone == *gone;
    //@ assert kept: *kept == 7;
    //@ assert grown: \forall integer i; 0 <= i < 3000 ==> list[i] == i;
    printf("%ld %d\n", total, list[2999]);
    return 0;
}
