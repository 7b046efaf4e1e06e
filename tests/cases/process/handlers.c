// A handler may change what it can reach at any moment, and nothing else.
// RUN => untouched=holds local=holds plain=~violated pointed_to=~violated in_handler=holds
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static volatile sig_atomic_t fired;
static int plain, *target;

static void on_alarm(int number) {
    int mine = 1;
    plain = 1;
    *target = 1;
    fired = 1;
    //@ assert in_handler: mine == 1;
}

int main(void) {
    int cell = 0, own[2] = {3, 4}, spins = 0;
    target = &cell;
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 20000}}, NULL);
    plain = cell = 0;
    while (!fired) spins |= 1;
    //@ assert plain: plain == 0;
    //@ assert pointed_to: cell == 0;
    //@ assert untouched: own[0] + own[1] == 7;
    //@ assert local: spins <= 1;
    puts("woken");
    return 0;
}
