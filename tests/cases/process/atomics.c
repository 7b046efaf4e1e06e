// What another thread hands over through an atomic or a join is never taken to be unchanged.
// RUN => before=holds handed=~violated joined=~violated old=possible/holds own=holds swapped=holds
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int ready, tickets = 4;
static int message;
static _Thread_local int mine;

static void *work(void *cell) {
    mine = 2;
    message = 42;
    atomic_store(&ready, 1);
    *(int *)cell = 1;
    return NULL;
}

int main(void) {
    int cell = 0, expected = 5;
    pthread_t worker;
    mine = 1;
    //@ assert before: message == 0;
    pthread_create(&worker, NULL, work, &cell);
    int old = atomic_fetch_add(&tickets, 1), swapped = atomic_compare_exchange_strong(&tickets, &expected, 9);
    //@ assert old: old == 4;
    //@ assert swapped: swapped && expected == 5;
    while (!atomic_load(&ready)) sched_yield();
    //@ assert handed: message == 0;
    pthread_join(worker, NULL);
    //@ assert joined: cell == 0;
    //@ assert own: mine == 1;
    printf("%d %d %d\n", message, old, swapped);
    return 0;
}
