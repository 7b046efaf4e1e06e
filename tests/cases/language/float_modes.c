// Under a mode that unrecorded code has set, `path` knows only the results that every mode agrees on.
// RUN => exact=holds tiny=~holds/holds rounded=~holds/holds
#include <fenv.h>
#include <float.h>
#include <xmmintrin.h>
#ifdef UNRECORDED_UNIT
__attribute__((constructor)) static void set_modes(void) {
    fesetround(FE_UPWARD);
    _mm_setcsr(_mm_getcsr() | 0x8040);
}
#else
#include <stdio.h>

int main(int argc, char **argv) {
    double sum = argc + 0.5, third = argc / 3.0, tiny = DBL_MIN / (argc + 3);
    //@ assert exact: sum == 1.5;
    //@ assert tiny: tiny == 0;
    //@ assert rounded: third * 3 > 1;
    printf("%a %a %a\n", sum, third, tiny);
}
#endif
