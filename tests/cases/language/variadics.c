// Variable arguments of each class, in registers and on the stack.
// RUN => structs=holds unsplit=holds vectors=holds reals=holds fixed=holds
// RUN 7 -3 => structs=holds unsplit=holds vectors=holds reals=~holds/holds fixed=holds
#include <stdarg.h>
#include <stdlib.h>

typedef int ints __attribute__((vector_size(16)));
typedef int pair __attribute__((vector_size(8)));
typedef int many __attribute__((vector_size(32)));
struct words { long x, y; };
struct mixed { double real; int whole; };
struct floats { float x, y, z; };
struct odd { char bytes[3]; };
struct large { long words[5]; };
struct aligned { _Alignas(32) int x; };
union bits { double real; long whole; };

static long seen[32];
static int count;

static void take(const char *kinds, va_list list) {
    for (; *kinds; kinds++) {
        long *to = &seen[count++];
        switch (*kinds) {
        case 'i': *to = va_arg(list, int); break;
        case 'p': *to = *va_arg(list, int *); break;
        case 'd': *to = (union bits){va_arg(list, double)}.whole; break;
        case 'L': *to = va_arg(list, long double); break;
        case 'Q': *to = va_arg(list, __float128); break;
        case 'C': *to = __imag__ va_arg(list, _Complex double); break;
        case 'W': *to = va_arg(list, __int128) >> 60; break;
        case 'v': *to = va_arg(list, ints)[3]; break;
        case '2': *to = va_arg(list, pair)[1]; break;
        case '8': *to = va_arg(list, many)[7]; break;
        case 'w': *to = va_arg(list, struct words).y; break;
        case 'm': *to = va_arg(list, struct mixed).whole; break;
        case 'f': *to = va_arg(list, struct floats).z; break;
        case 'o': *to = va_arg(list, struct odd).bytes[2]; break;
        case 'l': *to = va_arg(list, struct large).words[4]; break;
        case 'a': *to = va_arg(list, struct aligned).x; break;
        }
    }
}

static void note(const char *kinds, ...) {
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    count = 0;
    take(kinds, copy);
    va_end(copy);
    va_end(list);
}

// Its result and its fixed parameters use up registers and stack too.
static struct large after_fixed(long double x, struct large y, double z, __int128 w, const char *kinds, ...) {
    va_list list;
    va_start(list, kinds);
    count = 0;
    take(kinds, list);
    va_end(list);
    return y;
}

static void compute(int a, int b) {
    struct words words = {a, b};
    struct mixed mixed = {0.5, a};
    struct large large = {{1, 2, 3, 4, b}};
    __int128 wide = (__int128)a << 64;
    double real = (union bits){.whole = a}.real;

    note("wmoplawmi", words, mixed, (struct odd){{1, 2, b}}, &a, large, (struct aligned){a}, words, mixed, b);
    /*@ assert structs: seen[0] == -3 && seen[1] == 7 && seen[2] == -3 && seen[3] == 7 && seen[4] == -3
          && seen[5] == 7 && seen[6] == -3 && seen[7] == 7 && seen[8] == -3; */

    // One register is left, and neither of these may be split between it and the stack.
    note("WiiWwiiW", wide, a, b, -wide, words, a, b, wide + wide);
    /*@ assert unsplit: seen[0] == 112 && seen[1] == 7 && seen[2] == -3 && seen[3] == -112 && seen[4] == -3
          && seen[5] == 7 && seen[6] == -3 && seen[7] == 224; */

    note("v28ddddddvd2v", (ints){0, 0, 0, a}, (pair){a, b}, (many){0} + b, real, real, real, real, real, real,
         (ints){0, 0, 0, b}, real, (pair){b, a}, (ints){0, 0, 0, a});
    /*@ assert vectors: seen[0] == 7 && seen[1] == -3 && seen[2] == -3 && seen[8] == 7 && seen[9] == -3
          && seen[10] == 7 && seen[11] == 7 && seen[12] == 7; */

    note("LQCfCCfL", a * 2.0L, (__float128)b, a * 1.0i, (struct floats){1, 2, b}, b * 1.0i, a * 2.0i,
         (struct floats){1, 2, a}, b * 2.0L);
    /*@ assert reals: seen[0] == 14 && seen[1] == -3 && seen[2] == 7 && seen[3] == -3 && seen[4] == -3
          && seen[5] == 14 && seen[6] == 7 && seen[7] == -6; */

    after_fixed(1, large, 2, wide, "idiWi", a, real, b, wide, a);
    //@ assert fixed: seen[0] == 7 && seen[1] == 7 && seen[2] == -3 && seen[3] == 112 && seen[4] == 7;
}

int main(int argc, char **argv) {
    if (argc == 1) return compute(7, -3), 0;
    int a = atoi(argv[1]), b = atoi(argv[2]);
    compute(a, b);
    // Only now does the path learn the operands.
    if (a != 7 || b != -3) return 1;
    return 0;
}
