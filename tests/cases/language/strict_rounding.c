// Under FENV_ACCESS, each operation is rounded in the mode of its moment, so known numbers give exact results.
// RUN => upward=holds downward=holds narrowed=holds widened=holds nearest=holds signed_zero=~holds/holds
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#pragma STDC FENV_ACCESS ON

static double tenth(int mode, double number) {
    fesetround(mode);
    return number / 10;
}

int main(int argc, char **argv) {
    double up = tenth(FE_UPWARD, argc);
    float widened = argc + 16777216;
    double down = tenth(FE_DOWNWARD, argc), zero = down - down;
    float narrowed = down;
    double nearest = tenth(FE_TONEAREST, 3 * argc);
    int is_negative = signbit(zero) != 0;
    //@ assert upward: up == 0x1.999999999999ap-4;
    //@ assert downward: down == 0x1.9999999999999p-4;
    //@ assert narrowed: narrowed == 0x1.999998p-4;
    //@ assert widened: widened == 16777218;
    //@ assert nearest: nearest == 0x1.3333333333333p-2;
    //@ assert signed_zero: is_negative;
    printf("%a %a %a %a %a %a\n", up, down, widened, narrowed, nearest, zero);
}
