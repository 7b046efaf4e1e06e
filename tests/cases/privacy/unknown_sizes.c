// Where a size is withheld, replay forgets all that may have been written, and sees no memory error that is not there.
// FLAGS --private=load -D_GNU_SOURCE
// RUN <<< 0 3 first\nsecond line\n => untouched=holds copied=~holds extent=possible spare=~holds line=~holds cut=~holds end=holds
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int load(void) {
    unsigned char none, some;
    if (scanf("%hhu %hhu ", &none, &some) != 2) return 1;
    char *nowhere = NULL;
    memcpy(nowhere, "abc", none);
    memset(nowhere, 0, none);

    struct { char bytes[8]; int after; } target = {"xxxxxxx", 5};
    memcpy(target.bytes, "abcdefg", some & 7);
    //@ assert untouched: target.after == 5;
    //@ assert copied: target.bytes[2] == 'c' && target.bytes[3] == 'x';

    char *block = malloc(some), *small = calloc(1, 3);
    //@ assert extent: \valid(block + 100);
    malloc_usable_size(small);
    small[10] = 1;
    //@ assert spare: small[10] == 1;

    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        char *newline = strchr(line, '\n');
        if (newline) *newline = 0;
        //@ assert line: line[5] == 0 || line[5] == 'd';
        char *word = strtok(line, " ");
        //@ assert cut: word == line && (line[5] == 0 || line[6] == 0);
    }
    free(line);
    free(block);
    free(small);
    return 0;
}

int main(void) {
    int status = load();
    //@ assert end: status == 0;
    return status;
}
