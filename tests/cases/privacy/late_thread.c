// A thread is private even if a library starts it, and it reaches recorded code after the private function is over.
// FLAGS --private=start_reader
// SAME-TRACE
// RUN <<< 1234 => secret=possible
// RUN <<< 8 => secret=possible
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

void submit(void (*job)(void *));
void run_and_wait(void);

#ifdef UNRECORDED_UNIT
static sem_t go;
static pthread_t worker;

static void *work(void *job) {
    sem_wait(&go);
    ((void (*)(void *))job)(NULL);
    return NULL;
}

void submit(void (*job)(void *)) {
    sem_init(&go, 0, 0);
    pthread_create(&worker, NULL, work, job);
}

void run_and_wait(void) {
    sem_post(&go);
    pthread_join(worker, NULL);
}
#else
static void read_secret(void *unused) {
    int number = 0;
    scanf("%d", &number);
    //@ assert secret: number == 1234;
    printf("%d\n", number);
}

static void start_reader(void) { submit(read_secret); }

int main(void) {
    start_reader();
    run_and_wait();
    return 0;
}
#endif
