// A signal handler may reuse what libc has lent to the code that it interrupts.
// RUN => lent=~violated place=~holds own=holds
#include <signal.h>
#include <string.h>
#include <time.h>
#include <sys/time.h>

static volatile sig_atomic_t done;

static void tick(int number) {
    static char words[] = "w x";
    gmtime(&(time_t){1000000000});
    strtok(words, " ");
    done = 1;
}

int main(void) {
    char line[] = "a b";
    int own[1] = {1};
    signal(SIGALRM, tick);
    struct tm *date = gmtime(&(time_t){0});
    int year = date->tm_year;
    strtok(line, " ");
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, 0);
    while (!done) {}
    //@ assert lent: date->tm_year == year;
    char *word = strtok(0, " ");
    //@ assert place: word != line + 2;
    //@ assert own: own[0] == 1;
}
