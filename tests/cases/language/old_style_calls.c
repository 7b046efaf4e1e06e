// Calls without a prototype promote their arguments, and need not match the definition in number.
// FLAGS -std=gnu89
// RUN => integers=holds reals=holds
// RUN 7 -3 => integers=holds reals=~holds/holds
#include <stdlib.h>

struct point { int x, y; };

static int promoted(), first(), measured();
static double scaled();

static void compute(int a, int b) {
    struct point point = {a, b};
    int (*pointer)() = promoted;
    int narrow = promoted(a + 256, b), indirect = pointer((char)a, (short)b), extra = first(a, b, 1.5);
    int implicit = undeclared(a), length = measured(point, "text");
    double real = scaled((float)a, b);
    //@ assert integers: narrow == 65540 && indirect == 65540 && extra == 7 && implicit == -7 && length == 80;
    //@ assert reals: real == -0x9.55555p-2L;
}

static int promoted(c, s) char c; unsigned short s; { return c + s; }
static int first(x) { return x; }
static int measured(point, text) struct point point; char *text; { return point.x * point.y + text[1]; }
static double scaled(x, by) float x; { return x / by; }
undeclared(x) { return -x; }

int main(int argc, char **argv) {
    if (argc == 1) return compute(7, -3), 0;
    int a = atoi(argv[1]), b = atoi(argv[2]);
    compute(a, b);
    // Only now does the path learn the operands.
    if (a != 7 || b != -3) return 1;
    return 0;
}
