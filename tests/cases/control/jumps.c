// Locals keep their latest values through longjmp, frames that it leaves are gone, and gotos may tangle.
// RUN 2 => latest=holds rounds=holds gone=violated tangled=holds duff=holds threaded=holds
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf outer, inner;
static int *seen;

static void fail(int code) {
    int local = code;
    seen = &local;
    if (!setjmp(inner)) longjmp(inner, 1);
    longjmp(outer, code);
}

int interpret(const char *code) {
    static void *const handlers[] = {&&stop, &&add, &&twice};
    int value = 0;
    goto *handlers[*code];
add: value += 1; goto *handlers[*++code];
twice: value *= 2; goto *handlers[*++code];
stop: return value;
}

int main(int argc, char **argv) {
    volatile int rounds = 0;
    int limit = atoi(argv[1]), code = setjmp(outer);
    if (rounds++ < limit) fail(rounds + 10);
    //@ assert latest: code == 12;
    //@ assert rounds: rounds == 3 && limit == 2;
    //@ assert gone: *seen == *seen;
    int steps = 0;
    if (limit & 2) goto second;
first: steps += 1;
second: steps += 10;
    if (steps < 30) goto first;
    //@ assert tangled: steps == 32;
    int copied = 0, left = 2;
    switch (limit) {
    case 0: do { copied++;
    case 1: copied++;
    case 2: copied++; } while (--left);
    }
    //@ assert duff: copied == 4;
    int value = interpret("\1\2\2\1");
    //@ assert threaded: value == 5;
    printf("%d %d %d\n", steps, copied, value);
    return 0;
}
