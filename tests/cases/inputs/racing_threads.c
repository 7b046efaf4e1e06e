// A race leaves its own bytes open, and no others. The flags force one order, in which the thread's write comes last.
// RUN => raced=~holds not_first=~violated beside=possible/holds
#include <dawdle.h>
#include <pthread.h>
#include <stdio.h>

static struct { int raced, beside; } shared;
static volatile int started, written;

static void *write_last(void *unused) {
    started = 1;
    while (!written) DAWDLE();
    shared.raced = 2;
    shared.beside = 5;
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, write_last, NULL);
    while (!started) DAWDLE();
    *(volatile int *)&shared.raced = 1;
    written = 1;
    pthread_join(thread, NULL);
    //@ assert raced: shared.raced == 2;
    //@ assert not_first: shared.raced == 1;
    //@ assert beside: shared.beside == 5;
    printf("%d %d\n", shared.raced, shared.beside);
    return 0;
}
