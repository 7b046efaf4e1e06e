// A call hands over to another thread through volatile flags, so a later load says nothing of the time before.
// FLAGS --record=inputs --record-fn=wait_for_price -pthread
// RUN => before=~holds after=holds
#include <dawdle.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

int price;
volatile int is_asked, is_answered;

static void *answer(void *unused) {
    while (!is_asked) sched_yield();
    *(volatile int *)&price = 7;
    is_answered = 1;
    return unused;
}

void wait_for_price(void) {
    //@ assert before: price == 1;
    is_asked = 1;
    while (!is_answered) DAWDLE();
    int seen = price;
    //@ assert after: seen == 7;
    printf("%d\n", seen);
}

int main(void) {
    pthread_t thread;
    price = 1;
    pthread_create(&thread, NULL, answer, NULL);
    wait_for_price();
    return pthread_join(thread, NULL);
}
