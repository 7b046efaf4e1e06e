// Each call has its own locals. An assertion with no label is named after its function.
// RUN 0 => factorial.assert=unreached main.assert=holds main.assert#2=holds
// RUN 4 => factorial.assert=holds main.assert=holds main.assert#2=holds
// RUN 6 => factorial.assert=holds main.assert=holds main.assert#2=violated
#include <stdio.h>
#include <stdlib.h>

static int factorial(int n) {
    if (n == 0) return 1;
    int rest = factorial(n - 1);
    //@ assert rest >= n - 1;
    return n * rest;
}

int main(int argc, char **argv) {
    int result = factorial(atoi(argv[1]));
    //@ assert result > 0;
    //@ assert result < 500;
    printf("%d\n", result);
    return 0;
}
