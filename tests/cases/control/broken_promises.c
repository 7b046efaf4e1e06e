// Where a promise is broken, the program computes what its instructions say, and replay knows that value.
// RUN => aligned=holds changed=holds kept=holds counted=holds one_variable=holds least=holds
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef SECOND_UNIT
_Alignas(32) char arena[64];
int version, searches, total;
extern int sum __attribute__((alias("total")));
static int *remembered;
char *at(int offset) { return arena + offset; }
void upgrade(void) { version += 2; }
void remember(int *cell) { remembered = cell; }
void overwrite(void) { *remembered = 9; }
size_t strspn(const char *text, const char *set) { return searches++; }
#else
#include <see.h>
extern const int version;
extern int searches, total, sum;
__attribute__((assume_aligned(32))) char *at(int);
void upgrade(void), remember(__attribute__((noescape)) int *), overwrite(void);

int main(int argc, char **argv) {
    int low = (uintptr_t)at(4) % 32;
    SEE(low);
    //@ assert aligned: low == 4;
    int old = version;
    upgrade();
    int step = version - old;
    SEE(step);
    //@ assert changed: step == 2;
    int cell;
    remember(&cell);
    cell = 1;
    overwrite();
    SEE(cell);
    //@ assert kept: cell == 9;
    searches = 0;
    strspn(argv[0], "/");
    int calls = searches;
    SEE(calls);
    //@ assert counted: calls == 1;
    total = 1;
    sum = 2;
    int seen = total;
    SEE(seen);
    //@ assert one_variable: seen == 2;
    int (*magnitude)(int) = abs;
    int is_negative = magnitude(INT_MIN + argc - 1) < 0, copy = is_negative;
    //@ assert least: copy;
    return 0;
}
#endif
