// While a private function runs, input is withheld wherever it arrives: in an older thread, a handler or a child.
// FLAGS --private=begin --private=load_keys
// SAME-TRACE
// RUN <<< 1234abcdefgh => by_thread=possible,unreached by_handler=possible,unreached by_child=possible,unreached
// RUN <<< 9876zyxwvuts => by_thread=possible,unreached by_handler=possible,unreached by_child=possible,unreached
#include <pthread.h>

#ifdef SECOND_UNIT
int (*wait_at)(pthread_barrier_t *) = pthread_barrier_wait;
#else
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t meeting;

// A call through another file's pointer logs nothing by then, so the trace does not depend on which thread came first.
extern int (*wait_at)(pthread_barrier_t *);
static void meet(void) { wait_at(&meeting); }

static char read_word(void) {
    char word[4];
    read(0, word, sizeof word);
    write(1, word, sizeof word);
    return word[0];
}

static void *serve(void *unused) {
    meet();
    meet();
    char first = read_word();
    //@ assert by_thread: first == '1';
    return unused;
}

static void on_signal(int number) {
    char first = read_word();
    //@ assert by_handler: first == 'a';
}

static void begin(void) {}

static void load_keys(pthread_t server) {
    meet();
    pthread_join(server, NULL);
    raise(SIGUSR1);
    if (fork() == 0) {
        char first = read_word();
        //@ assert by_child: first == 'e';
        _exit(0);
    }
    wait(NULL);
}

int main(void) {
    pthread_t server;
    // From here on no address is logged, so that two executions can be compared.
    begin();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    pthread_barrier_init(&meeting, NULL, 2);
    pthread_create(&server, NULL, serve, NULL);
    meet();
    load_keys(server);
    return 0;
}
#endif
