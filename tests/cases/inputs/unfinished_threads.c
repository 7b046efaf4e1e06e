// A thread that is running or waiting when its process ends may have written: to a local, or part of a buffer.
// RUN spins => spun=~holds
// RUN => partly_read=~holds
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

static int ends[2], *handed;
static sem_t taken;
static char buffer[16];

static void *spin(void *unused) {
    volatile int *target = handed;
    handed = NULL;
    sem_post(&taken);
    for (;;) *target = 7;
}

static void *read_record(void *unused) {
    fread(buffer, 1, sizeof buffer, fdopen(ends[0], "r"));
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    if (argc > 1) {
        int local = 1;
        handed = &local;
        sem_init(&taken, 0, 0);
        pthread_create(&thread, NULL, spin, NULL);
        sem_wait(&taken);
        while (*(volatile int *)&local != 7) usleep(1000);
        //@ assert spun: local == 7;
        _exit(0);
    }
    pipe(ends);
    pthread_create(&thread, NULL, read_record, NULL);
    write(ends[1], "abc", 3);
    while (*(volatile char *)buffer != 'a') usleep(1000);
    //@ assert partly_read: buffer[0] == 'a';
    _exit(0);
}
