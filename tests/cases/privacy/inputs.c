// Inputs are withheld while a private function runs, in whatever it calls, and are recorded again after it.
// FLAGS --private=log_in --private=give_up
// RUN <<< 7 1234 56 8 9 => before=possible/holds pin=possible length=possible seen=possible sorted=possible jumped=possible after=possible/holds wrong=possible/violated
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int read_number(void);

#ifdef SECOND_UNIT
int read_number(void) {
    int number = 0;
    if (scanf("%d", &number) != 1) exit(3);
    return number;
}
#else
static jmp_buf way_out;
static int last_secret;
volatile int port;

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static int scramble(int pin) {
    int pair[2] = {pin, 1};
    qsort(pair, 2, sizeof *pair, by_value);
    //@ assert sorted: pair[1] == 1234;
    port = pin;
    int seen = port;
    //@ assert seen: seen == 1234;
    return seen + pair[0] + ((uintptr_t)pair * 3 == 1);
}

static int log_in(void) {
    char text[16];
    int pin = read_number(), length = snprintf(text, sizeof text, "%d", pin);
    //@ assert pin: pin == 1234;
    //@ assert length: length == 4;
    return scramble(pin) + length;
}

static void give_up(void) {
    last_secret = read_number();
    longjmp(way_out, 1);
}

int main(void) {
    int before = read_number();
    //@ assert before: before == 7;
    printf("%d\n", log_in());
    if (!setjmp(way_out)) give_up();
    //@ assert jumped: last_secret == 56;
    int after = read_number();
    //@ assert after: after == 8;
    //@ assert wrong: after == 9;
    return 0;
}
#endif
