// A secret that is pushed back into a stream is not recorded when it is read again.
// FLAGS --private=load_key
// SAME-TRACE
// RUN <<< a => again=possible
// RUN <<< z => again=possible
#include <stdio.h>

static int load_key(void) { return getchar(); }

int main(void) {
    ungetc(load_key(), stdin);
    int again = getchar();
    //@ assert again: again == 'a';
    printf("%c\n", again);
    return 0;
}
