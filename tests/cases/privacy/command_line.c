// With a private `main`, the arguments and their lengths stay out of the trace.
// FLAGS --private=main
// SAME-TRACE
// RUN hunter2 => count=holds first=possible
// RUN swordfish => count=holds first=possible
#include <stdio.h>

int main(int argc, char **argv) {
    //@ assert count: argc == 2;
    //@ assert first: argv[1][0] == 'h';
    puts(argv[1]);
    return 0;
}
