// A stream in memory changes only what it was given to write to, and only until it is closed.
// RUN => flushed=holds source=holds closed=holds ended=holds reset=holds early=~holds beside=holds reused=holds
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    char *text, digits[] = "42";
    size_t size;
    FILE *out = open_memstream(&text, &size), *in = fmemopen(digits, 2, "r");
    if (!out || !in || fputc(fgetc(in), out) == EOF || fflush(out)) return 1;
    //@ assert flushed: size == 1;
    //@ assert source: digits[0] == '4';
    if (fputs("abc", out) == EOF || fclose(in) || fclose(out)) return 1;
    //@ assert closed: size == 4;
    //@ assert ended: text[4] == 0 && \freeable(text);
    free(text);
    size = 0;
    puts("done");
    //@ assert reset: size == 0;

    struct { char room[8]; int count; } page = {"old", 3};
    if (!(out = fmemopen(page.room, sizeof page.room, "w"))) return 1;
    page.room[0] = 'x';
    stderr = out;
    setbuf(stderr, NULL);
    perror("new");
    //@ assert early: page.room[0] == 'n';
    //@ assert beside: page.count == 3;
    fclose(out);
    page.room[0] = 'y';
    puts("done");
    //@ assert reused: page.room[0] == 'y';
}
