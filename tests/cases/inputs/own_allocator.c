// libc writes into the blocks of the program's own allocator, also into one that the program has read before.
// RUN 5 => copied=~holds/holds reused=~holds/holds
#include <string.h>

static _Alignas(16) char pool[1 << 16];
static size_t used;
static void *last;

void *malloc(size_t size) {
    last = pool + used;
    used += (size + 15) / 16 * 16;
    return last;
}

void free(void *block) {
    if (block && block == last) used = (size_t)((char *)block - pool);
}

void *calloc(size_t count, size_t size) { return memset(malloc(count * size), 0, count * size); }

void *realloc(void *block, size_t size) { return block ? memmove(malloc(size), block, size) : malloc(size); }

int main(int argc, char **argv) {
    char *text = strdup(argv[argc - 1]);
    int seen = text[0];
    //@ assert copied: seen == '5';
    free(text);
    text = strdup(argv[0]);
    seen = text[0];
    //@ assert reused: seen != '5';
    return 0;
}
