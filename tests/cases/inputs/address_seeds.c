// A number that is made from addresses is known at `inputs`: of a function, a global, a local or a block.
// RUN => placed=possible/holds seeded=possible/holds aligned=holds
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char table[64];

static unsigned hash(const void *bytes, size_t length) {
    unsigned sum = 1;
    while (length > 0) sum = (sum << 1) + ((const unsigned char *)bytes)[--length];
    return sum;
}

int main(int argc, char **argv) {
    char *block = malloc(16);
    uintptr_t parts[4];
    parts[0] = (uintptr_t)&hash;
    parts[1] = (uintptr_t)&table[3] + 0x55;
    parts[2] = (uintptr_t)&argc;
    parts[3] = (uintptr_t)block;
    unsigned seed = hash(parts, sizeof parts);
    //@ assert placed: parts[0] >> 12 != 0x123456 && parts[1] >> 12 != 0x123456;
    //@ assert seeded: seed != 1234567;
    unsigned misalignment = (uintptr_t)(block + 3) & 7;
    //@ assert aligned: misalignment == 3;
    free(block);
    return seed == 1234567;
}
