// glibc writes a program's variable that has the name of one of its own, and a common one may be glibc's.
// FLAGS -fcommon
// RUN => named=~holds counted=~holds apart=holds
#include <stdio.h>

void error(int status, int code, const char *format, ...);
char *__progname = NULL;
unsigned error_message_count = 0;
int daylight = 7;

int main(void) {
    //@ assert named: __progname != \null;
    //@ assert apart: daylight == 7;
    freopen("/dev/null", "w", stderr);
    error(0, 0, "late");
    //@ assert counted: error_message_count == 1;
    return __progname == NULL || error_message_count != 1;
}
