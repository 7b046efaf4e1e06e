// Members are read through pointers. A read of freed memory fails the visit.
// RUN 30 => solvent=holds open=holds closed=violated
// RUN 130 => solvent=violated open=holds closed=violated
#include <stdio.h>
#include <stdlib.h>

enum state { OPEN = 1, FROZEN };

struct account {
    enum state state;
    long balance;
};

int main(int argc, char **argv) {
    struct account *account = malloc(sizeof *account);
    if (!account) return 1;
    account->state = OPEN;
    account->balance = 100;
    account->balance -= atoi(argv[1]);
    //@ assert solvent: account->balance >= 0;
    //@ assert open: account->state == OPEN;
    if (account->balance < 0) puts("overdrawn");
    free(account);
    //@ assert closed: account->state == OPEN;
    return 0;
}
