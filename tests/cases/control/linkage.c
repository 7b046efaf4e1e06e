// Weak and strong definitions, aliases, inline functions, thread-locals, constructors, and a function named as libc's.
// RUN => strong=holds aliased=holds absent=~holds inlined=holds local=holds ordered=holds own_index=holds distinct=holds returned=holds
#include <stdio.h>

int rate(void), other_name(void), atoi(const char *);
extern int limit, stage;
inline int twice(int x) { return 2 * x; }
struct wide { long cells[4]; };

#ifdef SECOND_UNIT
extern inline int twice(int);
int limit = 20, stage;
int rate(void) { return 7; }
int other_name(void) __attribute__((alias("rate")));
int atoi(const char *text) { return *text == 'x' ? 99 : 0; }
__attribute__((constructor(200))) static void second(void) { stage = stage * 10 + 2; }
#else
__attribute__((weak)) int limit = 10;
__attribute__((weak)) int rate(void) { return 1; }
__attribute__((weak)) int missing(void);
static _Thread_local int mine = 5;
__attribute__((constructor(150))) static void first(void) { stage = stage * 10 + 1; }

static struct wide make(long seed) {
    struct wide made = {{seed, seed + 1}};
    //@ assert returned: made.cells[1] == seed + 1 && made.cells[3] == 0;
    return made;
}

int main(void) {
    int got = rate(), again = other_name(), there = missing ? 1 : 0, doubled = twice(got), parsed = atoi("x");
    //@ assert strong: got == 7 && limit == 20;
    //@ assert aliased: again == 7;
    //@ assert absent: !there;
    //@ assert inlined: doubled == 14;
    mine++;
    //@ assert local: mine == 6;
    //@ assert ordered: stage == 12;
    //@ assert own_index: parsed == 99;
    int (*chosen)(void) = rate;
    //@ assert distinct: chosen == other_name && chosen != main;
    printf("%d %d %d %d %ld\n", got, again, there, doubled + parsed, make(3).cells[1]);
    return 0;
}
#endif
