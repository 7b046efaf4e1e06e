// Variables that live in registers: fresh at each declaration, and with an address that no pointer holds.
// RUN 1 => stale=possible same=holds skipped=~holds shadow=holds outer=holds flag=holds wide=holds extended=holds
// RUN 1 => own=holds distinct=holds other=holds beside=violated through=holds punned=holds kept=holds by_value=holds
// RUN 1 => vla=holds vla_past=violated dangling=violated unset_pointer=possible narrow=holds
#include <stdio.h>
#include <stdlib.h>

struct big { long a, b, c; };

static int counted(struct big copy, char narrow) {
    static int calls = 5;
    calls++;
    //@ assert kept: calls == 6;
    //@ assert by_value: copy.c == 3;
    //@ assert narrow: narrow == -3;
    return copy.a + narrow;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), x = 258, y = 2, cell = 7, *p = &cell, *gone, *unset;
    for (int i = 0; i < 2; i++) {
        int fresh;
        //@ assert stale: i == 0 || fresh == 5;
        //@ assert same: fresh == fresh;
        fresh = 5;
        y += fresh;
    }
    goto inside;
    {
        int passed = 1;
    inside:
        //@ assert skipped: passed - passed == 0;
        ;
    }
    {
        int x = 1;
        //@ assert shadow: x == 1;
        int inner[1] = {x};
        gone = inner;
    }
    //@ assert outer: x == 258;
    _Bool flag = 7;
    __int128 wide = (__int128)1 << 100;
    long double extended = 1.5L;
    //@ assert flag: flag == 1;
    //@ assert wide: wide == 1 << 100;
    //@ assert extended: extended == 1.5;
    //@ assert own: &x == &x && &x != NULL && &x + 1 > &x;
    //@ assert distinct: &x != &y;
    //@ assert other: p != &x && p == &cell;
    //@ assert beside: (&x)[1] == (&x)[1];
    //@ assert through: *&x == 258;
    //@ assert punned: *(char *)&x == 2 && ((char *)&x)[1] == 1;
    //@ assert dangling: *gone == 1;
    //@ assert unset_pointer: *unset == 1;
    int row[argc];
    row[1] = 4;
    //@ assert vla: row[1] == 4;
    //@ assert vla_past: row[2] == row[2];
    printf("%d\n", counted((struct big){1, 2, 3}, -3) + row[1] + n + flag + (int)wide + (int)extended);
    return 0;
}
