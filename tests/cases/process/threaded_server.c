// With other threads about, a call still knows the memory that it used, until it synchronises with them.
// FLAGS --record-fn=serve
// RUN => stored=holds positive=possible/holds after_meeting=~violated
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

struct request { int amount, fee; };
static pthread_barrier_t meeting;
static int total;

static void *work(void *unused) {
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    total = 1;
    pthread_barrier_wait(&meeting);
    return NULL;
}

static void serve(struct request *request) {
    request->fee = request->amount / 10;
    //@ assert stored: request->fee == request->amount / 10;
    //@ assert positive: request->amount > 0;
    total = 0;
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    //@ assert after_meeting: total == 0;
}

int main(void) {
    pthread_t worker;
    signal(SIGPIPE, SIG_IGN);
    pthread_barrier_init(&meeting, NULL, 2);
    pthread_create(&worker, NULL, work, NULL);
    pthread_barrier_wait(&meeting);
    serve(&(struct request){50});
    pthread_join(worker, NULL);
    printf("%d\n", total);
    return 0;
}
