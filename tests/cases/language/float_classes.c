// The built-ins that classify and order floats, in each format.
// At -Os, glibc's `fpclassify` would first convert a `__float128` to `long double`.
// FLAGS -O2
// RUN => single=holds order=holds wide=holds
// RUN 7 -3 => single=holds order=holds wide=holds
#include <math.h>
#include <stdlib.h>

#define CLASSES(x) \
    (!!isnan(x) | !!isinf(x) << 1 | !!isfinite(x) << 2 | !!isnormal(x) << 3 | !!signbit(x) << 4 | \
     __builtin_issubnormal(x) << 5 | __builtin_iszero(x) << 6 | fpclassify(x) << 8)
#define ORDER(x, y) \
    (isless(x, y) | islessequal(x, y) << 1 | isgreater(x, y) << 2 | isgreaterequal(x, y) << 3 | \
     islessgreater(x, y) << 4 | isunordered(x, y) << 5 | (x == y) << 6 | (x != y) << 7)

static void compute(int a, int b) {
    // The operands make up the bits, so that no arithmetic hides them from the path.
    union { unsigned bits; float number; } tiny = {a}, nan = {b}, normal = {a << 27}, infinite = {(b + 2u) << 23};
    int subnormal_class = CLASSES(tiny.number), nan_class = CLASSES(nan.number);
    int normal_class = CLASSES(normal.number), infinite_class = CLASSES(infinite.number);
    int infinite_sign = __builtin_isinf_sign(infinite.number), is_signalling = __builtin_issignaling(nan.number);
    /*@ assert single: subnormal_class == 804 && nan_class == 17 && normal_class == 1036 && infinite_class == 274
          && infinite_sign == -1 && is_signalling == 0; */

    union { long bits; double number; } zero = {(long)((unsigned long)a << 63)}, two = {(long)(a + b) << 60};
    int zero_class = CLASSES(zero.number), two_class = CLASSES(two.number);
    int zeros = ORDER(zero.number, 0.0), apart = ORDER(two.number, zero.number), unordered = ORDER(nan.number, 1.0f);
    //@ assert order: zero_class == 596 && two_class == 1036 && zeros == 74 && apart == 156 && unordered == 160;

    union { unsigned __int128 bits; long double extended; __float128 quad; _Float16 half; } wide = {a};
    int small_extended = CLASSES(wide.extended), small_quad = CLASSES(wide.quad);
    int small_half = __builtin_isfpclass(wide.half, 0x80);
    wide.bits = (unsigned __int128)b;
    int nan_extended = CLASSES(wide.extended), nan_quad = CLASSES(wide.quad);
    /*@ assert wide: small_extended == 804 && small_quad == 804 && small_half == 1 && nan_extended == 17
          && nan_quad == 17; */
}

int main(int argc, char **argv) {
    if (argc == 1) return compute(7, -3), 0;
    int a = atoi(argv[1]), b = atoi(argv[2]);
    compute(a, b);
    // Only now does the path learn the operands.
    if (a != 7 || b != -3) return 1;
    return 0;
}
