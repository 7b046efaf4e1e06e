// libc goes on using the pointers that it was given before the run.
// FLAGS --record-fn=serve
// RUN => buffer=~violated state=~violated zone=~violated overlap=possible apart=holds local=holds
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static char buffer[BUFSIZ];
static long state[8];

void serve(FILE *log, char **zone, char *to, char *from, char *far) {
    int local[1] = {1};
    char first = buffer[0];
    fputs("xy", log);
    //@ assert buffer: buffer[0] == first;
    long word = state[2];
    random();
    //@ assert state: state[2] == word;
    setenv("TZ", "ABC3", 1);
    char *name = zone[0];
    tzset();
    //@ assert zone: zone[0] == name;
    char letter = from[1];
    strcpy(far, from);
    //@ assert apart: far[1] == letter;
    strcpy(to, from);
    //@ assert overlap: to[1] == letter;
    //@ assert local: local[0] == 1;
}

int main(void) {
    static char text[64] = " abcde";
    FILE *log = fopen("/dev/null", "w");
    setvbuf(log, buffer, _IOFBF, sizeof buffer);
    initstate(1, (char *)state, sizeof state);
    serve(log, tzname, text, text + 1, text + 32);
}
