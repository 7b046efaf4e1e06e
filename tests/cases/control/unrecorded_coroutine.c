// A library switches stacks. One function does so both ways, and the second stack lies above its resumer's frame.
// RUN => resumed=~holds
#include <ucontext.h>

void prepare(void (*body)(void), char *stack, int size);
void transfer(void);

#ifdef UNRECORDED_UNIT
static ucontext_t contexts[2];
static int current;

void prepare(void (*body)(void), char *stack, int size) {
    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    contexts[1].uc_link = &contexts[0];
    makecontext(&contexts[1], body, 0);
}

void transfer(void) {
    current = !current;
    swapcontext(&contexts[!current], &contexts[current]);
}
#else
static int step;

static void body(void) {
    transfer();
    //@ assert resumed: step == 1;
}

int main(void) {
    char stack[1 << 16];
    prepare(body, stack, sizeof stack);
    transfer();
    step = 1;
    transfer();
    return 0;
}
#endif
