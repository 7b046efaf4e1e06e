// What `-ffinite-math-only` promises of a result does not reach the optimiser, so the program sees the NaN that replay does.
// FLAGS -ffinite-math-only
// RUN => counted=holds denied=violated
double from_bits(unsigned long bits);

#ifdef SECOND_UNIT
double from_bits(unsigned long bits) {
    union { unsigned long bits; double real; } both = {bits};
    return both.real;
}
#else
int main(void) {
    int odd = 0;
    if (__builtin_isnan(from_bits(0x7ff8ul << 48))) odd++;
    //@ assert counted: odd == 1;
    //@ assert denied: odd == 0;
    return 0;
}
#endif
