// Children, signal masks and locks.
// RUN => status=holds blocked=holds counted=holds end=holds
#include <pthread.h>
#include <see.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;
static int initialised;

static void initialise(void) {
    initialised++;
}

int main(void) {
    pid_t child = 0;
    int status = -1;
    char *command[] = {"sh", "-c", "exit 3", NULL};
    SEE_VALUE(posix_spawnp(&child, "sh", NULL, NULL, command, environ));
    SEE_VALUE(waitpid(child, &status, 0) == child);
    //@ assert status: status == 3 << 8;
    SEE(status);
    SEE_VALUE(wait(&status));
    SEE(status);

    sigset_t wanted = {0}, former = {0};
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    SEE_VALUE(sigaddset(&wanted, -1));
    sigprocmask(SIG_BLOCK, &wanted, &former);
    SEE(wanted), SEE(former);
    raise(SIGUSR1);
    int pending = 0;
    SEE_VALUE(sigwait(&wanted, &pending));
    //@ assert blocked: pending == SIGUSR1;
    SEE(pending);
    struct rlimit limit = {0};
    SEE_VALUE(getrlimit(RLIMIT_NOFILE, &limit));
    SEE(limit);

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise);
    pthread_once(&once, initialise);
    //@ assert counted: initialised == 1;
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    SEE_VALUE(pthread_mutex_trylock(&lock));
    SEE(lock);
    sem_t permits;
    int left = -1;
    sem_init(&permits, 0, 2);
    sem_wait(&permits);
    sem_getvalue(&permits, &left);
    SEE(left);
    //@ assert end: left == 1;
    return 0;
}
