// A choice between pointers forgets their objects, but an access through it may still have a memory error.
// RUN 1 => past=~violated freed=~violated literal=~violated printed=~violated returned=~violated indexed=~violated
#include <stdio.h>
#include <stdlib.h>

int small[2], large[4], *rows[] = {large, small};

int ignore(int n) { return 1; }
int reads_past(int k) {
    int *held[1] = {k ? small : large};
    return ignore(held[0][3]);
}
int reads_freed(int k) {
    int *a = calloc(1, 4), *b = calloc(1, 4), *held[1] = {k ? a : b};
    free(a);
    return ignore(*held[0]);
}
int writes_literal(int k) {
    char own[2], *held[1] = {k ? "a" : own};
    return *held[0] = 1;
}
int overflows(int k) {
    char a[2], b[8];
    return ignore(sprintf(k ? a : b, "%d", 7777));
}
int *pick(int k) {
    int *held[1] = {k ? small : large};
    return held[0];
}

int main(int argc, char **argv) {
    int k = atoi(argv[1]);
    //@ assert past: reads_past(k);
    //@ assert freed: reads_freed(k);
    //@ assert literal: writes_literal(k);
    //@ assert printed: overflows(k);
    //@ assert returned: pick(k)[3] * 0 == 0;
    //@ assert indexed: 0 <= k < 2 ==> rows[k][3] * 0 == 0;
}
