// The waiter may free a job before the worker is back from `sem_post`. That is no memory error.
// RUN => on_stack=possible/holds on_heap=possible/holds
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

struct job { sem_t done; long round; };

static struct job *current;
static sem_t posted;

static void *work(void *unused) {
    for (int round = 0; round < 30; round++) {
        sem_wait(&posted);
        struct job *job = current;
        job->round = round;
        sem_post(&job->done);
    }
    return unused;
}

static void run(struct job *job) {
    sem_init(&job->done, 0, 0);
    current = job;
    sem_post(&posted);
    sem_wait(&job->done);
}

int main(void) {
    pthread_t worker;
    sem_init(&posted, 0, 0);
    pthread_create(&worker, NULL, work, NULL);
    for (int round = 0; round < 30; round += 2) {
        struct job local, *block = malloc(sizeof *block);
        run(&local);
        //@ assert on_stack: local.round == round;
        run(block);
        //@ assert on_heap: block->round == round + 1;
        free(block);
    }
    pthread_join(worker, NULL);
    return 0;
}
