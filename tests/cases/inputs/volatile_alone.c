// Volatile loads are not logged until another thread can write, and are known all the same.
// FLAGS -pthread
// RUN 5 => alone=possible/holds beside_thread=possible/holds
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static volatile int level;

static void *double_level(void *target) {
    *(volatile int *)target *= 2;
    return NULL;
}

int main(int argc, char **argv) {
    level = atoi(argv[argc - 1]);
    int seen = level;
    //@ assert alone: seen == 5;
    pthread_t thread;
    pthread_create(&thread, NULL, double_level, (void *)&level);
    pthread_join(thread, NULL);
    seen = level;
    //@ assert beside_thread: seen == 10;
    return printf("%d\n", seen) < 0;
}
