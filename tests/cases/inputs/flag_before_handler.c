// A handler's flag is known where it is loaded before the handler is there.
// RUN => before=~holds/holds after=~holds/holds
#include <dawdle.h>
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t is_stopped;

static void stop(int signal) { is_stopped = signal == SIGALRM; }

int main(void) {
    int seen = is_stopped;
    //@ assert before: seen == 0;
    signal(SIGALRM, stop);
    ualarm(1000, 0);
    while (!(seen = is_stopped)) DAWDLE();
    //@ assert after: seen == 1;
    return 0;
}
