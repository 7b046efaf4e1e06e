// A block has the alignment that was asked for, if that is more than any block of its size has.
// RUN => first=holds second=holds page=holds chosen=holds small=holds
#include <stdint.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    void *first = aligned_alloc(64, 64), *page = valloc(1), *chosen = aligned_alloc(128 * argc, 256), *second;
    if (!first || !page || !chosen || posix_memalign(&second, 4096, 64)) return 1;
    //@ assert first: (uintptr_t)first % 64 == 0;
    //@ assert second: (uintptr_t)second % 4096 == 0;
    //@ assert page: (uintptr_t)page % 4096 == 0;
    //@ assert chosen: (uintptr_t)chosen % 128 == 0;
    void *small = aligned_alloc(8, 64);
    //@ assert small: (uintptr_t)small % 16 == 0;
}
