// A run that calls exit is whole: what lies after it is unreached.
// RUN 0 => refused=holds accepted=unreached
// RUN 5 => refused=unreached accepted=holds
#include <stdio.h>
#include <stdlib.h>

static void require_seats(int seats) {
    if (seats > 0) return;
    //@ assert refused: seats <= 0;
    fputs("no seats\n", stderr);
    exit(3);
}

int main(int argc, char **argv) {
    int seats = atoi(argv[1]);
    require_seats(seats);
    //@ assert accepted: seats >= 1;
    return 0;
}
