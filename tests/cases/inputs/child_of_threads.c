// The child of a process that had threads and could have had a handler knows what it loads, also the second time.
// FLAGS -pthread
// RUN => twice=~holds/holds,unreached
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int rate;

static void *set_rate(void *target) {
    *(int *)target = 19;
    return NULL;
}

__attribute__((noinline)) static int load(const int *source) { return *source; }

int main(void) {
    pthread_t thread;
    signal(SIGPIPE, SIG_IGN);
    pthread_create(&thread, NULL, set_rate, &rate);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        int first = load(&rate), second = load(&rate);
        //@ assert twice: first == 19 && second == 19;
        _exit(0);
    }
    return wait(NULL) < 0;
}
