// A macro that expands to an integer constant expression has C's value, wherever it is used. Any other is mathematical.
// RUN => direct=holds nested=holds as_argument=holds pasted=holds compares=holds converts=holds textual=holds
// RUN => not_constant=holds written_out=holds too_far=unknown by_offset=holds by_distance=holds by_letter=holds
#include <limits.h>
#include <stdint.h>

enum { WIDTH = 32 };
#define MASK(n) (~0u >> (WIDTH - (n)))
#define ALL ~0u
#define IS_ALL(x) ((x) == ALL)
#define NEXT(x) ((x) + 1)
#define MINUS_ONE -1
#define JOIN(a, b) a##b
#define UNSIGNED(n) JOIN(n, u)
#define DESCENDS (3 > 2 > 1)
#define IS_SIGNED (-1 < sizeof(int))
#define PERCENT ((int)(0.29 * 100))
#define THREE 1 + 2
#define HUGE_SHIFT (1 << 40)
struct pair { int first; char rest[4]; };
#define BACK (0 - (unsigned long)&((struct pair *)0)->rest[1])
#define BACK_AGAIN (0u - (unsigned)(((struct pair *)0)->rest - (char *)0))
#define BELOW_A (0u - "abc"[0])

int main(void) {
    unsigned low = MASK(4), all = ALL;
    //@ assert direct: low == MASK(4) && all == ALL && NEXT(UINT_MAX) == 0;
    //@ assert nested: IS_ALL(all);
    //@ assert as_argument: NEXT(all - ALL) == 1;
    //@ assert pasted: UINT64_C(1) << 64 > UINT64_MAX && UNSIGNED(MINUS_ONE) == all;
    //@ assert compares: !DESCENDS && !IS_SIGNED;
    //@ assert converts: PERCENT == 28;
    //@ assert textual: THREE * 2 == 5;
    //@ assert not_constant: NEXT(all) == 4294967296 && ALL + 1 == 4294967296;
    //@ assert written_out: ~0u == -1;
    //@ assert too_far: HUGE_SHIFT == 0;
    //@ assert by_offset: BACK == ULONG_MAX - 4;
    //@ assert by_distance: BACK_AGAIN == UINT_MAX - 3;
    //@ assert by_letter: BELOW_A == UINT_MAX - 96;
    return 0;
}
