// libc's blocks lie in the memory of the program's own allocator, and its streams write there.
// FLAGS -fno-builtin
// RUN => changed=~holds buffered=~holds
#include <stdio.h>
#include <string.h>

static _Alignas(16) char pool[1 << 15];
static size_t taken;

void *malloc(size_t size) {
    taken += (size + 15) / 16 * 16;
    return pool + taken - (size + 15) / 16 * 16;
}
void free(void *block) {}
void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *block, size_t size) { return NULL; }

int main(int argc, char **argv) {
    char *first = pool + taken, *copy = strndup(argv[0], 3);
    *first = '#';
    //@ assert changed: *copy == '#';
    char *buffer = pool + taken;
    fputs("a", stdout);
    buffer[1] = '-';
    fputs("b", stdout);
    //@ assert buffered: buffer[1] == 'b';
    return *(char *volatile)copy != '#' || buffer[1] != 'b';
}
