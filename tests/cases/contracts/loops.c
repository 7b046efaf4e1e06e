// An invariant is checked before each test, or each iteration of a `do`, and a variant around each iteration, whatever ends it.
// RUN => at_exit=violated on_entry=violated not_at_exit=holds after_continue=violated until_break=holds
// RUN => stalls=violated negative=violated may_end_negative=holds never_runs=unreached inner=holds
int main(void) {
    //@ loop invariant at_exit: i < 3;
    for (int i = 0; i < 3; i++) {}

    int n = 0;
    //@ loop invariant on_entry: n > 0;
    //@ loop invariant not_at_exit: n < 3;
    do n++;
    while (n < 3);

    int skipped = 0;
    //@ loop invariant after_continue: !skipped;
    while (n > 0) {
        skipped = n-- == 2;
        if (skipped) continue;
    }

    //@ loop invariant until_break: n < 2;
    while (1) {
        if (++n == 2) break;
    }

    //@ loop variant stalls: (4 - i) / 2;
    for (int i = 0; i < 4; i++) {}
    //@ loop variant negative: 1 - i;
    for (int i = 0; i < 4; i++) {}
    //@ loop variant may_end_negative: 3 - i;
    for (int i = 0; i < 4; i++) {}
    //@ loop variant never_runs: -1;
    for (int i = 0; i < 0; i++) {}

    for (int i = 0; i < 2; i++) {
        //@ loop variant inner: 2 - j;
        for (int j = 0; j < 2; j++) {}
    }
    return 0;
}
