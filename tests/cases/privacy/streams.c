// A stream that the program has fed from its own memory is no source of new input.
// FLAGS --private=load_key
// SAME-TRACE
// RUN <<< abc => read=possible
// RUN <<< xy => read=possible
#include <stdio.h>

static char key[8];

static void load_key(void) { fread(key, 1, sizeof key - 1, stdin); }

int main(void) {
    FILE *stream = fmemopen(key, sizeof key, "r");
    load_key();
    int first = fgetc(stream);
    //@ assert read: first == 'a';
    printf("%c\n", first);
    return 0;
}
