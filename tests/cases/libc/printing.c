// Formatting into memory, with glibc's checked spellings.
// FLAGS -D_FORTIFY_SOURCE=2
// RUN ada => cut=violated rest=holds end=holds
// RUN lovelace => cut=holds rest=holds end=holds
#define _GNU_SOURCE
#include <see.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char buffer[24];

static int format(size_t room, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    int length = vsnprintf(buffer, room, pattern, arguments);
    va_end(arguments);
    return length;
}

int main(int argc, char **argv) {
    memset(buffer, '#', sizeof buffer);
    int length = snprintf(buffer, 8, "%s/%d", argv[1], argc);
    //@ assert cut: length >= 8 && buffer[7] == 0;
    //@ assert rest: buffer[8] == '#';
    SEE(buffer);
    SEE_VALUE(snprintf(NULL, 0, "%s", argv[1]));
    SEE_VALUE(sprintf(buffer, "%5.1f%c", 2.25, 0));
    SEE(buffer);
    SEE_VALUE(format(0, "%s", argv[1]));
    SEE_VALUE(format(5, "%s", argv[1]));
    SEE(buffer);
    int column = -1;
    printf("%s%n\n", argv[1], &column);
    SEE(column);
    char *made;
    if (asprintf(&made, "<%s>", argv[1]) < 0) return 1;
    see(made, strlen(made) + 1);
    free(made);
    strncat(strcpy(buffer, argv[1]), "-suffix", argc);
    SEE(buffer);
    //@ assert end: column > 2;
    return 0;
}
