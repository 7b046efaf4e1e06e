// A library leaves a callback by its own `longjmp`, as an interpreter does on an error.
// RUN fail => skipped=~unreached after=~violated
// RUN pass => skipped=violated after=holds
#include <setjmp.h>

void protect(void (*body)(int), int argument);
void require(int condition);

#ifdef UNRECORDED_UNIT
static jmp_buf handler;

void protect(void (*body)(int), int argument) {
    if (!setjmp(handler)) body(argument);
}

void require(int condition) {
    if (!condition) longjmp(handler, 1);
}
#else
static int step;

static void body(int is_good) {
    require(is_good);
    step = 1;
    //@ assert skipped: step == 0;
}

int main(int argc, char **argv) {
    protect(body, argv[1][0] == 'p');
    //@ assert after: step == 1;
    return step;
}
#endif
