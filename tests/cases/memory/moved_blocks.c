// After `realloc`, pointers into the old block are moved by the distance between the two.
// FLAGS -O3 -mtune=znver3
// RUN => kept=holds by_number=holds stale=violated
#include <stdint.h>
#include <stdlib.h>

int main(void) {
    int *stack = calloc(4, sizeof *stack), *top = stack + 2, *bottom = stack + 1, *forgotten = stack;
    *top = 7;
    int *grown = realloc(stack, 1 << 20);
    if (!grown) return 1;
    long distance = (char *)grown - (char *)stack;
    top = (int *)((char *)top + distance);
    bottom = (int *)((uintptr_t)bottom + distance);
    *bottom = *top + 1;
    //@ assert kept: grown[2] == 7 && top == grown + 2;
    //@ assert by_number: grown[1] == 8;
    //@ assert stale: *forgotten == 0;
    return grown[1] + (forgotten == NULL);
}
