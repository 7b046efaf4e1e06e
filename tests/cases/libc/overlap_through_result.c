// The source of a copy may be a part of its target that unrecorded code has found.
// RUN => garbled=possible apart=holds
#include <libgen.h>
#include <string.h>

int main(void) {
    static char path[64] = "/abcde", copy[64];
    char *name = basename(path);
    char letter = name[1];
    strcpy(copy, name);
    //@ assert apart: copy[1] == letter;
    strcpy(path, name);
    //@ assert garbled: path[1] == letter;
}
