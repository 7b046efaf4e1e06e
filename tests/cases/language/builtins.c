// The built-ins for overflow and for bits.
// RUN => signed_overflow=holds unsigned_overflow=holds wide_overflow=holds carries=holds counts=holds orders=holds others=holds
// RUN 7 -3 => signed_overflow=holds unsigned_overflow=holds wide_overflow=holds carries=holds counts=holds orders=holds others=holds
#include <limits.h>
#include <stdlib.h>

static void compute(int a, int b) {
    int sum, difference, product;
    int signed_flags = __builtin_add_overflow(INT_MAX - 6, a, &sum) |
                       __builtin_sub_overflow(INT_MIN, b, &difference) << 1 |
                       __builtin_smul_overflow(a << 28, b, &product) << 2;
    /*@ assert signed_overflow: sum == -2147483648 && difference == -2147483645 && product == -1342177280
          && signed_flags == 5; */

    unsigned char byte;
    unsigned long borrowed, large;
    long mixed;
    int unsigned_flags = __builtin_mul_overflow(a, 40, &byte) | __builtin_usubl_overflow(a, b, &borrowed) << 1 |
                         __builtin_umull_overflow(a, 1ul << 61, &large) << 2 |
                         __builtin_mul_overflow((unsigned long)a, (long)b, &mixed) << 3;
    /*@ assert unsigned_overflow: byte == 24 && borrowed == 10 && large == 16140901064495857664 && mixed == -21
          && unsigned_flags == 3; */

    __int128 fits, spills, least = (__int128)((unsigned __int128)1 << 127), negated;
    unsigned __int128 round;
    int wide_flags = __builtin_mul_overflow((__int128)a << 100, (__int128)b, &fits) |
                     __builtin_mul_overflow((__int128)a << 124, (__int128)b, &spills) << 1 |
                     __builtin_mul_overflow(least, (__int128)b + 2, &negated) << 2 |
                     __builtin_mul_overflow((unsigned __int128)b, (unsigned __int128)a, &round) << 3;
    /*@ assert wide_overflow: fits == -26620662604792817431430767312896
          && spills == -106338239662793269832304564822427566080
          && negated == -170141183460469231731687303715884105728 && round == 340282366920938463463374607431768211435
          && wide_flags == 14; */

    unsigned long carry, borrow, carried = __builtin_addcl(a, b, 1, &carry), taken = __builtin_subcl(a, 7, 1, &borrow);
    //@ assert carries: carried == 5 && carry == 1 && taken == 18446744073709551615 && borrow == 1;

    int leading = __builtin_clz(a), trailing = __builtin_ctzl((long)a << 40), first = __builtin_ffs(a << 4);
    int none = __builtin_ffs(a - 7), ones = __builtin_popcountll(b), parity = __builtin_parity(a);
    int signs = __builtin_clrsb(b);
    int fallback = __builtin_clzg((unsigned char)(a - 7), 99), wide_zeros = __builtin_ctzg((unsigned __int128)a << 90);
    /*@ assert counts: leading == 29 && trailing == 40 && first == 5 && none == 0 && ones == 63 && parity == 1
          && signs == 29 && fallback == 99 && wide_zeros == 90; */

    unsigned long swapped = __builtin_bswap64(b), right = __builtin_rotateright64(a, b);
    unsigned short short_swap = __builtin_bswap16(a), reversed = __builtin_bitreverse16(a);
    unsigned left = __builtin_rotateleft32(b, a), unmoved = __builtin_rotateleft8(b, a + 1);
    /*@ assert orders: swapped == 18302628885633695743 && right == 56 && short_swap == 1792 && reversed == 57344
          && left == 4294967039 && unmoved == 253; */

    int size = __builtin_abs(b), larger = __builtin_elementwise_max(a, b), expected = __builtin_expect(a, 0);
    int capped = __builtin_elementwise_add_sat(INT_MAX - 1, a), sunk = __builtin_elementwise_sub_sat(INT_MIN + 1, a);
    unsigned floored = __builtin_elementwise_sub_sat(2u, (unsigned)a), aligned = __builtin_align_up(a, 16);
    /*@ assert others: size == 3 && larger == 7 && expected == 7 && capped == 2147483647 && sunk == -2147483648
          && floored == 0 && aligned == 16; */
}

int main(int argc, char **argv) {
    if (argc == 1) return compute(7, -3), 0;
    int a = atoi(argv[1]), b = atoi(argv[2]);
    compute(a, b);
    // Only now does the path learn the operands.
    if (a != 7 || b != -3) return 1;
    return 0;
}
