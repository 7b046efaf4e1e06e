// For some items `nl_langinfo` gives a number, which the recorder must not take for a string.
// RUN => sunday=~holds codeset=possible/holds
#include <langinfo.h>

int main(void) {
    unsigned first_day = (unsigned long)nl_langinfo(_NL_TIME_WEEK_1STDAY);
    //@ assert sunday: first_day == 19971130;
    const char *codeset = nl_langinfo(CODESET);
    //@ assert codeset: codeset[0] == 'A';
}
