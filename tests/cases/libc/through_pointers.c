// A call of libc through a pointer logs what a direct one does, and the pointer is the function's own address.
// RUN <<< ;x\n => plain=possible/violated rest=holds own=holds moved=holds measured=holds sorted=holds
// RUN <<< ax\n => plain=possible/holds rest=holds own=holds moved=holds measured=holds sorted=holds
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int untouched = 1;

static char *refuse(char *line, int size, FILE *file) { return NULL; }

static int count_lines(char *(*reader)(char *, int, FILE *)) {
    char line[40] = "";
    int count = 0;
    for (; reader(line, sizeof line, stdin); count++) {
        //@ assert plain: line[0] != ';';
        //@ assert rest: line[20] == 0;
    }
    return count;
}

// glibc may have one function for both.
static void *(*copiers[])(void *, const void *, size_t) = {memcpy, memmove};
static size_t (*measure)(const char *) = strlen;

int main(int argc, char **argv) {
    int none = count_lines(refuse), some = count_lines(fgets);
    //@ assert own: none == 0 && some == 1;
    char text[8] = "abc", copy[8] = "";
    copiers[argc](copy, text, 4);
    //@ assert moved: copy[2] == 'c';
    size_t length = measure(copy);
    //@ assert measured: length == 3;
    char names[][4] = {"b", "a"};
    qsort(names, 2, sizeof *names, (int (*)(const void *, const void *))strcmp);
    //@ assert sorted: untouched == 1;
    printf("%d\n", (void *)measure == dlsym(RTLD_DEFAULT, "strlen"));
}
