// A call that may lead to libc through its pointer is still a tail call where it leads elsewhere.
// FLAGS -O2
// RUN => finished=holds
#include <stdio.h>
#include <stdlib.h>

static int step(const char *text);

static int (*volatile next)(const char *) = step;
static char *first_frame;
static int left = 100;

__attribute__((noinline)) static char *depth(void) { return __builtin_frame_address(0); }

static int step(const char *text) {
    if (!first_frame) first_frame = depth();
    if (--left == 0) {
        printf("%d\n", labs(first_frame - depth()) < 1000);
        next = puts;
    }
    return next(text);
}

int main(void) {
    int status = next("done");
    //@ assert finished: left == 0;
    return status < 0;
}
