// A switch may run unrecorded code, and a freed stack takes its variables with it. `longjmp` can switch stacks too.
// RUN => resumed=holds freed=~violated written=~holds
// FLAGS -U_FORTIFY_SOURCE
#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>
#ifdef UNRECORDED_UNIT
void count(int *counter) { ++*counter; }
#else
void count(int *counter);
static ucontext_t caller, callee;
static jmp_buf in_caller, in_callee;
static int *lent, resumed;

static void generate(void) {
    int local = 4;
    lent = &local;
    if (!_setjmp(in_callee)) setcontext(&caller);
    resumed = local;
    _longjmp(in_caller, 1);
}

static void *prepare(void) {
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = malloc(65536), .ss_size = 65536};
    callee.uc_link = &caller;
    return callee.uc_stack.ss_sp;
}

int main(void) {
    void *stack = prepare();
    makecontext(&callee, generate, 0);
    swapcontext(&caller, &callee);
    if (!_setjmp(in_caller)) _longjmp(in_callee, 1);
    //@ assert resumed: resumed == 4;
    free(stack);
    //@ assert freed: \valid(lent);

    int counter;
    prepare();
    makecontext(&callee, (void (*)(void))count, 1, &counter);
    counter = 1;
    swapcontext(&caller, &callee);
    //@ assert written: counter == 2;
    return counter - 2;
}
#endif
