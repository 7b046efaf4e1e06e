// 128-bit integers, and `_BitInt` of any width.
// RUN => arithmetic=holds moves=holds precise=holds
// RUN 7 -3 => arithmetic=holds moves=holds precise=holds
#include <stdlib.h>

struct fields { unsigned __int128 low : 70; __int128 high : 50; };

static __int128 table[] = {(__int128)1 << 100, -5};

static __int128 late(long a, long b, long c, long d, long e, __int128 split, __int128 last) {
    return a + b + c + d + e + split * last;
}

static void compute(int a, int b) {
    __int128 big = table[0] * a + b, quotient = big / b, remainder = big % 1000, shifted = -big >> (a * 10);
    unsigned __int128 wrapped = (unsigned __int128)b * big, part = wrapped / big;
    long high = big >> 64;
    /*@ assert arithmetic: big == 8873554201597605810476922437629 && quotient == -2957851400532535270158974145876
          && remainder == 629 && shifted == -7516192768 && wrapped == 340282340300275858670557176001000898569
          && part == 38347919 && high == 481036337151; */

    struct fields fields = {b, a * table[1]};
    __int128 passed = late(1, 2, 3, 4, 5, big, b);
    int choice = 0;
    switch (big) {
    case -3: choice = 1; break;
    case ((__int128)7 << 100) - 3: choice = 2; break;
    }
    /*@ assert moves: fields.low == 1180591620717411303421 && fields.high == -35
          && passed == -26620662604792817431430767312872 && choice == 2; */

    unsigned _BitInt(3) three = a;
    _BitInt(37) odd = (_BitInt(37))b * 1000000000wb;
    unsigned _BitInt(100) hundred = b;
    three += 3uwb;
    long narrow = three, middle = odd / a;
    unsigned __int128 broad = hundred * hundred + (hundred >> a);
    //@ assert precise: narrow == 2 && middle == -428571428 && broad == 9903520314283042199192993800;
}

int main(int argc, char **argv) {
    if (argc == 1) return compute(7, -3), 0;
    int a = atoi(argv[1]), b = atoi(argv[2]);
    compute(a, b);
    // Only now does the path learn the operands.
    if (a != 7 || b != -3) return 1;
    return 0;
}
