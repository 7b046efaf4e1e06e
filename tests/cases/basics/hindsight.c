// A decision after the assertion tells what was true at it.
// RUN 7 => in_stock=holds
// RUN 0 => in_stock=violated
// RUN -4 => in_stock=violated
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int stock = atoi(argv[1]);
    //@ assert in_stock: stock >= 1;
    if (stock > 0) puts("shipping");
    return 0;
}
