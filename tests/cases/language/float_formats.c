// Each floating-point format rounds as the processor does.
// RUN => extended=holds half=holds quad=holds conversions=holds rounding=holds
// RUN 7 -3 => extended=~holds/holds half=~holds/holds quad=~holds/holds conversions=~holds/holds rounding=~holds/holds
#include <stdlib.h>

union quad { __float128 number; unsigned __int128 bits; };
struct extended { long double value; char tag; };

static long double table[] = {0.1L, -1e4000L, 3.5L};

static struct extended scaled(struct extended it, long double by) {
    it.value *= by;
    return it;
}

static void compute(int a, int b) {
    long double third = (long double)a / b, tiny = a * 1e-4940L;
    long double product = scaled((struct extended){a, 1}, table[0]).value;
    long truncated = third * 1000;
    double narrowed = third;
    unsigned long large = a * 2e18L;
    /*@ assert extended: third == -0x9.555555555555555p-2L && tiny == 0x0.000002cb614e4aep-16385L
          && product == 0xb.333333333333333p-4L && truncated == -2333 && narrowed == -0x9.5555555555558p-2L
          && large == 14000000000000000000 && table[1] == -0xd.1ba8323fe558c61p+13284L; */

    _Float16 half = (_Float16)a / (_Float16)b, sum = half + (_Float16)0.1 * a, rounded = 2044 + a;
    int whole = sum * 10;
    //@ assert half: half == -2.333984375 && sum == -1.6337890625 && rounded == 2052.0 && whole == -16;

    union quad ratio = {(__float128)a / b}, negated = {-ratio.number};
    __int128 wide = ratio.number * 1e30Q;
    int is_finer = ratio.number < third;
    float single = ratio.number;
    /*@ assert quad: ratio.bits == 255212640573513603402135710656547695275
          && negated.bits == 85071457113044371670448406940663589547 && wide == -2333333333333333333333333333333
          && is_finer == 1 && single == -0x9.55555p-2L; */

    float from_wide = (unsigned __int128)b >> 1, from_long = (unsigned long)b;
    double fused = a * 0.1 + b, least = __builtin_fmin(a, b), most = __builtin_fmax(__builtin_nan(""), b);
    /*@ assert conversions: from_wide == 0x8p+124L && from_long == 0x8p+61L && fused == -0x9.333333333333p-2L
          && least == -3.0 && most == -3.0; */

    double x = a / 2.0, y = b / 2.0;
    double down = __builtin_floor(y), up = __builtin_ceil(y), cut = __builtin_trunc(y), away = __builtin_round(y - 1);
    double even = __builtin_rint(y - 1), size = __builtin_fabs(y), signed_like = __builtin_copysign(x, y);
    long double long_down = __builtin_floorl(third);
    /*@ assert rounding: down == -2.0 && up == -1.0 && cut == -1.0 && away == -3.0 && even == -2.0 && size == 1.5
          && signed_like == -3.5 && long_down == -3.0; */
}

int main(int argc, char **argv) {
    if (argc == 1) return compute(7, -3), 0;
    int a = atoi(argv[1]), b = atoi(argv[2]);
    compute(a, b);
    // Only now does the path learn the operands.
    if (a != 7 || b != -3) return 1;
    return 0;
}
