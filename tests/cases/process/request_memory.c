// A call's past is unknown. At `inputs` it knows what it read, and whether two of its pointers are the same.
// FLAGS --record-fn=transfer
// RUN 30 => early=possible/holds,possible/holds argument=possible/holds,possible/holds survived=holds,holds debited=possible/holds,possible/violated copied=possible/holds,possible/holds counted=holds,holds last=holds,holds
#include <stdio.h>
#include <stdlib.h>

struct limits { int daily, single; };
struct account { long balance; struct limits limits; };
static int transfers;

static void transfer(struct account *from, struct account *to, int amount) {
    //@ assert early: from->balance >= 70;
    int before = transfers;
    long opening = from->balance;
    struct limits limits = from->limits;
    //@ assert survived: from != \null;
    //@ assert argument: amount == 30;
    from->balance -= amount;
    to->balance = 500;
    transfers++;
    //@ assert debited: from->balance == opening - amount;
    //@ assert copied: limits.single == 40;
    //@ assert counted: transfers == before + 1 || before == 2147483647;
    //@ assert last: to->balance == 500;
}

int main(int argc, char **argv) {
    struct account a = {100, {200, 40}}, b = a;
    transfer(&a, &b, atoi(argv[1]));
    transfer(&a, &a, atoi(argv[1]));
    printf("%ld %ld\n", a.balance, b.balance);
    return 0;
}
