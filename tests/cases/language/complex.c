// Complex arithmetic calls the compiler's own library, which leaves the program's memory alone.
// RUN => doubles=~holds/holds others=~holds/holds memory=holds recovered=~holds/holds integers=holds
// RUN 7 -3 => doubles=~holds/holds others=~holds/holds memory=holds recovered=~holds/holds integers=holds
#include <complex.h>
#include <stdlib.h>

#define PARTS(type, name) type name##_real = __real__ name, name##_imaginary = __imag__ name

int kept;

static float complex turned(float complex z) { return z * I; }

static void compute(int a, int b) {
    kept = 5;

    double complex z = __builtin_complex((double)a, (double)b), square = z * z, ratio = square / conj(z + 1);
    PARTS(double, square);
    PARTS(double, ratio);
    /*@ assert doubles: square_real == 40.0 && square_imaginary == -42.0 && ratio_real == 0xa.a150a8542a15p-2L
          && ratio_imaginary == -0xc.7e3f1f8fc7e4p-1L; */

    float complex single = turned(z) / (1 + I);
    long double complex extended = (long double complex)z * z / (b + 1.0L * I);
    PARTS(float, single);
    PARTS(long double, extended);
    /*@ assert others: single_real == 5.0 && single_imaginary == 2.0 && extended_real == -0x8.19999999999999ap+1L
          && extended_imaginary == 0x8.99999999999999ap+0L; */

    // Only a product that comes out as NaN goes to the library.
    double complex endless = __builtin_complex(a / 0.0, __builtin_nan("")) * z;
    int is_infinite = __builtin_isinf(creal(endless)) != 0;
    //@ assert memory: kept == 5;
    //@ assert recovered: is_infinite == 1;

    _Complex int whole = a + b * 1i, product = whole * whole, quotient = product / whole;
    PARTS(int, product);
    PARTS(int, quotient);
    /*@ assert integers: product_real == 40 && product_imaginary == -42 && quotient_real == 7
          && quotient_imaginary == -3; */
}

int main(int argc, char **argv) {
    if (argc == 1) return compute(7, -3), 0;
    int a = atoi(argv[1]), b = atoi(argv[2]);
    compute(a, b);
    // Only now does the path learn the operands.
    if (a != 7 || b != -3) return 1;
    return 0;
}
