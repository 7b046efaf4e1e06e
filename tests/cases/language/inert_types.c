// Replay moves values of types that it does not compute with, and goes on past arithmetic on them.
// Unoptimised, a `__bf16` needs a function that libgcc has only from version 13.
// FLAGS -O2
// RUN => moved=holds computed=~holds/holds decided=holds mixed=~holds/holds written=~holds/holds
// RUN 7 -3 => moved=holds computed=~holds/holds decided=holds mixed=~holds/holds written=~holds/holds
#include <stdint.h>
#include <stdlib.h>

typedef _BitInt(200) huge;

union wide { unsigned _BitInt(256) number; unsigned long words[4]; };
static union wide first = {0x10000000000000002ffffffffffffffffuwb}, copy;
static union { __bf16 number; unsigned short bits; } brain = {1.5}, other;

static huge squared(huge it) { return it * it; }

static void compute(int a, int b) {
    copy.number = a > b ? first.number : (unsigned _BitInt(256))0;
    other.number = brain.number;
    /*@ assert moved: copy.words[0] == 18446744073709551615 && copy.words[1] == 2 && copy.words[2] == 1
          && copy.words[3] == 0 && other.bits == 16320; */

    volatile huge big = squared((huge)a << 70) + b;
    long top = big >> 140, choice = 0;
    switch (big & 3) {
    case 1: choice = 1; break;
    case 2: choice = 2; break;
    }
    int ones = __builtin_popcountg((unsigned _BitInt(200))big);
    //@ assert computed: top == 48 && ones == 141;
    //@ assert decided: choice == 1;

    unsigned __int128 sum;
    int overflowed = __builtin_add_overflow((__int128)b, (unsigned __int128)a, &sum);
    float widened = other.number;
    //@ assert mixed: sum == 4 && overflowed == 0 && widened == 1.5;

    // An address that comes back out of such arithmetic may be any that went in.
    int target = 1;
    uintptr_t address = (uintptr_t)&target;
    *(int *)(uintptr_t)((huge)address << 80 >> 80) = 2;
    //@ assert written: target == 2;
}

int main(int argc, char **argv) {
    if (argc == 1) return compute(7, -3), 0;
    int a = atoi(argv[1]), b = atoi(argv[2]);
    compute(a, b);
    // Only now does the path learn the operands.
    if (a != 7 || b != -3) return 1;
    return 0;
}
