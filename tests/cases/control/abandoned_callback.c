// A library jumps out of one callback and makes another. It never returns, so the trace does not show the jump.
// RUN fail => alive=~violated later=unreached
// RUN pass => alive=unreached later=holds
#include <setjmp.h>
#include <stdlib.h>

void serve(void (*body)(int), int argument, void (*on_error)(void));
void require(int condition, void (*on_success)(void));

#ifdef UNRECORDED_UNIT
static jmp_buf handler;

void serve(void (*body)(int), int argument, void (*on_error)(void)) {
    if (setjmp(handler)) on_error();
    else body(argument);
    exit(0);
}

void require(int condition, void (*on_success)(void)) {
    if (!condition) longjmp(handler, 1);
    on_success();
}
#else
static int *kept;

static void succeed(void) {}

static void handle(int is_good) {
    int local = 1;
    kept = &local;
    require(is_good, succeed);
    //@ assert later: \valid(kept);
}

static void fail(void) {
    //@ assert alive: \valid(kept);
}

int main(int argc, char **argv) { serve(handle, argv[1][0] == 'p', fail); }
#endif
