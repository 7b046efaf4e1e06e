// A child knows its parent's past, but visits before the fork are the parent's. Verdicts are in alphabetical order.
// RUN 5 => before=holds,unreached,unreached after=holds,holds,holds eldest=holds,violated,violated
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int x = atoi(argv[1]), generation = 0;
    if (x != 5) return 1;
    //@ assert before: x == 5;
    while (generation < 2 && fork() == 0) generation++;
    wait(NULL);
    //@ assert after: x == 5;
    //@ assert eldest: generation == 0;
    printf("%d\n", generation);
    return 0;
}
