// A volatile flag tells of what a library's own thread has written, and of what a library has found through a struct.
// The loads after it are logged again.
// RUN => second=~holds/holds late=~holds limit=~holds/holds
#include <pthread.h>
#include <unistd.h>

struct request {
    volatile int go, done;
    int out, limit, *late;
};

#ifdef UNRECORDED_UNIT
static struct request *kept;

static void *serve(void *unused) {
    for (int turn = 1; turn <= 2; turn++) {
        while (kept->go != turn) usleep(100);
        kept->out = 6 + turn;
        kept->done = turn;
    }
    return unused;
}

void start(struct request *request) {
    kept = request;
    pthread_create(&(pthread_t){0}, 0, serve, 0);
}

void finish(void) { *kept->late = 7; }
#else
#define BARRIER() __asm__ volatile("" ::: "memory")
#define WAIT_UNTIL(condition) do __asm__ volatile(".rept 100; pause; .endr"); while (!(condition)); BARRIER()

void start(struct request *), finish(void);
static struct request request = {.limit = 5};
static int result;

static void *work(void *unused) {
    while (request.go != 3) usleep(100);
    request.late = &result;
    finish();
    request.done = 3;
    return unused;
}

int main(void) {
    pthread_t worker;
    start(&request);
    request.go = 1;
    WAIT_UNTIL(request.done == 1);
    int first = request.out + request.limit;
    BARRIER();
    request.go = 2;
    WAIT_UNTIL(request.done == 2);
    int second = request.out, limit = request.limit;
    //@ assert second: first == 12 && second == 8;
    //@ assert limit: limit == 5;

    pthread_create(&worker, 0, work, 0);
    int early = result;
    BARRIER();
    request.go = 3;
    WAIT_UNTIL(request.done == 3);
    int late = result;
    //@ assert late: late == 7;
    pthread_join(worker, 0);
    return first + second + limit + early + late != 32;
}
#endif
