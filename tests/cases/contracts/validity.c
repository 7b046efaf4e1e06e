// Validity and initialisation follow each object's life.
// RUN => constant=holds dead_local=holds moved=holds zeroed=holds copied=holds member=holds empty=holds
// RUN => interior=holds overlap=holds gone_length=violated
#include <stdlib.h>
#include <string.h>

struct record {
    int set, unset;
};
static int *leaked;

static void leak(void) {
    int local = 1;
    leaked = &local;
}

int main(void) {
    const char *text = "abc";
    //@ assert constant: \valid_read(text + (0 .. 3)) && !\valid(text) && !\valid_read(text + 4);
    leak();
    //@ assert dead_local: !\valid_read(leaked);

    int *cells = calloc(2, sizeof *cells);
    //@ assert zeroed: \initialized(cells + (0 .. 1));
    cells = realloc(cells, 4 * sizeof *cells);
    //@ assert moved: \valid(cells + 3) && \initialized(cells + 1) && !\initialized(cells + 2);
    //@ assert interior: \freeable(cells) && !\freeable(cells + 1) && !\freeable(&leaked);
    //@ assert overlap: \separated(cells + (0 .. 1), cells + 2) && !\separated(cells + (0 .. 2), cells + 2);

    struct record one, other;
    one.set = 1;
    //@ assert member: \initialized(&one.set) && !\initialized(&one.unset) && !\initialized(&one);
    memcpy(&other, &one, sizeof one);
    //@ assert copied: \initialized(&other.set) && !\initialized(&other.unset);

    free(cells);
    //@ assert empty: \valid(cells + (0 .. -1));
    //@ assert gone_length: \block_length(cells) == 16;
    return 0;
}
