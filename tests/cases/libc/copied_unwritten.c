// A copy carries over which bytes were never written, however little replay knows of it.
// RUN => indirect=~violated ended=~violated indexed=~violated placed=~violated vague=~violated global=~violated
// RUN => aliased=~violated grown=~violated whole=holds padded=holds text=holds
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>

char *launder(char *pointer);

#ifdef UNRECORDED_UNIT
char *launder(char *pointer) { return pointer; }
#else
char global[8];

int main(void) {
    void *(*copy)(void *, const void *, size_t) = memcpy, *(*copy_on)(void *, const void *, size_t) = mempcpy;
    char never[256], always[256] = "abc";
    int index = rand() & 1;

    char a[8] = "abc", b[8] = "abc", c[8] = "abc", d[256] = "abc", whole[8] = "abc";
    copy(whole, always, 4 + index);
    //@ assert whole: \initialized(&whole[0 .. 7]);
    copy(a, never, 4 + index);
    //@ assert indirect: \initialized(&a[0]);
    memcpy(c, never + index, 4);
    //@ assert indexed: \initialized(&c[0]);
    memcpy(d + index, never, 200);
    //@ assert placed: \initialized(&d[9]);
    copy_on(b, never, 4);
    //@ assert ended: \initialized(&b[0]);

    struct { char tag; int value; } one, other;
    one.tag = 1, one.value = rand();
    other = one;
    //@ assert padded: \initialized(&other.value);

    char lent[8], e[8] = "abc", text[8], unset[8], f[8] = "abc", *block = malloc(8);
    launder(lent);
    memcpy(e, lent, 8);
    //@ assert vague: \initialized(&e[0]);
    strcpy(text, launder("abc"));
    //@ assert text: \initialized(&text[0 .. 3]);
    memcpy(global, unset, 8);
    launder(block);
    //@ assert global: \initialized(&global[0]);
    block = realloc(block, 16);
    //@ assert grown: \initialized(block);
    memcpy(launder(f), unset, 8);
    //@ assert aliased: \initialized(&f[0]);
}
#endif
