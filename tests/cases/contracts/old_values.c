// Each call has its own old state, which outlives `free`, and every `return` is visited.
// RUN 3 => counts=holds untouched=holds took=holds gone=holds early=holds pair=holds stepped=holds
// RUN 0 => early=violated
#include <stdlib.h>

struct pair {
    double a;
    long b;
};
static int calls;

/*@ ensures counts: calls == \old(calls) + n + 1;
    ensures untouched: \result == n; */
static int descend(int n) {
    calls++;
    return n-- == 0 ? 0 : 1 + descend(n);
}

/*@ ensures took: \result == \old(*cell);
    ensures gone: \old(\valid(cell)) && !\valid(cell); */
static int take(int *cell) {
    int value = *cell;
    free(cell);
    return value;
}

//@ ensures early: \result > 0;
static int positive(int n) {
    if (n == 0) return 0;
    return n > 0 ? n : 1;
}

//@ ensures pair: \result.a == 1.5 && \result.b == p.b + 1;
static struct pair next(struct pair p) {
    p.b++;
    p.a = 1.5;
    return p;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), *cell = malloc(sizeof *cell);
    descend(n);
    *cell = rand();
    take(cell);
    positive(n);
    next((struct pair){0, n});
    //@ ensures stepped: n == \old(n) + 2;
    n += 2;
    return 0;
}
