// FLAGS -O0
// RUN 3 => total=holds few=holds sorted=holds
// RUN 200000 => total=holds few=violated sorted=holds
#include <stdio.h>
#include <stdlib.h>

static long steps;

static int add(long left), subtract(long left);
static int (*const operations[])(long) = {add, subtract};

static int stop(long left) { return 7; }

// Ordinary calls would overflow the stack.
static int add(long left) {
    char room[256];
    steps += 3;
    if (left == 0) __attribute__((musttail)) return stop(left);
    __attribute__((musttail)) return operations[1](left);
}

static int subtract(long left) {
    steps -= 2;
    __attribute__((musttail)) return add(left - 1);
}

static int calls;

static int compare(const void *a, const void *b) {
    if (calls++ < 5) __attribute__((musttail)) return compare(a, b);
    return *(const int *)a - *(const int *)b;
}

int main(int argc, char **argv) {
    long rounds = atoi(argv[1]) < 10 ? 3 : 200000;
    int result = add(rounds);
    //@ assert total: result == 7 && steps == rounds + 3;
    //@ assert few: steps < 100;
    int pair[] = {2, 1};
    qsort(pair, 2, sizeof *pair, compare);
    //@ assert sorted: calls == 6;
    printf("%d %d\n", result, pair[0]);
    return 0;
}
