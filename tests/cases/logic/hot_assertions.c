// An assertion in a hot loop is compiled with it. One failing visit among many still counts, whatever it reads.
// FLAGS -O1
// RUN => sum=holds wide=holds late=violated result=violated field=violated bits=violated guarded=holds null=violated
// RUN => real=violated mixed=holds by_zero=violated rare=violated order=holds outside=violated global=violated
// RUN => quotient=holds product=violated wrapped=holds ended=violated
#include <stdint.h>
#include <stdlib.h>

enum { ROUNDS = 40000, LATE = ROUNDS - 3 };
struct account { int balance; unsigned flags : 3; signed level : 5; struct account *next; };
static long total;

//@ ensures result: \result != LATE * 2;
static int twice(int number) { return number * 2; }

int main(void) {
    struct account last = {0}, *account = malloc(sizeof *account);
    int cells[8] = {0}, *cursor = cells, *own = cells;
    uint64_t hash = UINT64_MAX;
    double fee = 0;
    for (int i = 0; i < ROUNDS; i++) {
        *account = (struct account){-i, i & 7, i == LATE ? -16 : i % 15, i == LATE ? 0 : &last};
        total += twice(i), hash = hash * 31 + 7, fee = i == LATE ? 100.25 : i / 512.0, cursor = cells + i % 8;
        if (i == LATE) { int gone = 0; own = &gone; }
        //@ assert sum: total == (long)i * (i + 1);
        //@ assert wide: hash >= 0 && hash + 1 > hash && hash % 10 < 10;
        //@ assert late: i != LATE;
        //@ assert field: account->balance > -LATE || i > LATE;
        //@ assert bits: account->flags == i % 8 && account->level >= 0;
        //@ assert guarded: account->next != \null ==> account->next->balance == 0;
        //@ assert null: account->next->balance == 0;
        //@ assert real: fee <= 100.0;
        //@ assert mixed: fee >= 0 && fee < i + 101;
        //@ assert by_zero: 1 / (i - LATE) <= 1;
        //@ assert rare: i == LATE ==> cells[0] == 1;
        //@ assert order: cells <= cursor && cursor < cells + 8;
        //@ assert outside: cells[i % 8 + 8 * (i / LATE) * (LATE / (i + (1 - i / LATE)))] == 0;
        //@ assert global: total < (long)LATE * (LATE + 1) || i != LATE;
        //@ assert quotient: account->balance / 7 * 7 + account->balance % 7 == -i && account->balance >> 1 <= 0;
        //@ assert product: total * 4611686018427387904 >= 0 && i * i != LATE * LATE;
        //@ assert wrapped: (unsigned char)i == i % 256 && (signed char)(i & 255) < 128;
        //@ assert ended: *own == 0;
        own = cells;
    }
    free(account);
}
