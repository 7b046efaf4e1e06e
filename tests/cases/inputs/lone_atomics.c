// With one thread and no outside code, atomic operations and locks cost nothing, not even of what has escaped.
// FLAGS -pthread
// RUN => kept=holds
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int main(void) {
    int balance = 40;
    char address[32];
    snprintf(address, sizeof address, "%p", (void *)&balance);
    atomic_fetch_add(&count, 1);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    sigprocmask(SIG_BLOCK, NULL, NULL);
    //@ assert kept: balance == 40;
    return 0;
}
