// Volatile loads are not logged until a handler or a thread can write, and are known all the same.
// RUN 5 => alone=possible/holds beside_handler=possible/holds beside_thread=possible/holds
// FLAGS -pthread
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static volatile int level;

static void raise_level(int signal) { level += signal == SIGUSR1; }

static void *double_level(void *target) {
    *(volatile int *)target *= 2;
    return NULL;
}

int main(int argc, char **argv) {
    level = atoi(argv[argc - 1]);
    int seen = level;
    //@ assert alone: seen == 5;
    signal(SIGUSR1, raise_level);
    raise(SIGUSR1);
    seen = level;
    //@ assert beside_handler: seen == 6;
    pthread_t thread;
    pthread_create(&thread, NULL, double_level, (void *)&level);
    pthread_join(thread, NULL);
    seen = level;
    //@ assert beside_thread: seen == 12;
    return printf("%d\n", seen) < 0;
}
