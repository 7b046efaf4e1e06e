// An assertion sees C's names, with the meanings that they have at its place.
// RUN 1 => macros=holds limits=holds enums=holds sizes=holds bits=holds unions=holds casts=holds chars=holds
// RUN 1 => early=holds late=holds pushed=holds popped=holds operator=holds error=holds floats=holds handlers=holds
// RUN 1 => stray=holds all_ones=holds infinite=holds truth=holds line=~holds ctype=~holds wrapped=holds
#include <errno.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ctype.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define COUNT(a) (sizeof(a) / sizeof *(a))
#define NOTHING
#define NONE ((size_t)-1)
#define N 1
typedef enum { RED = -1, GREEN, BLUE = 1 << 20 } colour;
typedef struct { unsigned ready : 1; int level : 3; union { uint32_t word; uint8_t bytes[4]; }; } state;
static int twice(int x) { return 2 * x; }

int main(int argc, char **argv) {
    int a[3] = {1, 2, 3}, (*handler)(int) = twice;
    colour c = RED;
    state s = {1, -2, {0x01020304}};
    size_t none = NONE;
    uint32_t ones = ~0u;
    char high = '\xff';
    double tenth = 0.1, huge = INFINITY, nan = NAN;
    bool yes = true;
    //@ assert macros: MIN(a[0], a[1]) == 1 && COUNT(a) == 3;
    //@ assert limits: INT_MIN == -2147483648 && UINT_MAX == 4294967295 && SIZE_MAX == none && ULONG_MAX == none && UINT64_MAX == none && LLONG_MIN < 0 && UINT64_C(1) == 1;
    //@ assert all_ones: none == NONE && ones == UINT32_MAX && ones == (uint32_t)~0;
    //@ assert wrapped: (uint8_t)(a[0] - 2) == 255 && (int8_t)200 == -56;
    //@ assert enums: c == RED && c < GREEN && BLUE == 1048576 && (colour)1 == 1;
    //@ assert sizes: sizeof(state) == 8 && offsetof(state, word) == 4 && sizeof a[0] == 4 && sizeof "ab" == 3;
    //@ assert bits: s.ready && s.level == -2;
    //@ assert unions: s.bytes[0] == 4 && s.word >> 24 == 1;
    //@ assert casts: ((state *)&s)->level == -2 && (uintptr_t)&a[1] - (uintptr_t)a == 4;
    //@ assert chars: high == '\xff' && high == -1 && (unsigned char)high == 0xff;
    //@ assert floats: tenth == (double)0.1 && tenth < DBL_MAX && DBL_EPSILON > 0 && FLT_MAX < DBL_MAX && 3.14 < M_PI;
    //@ assert infinite: huge == INFINITY && huge == HUGE_VAL && nan != nan && !(nan == NAN) && isnan(nan) && !isfinite(huge) && isinf(huge);
    //@ assert truth: yes == true && yes != false && yes;
    //@ assert handlers: handler == twice && handler == &twice && handler != NULL;
    //@ assert line: __LINE__ > 0;
    //@ assert ctype: isdigit('1');
    errno = EINVAL;
    //@ assert error: errno == EINVAL;
    //@ assert early: N == 1;
#pragma push_macro("N")
#undef N
#define N 2
    //@ assert late: N == 2;
    a[0]++;
    //@ assert pushed: N == 2;
#pragma pop_macro("N")
    //@ assert popped: N == 1;
    a[0]++;
    _Pragma("push_macro(\"N\")")
#undef N
#define N 3
    _Pragma("pop_macro(\"N\")")
    a[0]++;
    //@ assert operator: N == 1;
    //@ assert stray: N == 1;
    NOTHING
#undef N
#define N 4
    int last = N;
    return last + a[0] == 0;
}
