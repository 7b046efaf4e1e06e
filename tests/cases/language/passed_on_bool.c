// A `_Bool` is the lowest bit of what a function of another type returned, also after a tail call.
// RUN => lowest=holds
#ifdef SECOND_UNIT
int twice(int number) { return 2 * number; }
#else
#include <stdlib.h>

_Bool twice(int);

static __attribute__((noinline)) _Bool pass_on(int number) { return twice(number); }

int main(int argc, char **argv) {
    int result = pass_on(argc);
    //@ assert lowest: result == 0;
    return 0;
}
#endif
