// The program's arithmetic wraps. An assertion's does not, unless it casts.
// RUN 100 => exact=holds cast=holds
// RUN 250 => exact=violated cast=holds
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    unsigned char level = atoi(argv[1]);
    unsigned char raised = level + 10;
    if (raised < level) puts("wrapped");
    //@ assert exact: raised == level + 10;
    //@ assert cast: raised == (unsigned char)(level + 10);
    return 0;
}
