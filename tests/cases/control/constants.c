// Branches that follow from constants leave nothing in the trace, through calls too. Others must still be recorded.
// RUN 7 => unrolled=holds mode=holds mixed=holds by_pointer=holds cleanup=holds small=holds
// RUN 70 => unrolled=holds mode=holds mixed=holds by_pointer=holds cleanup=holds small=violated
#include <stdio.h>
#include <stdlib.h>

static int scale(int value, int twice) { return twice ? value * 2 : value; }
static int width(int wide) { if (wide) return 8; return 4; }
static int is_large(int value) { if (value > 50) return 1; return 0; }
static int sign(int value) { if (value < 0) return -1; return 1; }

int main(int argc, char **argv) {
    int x = atoi(argv[1]) & 0xff, sum = 0, skipped = 0;
    for (int i = 0; i < width(1); i++) {
        int square[1] = {i * i};
        if (i % 2) { skipped++; continue; }
        if (i == 6) break;
        sum += square[0];
    }
    //@ assert unrolled: sum == 20;
    //@ assert cleanup: skipped == 3;
    int scaled = scale(x, 1) + scale(x, 0);
    //@ assert mode: scaled == 3 * x;
    int large = is_large(3) + is_large(x);
    //@ assert mixed: large == (x > 50);
    //@ assert small: x <= 50;
    int (*volatile through)(int) = sign;
    int signs = sign(1) + through(-x - 1);
    //@ assert by_pointer: signs == 0;
    printf("%d %d %d %d\n", sum, scaled, large, signs);
    return 0;
}
