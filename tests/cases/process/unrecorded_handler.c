// The program never calls unrecorded code, which runs while it waits.
// RUN => woken=~holds
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

extern int woken;
void wake(int);

#ifdef UNRECORDED_UNIT
void wake(int number) { woken = 1; }
#else
int woken;

int main(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake}, NULL);
    woken = 0;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1000}, NULL);
    usleep(200000);
    //@ assert woken: woken == 1;
    return !woken;
}
#endif
