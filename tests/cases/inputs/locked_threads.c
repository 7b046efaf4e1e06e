// Threads replay in the order of their locks and joins, with their own thread-local variables and one set of ghosts.
// RUN => total=possible/holds short=possible/violated counted=~holds own=~holds handed=possible/holds
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long balance;
static _Thread_local int payments;
//@ ghost int deposits = 0;

static void *pay(void *argument) {
    long amount = *(long *)argument;
    //@ assert handed: amount == 10 || amount == 200;
    for (int round = 0; round < 50; round++) {
        pthread_mutex_lock(&lock);
        balance += amount;
        //@ ghost deposits++;
        pthread_mutex_unlock(&lock);
        payments++;
    }
    //@ assert own: payments == 50;
    return NULL;
}

int main(void) {
    pthread_t threads[2];
    long amounts[2] = {10, 200};
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, pay, &amounts[i]);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    //@ assert total: balance == 10500;
    //@ assert short: balance < 10500;
    //@ assert counted: deposits == 100;
    printf("%ld\n", balance);
    return 0;
}
