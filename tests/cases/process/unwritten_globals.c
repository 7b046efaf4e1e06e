// A global that nothing can write keeps its value in threads and handlers. Each way of writing one is seen.
// RUN => in_thread=holds in_handler=holds joined=holds assigned=~holds pointed=~holds copied=~holds atomic=~holds
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

static int limit = 5, assigned, pointed, copied[2], atomic;
int steps[] = {1, 2, 4};
static volatile sig_atomic_t has_rung;

static void ring(int number) {
    //@ assert in_handler: limit == 5 && steps[1] == 2;
    has_rung = 1;
}

static void *work(void *target) {
    //@ assert in_thread: limit == 5 && steps[2] == 4;
    assigned = *(int *)target = 1;
    __builtin_memcpy(copied, steps, sizeof copied);
    __atomic_fetch_add(&atomic, 1, __ATOMIC_RELAXED);
    return 0;
}

int main(void) {
    signal(SIGALRM, ring);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, 0);
    while (!has_rung) {}
    pthread_t thread;
    pthread_create(&thread, 0, work, &pointed);
    pthread_join(thread, 0);
    //@ assert joined: limit == 5;
    //@ assert assigned: assigned == 1;
    //@ assert pointed: pointed == 1;
    //@ assert copied: copied[1] == 2;
    //@ assert atomic: atomic == 1;
    return limit - 5;
}
