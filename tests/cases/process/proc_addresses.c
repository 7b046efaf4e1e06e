// The kernel tells a process where its arguments are.
// RUN x => renamed=~holds
#include <stdio.h>

int main(int argc, char **argv) {
    unsigned long start = 0;
    FILE *file = fopen("/proc/self/stat", "r");
    for (int field = 1; field < 48; field++)
        if (fscanf(file, "%*s") < 0) return 1;
    if (fscanf(file, "%lu", &start) != 1) return 1;
    argv[0][0] = 'a';
    *(char *)start = 'b';
    //@ assert renamed: argv[0][0] == 'b';
    return argv[0][0] != 'b';
}
