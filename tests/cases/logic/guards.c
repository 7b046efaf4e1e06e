// A guard protects its right side, also where only a later decision settles the guard.
// RUN 0 => and=holds or=holds implies=holds choice=holds bare=violated both_sides=violated shift=violated
// RUN 4 => and=holds or=holds implies=holds choice=holds bare=holds both_sides=holds shift=holds
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    if (n < 0 || n > 9) return 1;
    //@ assert and: !(n != 0 && 100 / n < 0);
    //@ assert or: n == 0 || 100 % n < n;
    //@ assert implies: n > 0 ==> 1.0 / n <= 1;
    //@ assert choice: (n ? 100 / n : 1) > 0;
    //@ assert bare: 100 / n >= 0 || n == 0;
    //@ assert both_sides: n == 0 <==> 100 / n == 0;
    //@ assert shift: 1 << (n - 1) < 512;
    if (n == 0) puts("none");
    return 0;
}
