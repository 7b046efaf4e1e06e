// One call as a run: its pointers may be null or the same, and later decisions say how long its arrays are.
// FLAGS --record-fn=total
// RUN 3 => first=holds guarded=holds spare=possible/violated differ=possible/holds positive=holds small=violated
// RUN 3 => name=possible/holds self=holds some=holds global=possible/holds sorted=possible/holds
// RUN 300 => positive=holds small=violated some=holds
// RUN 0 => first=possible/~holds positive=holds small=holds some=violated
#include <stdio.h>
#include <stdlib.h>

int limit = 9;

__attribute__((noinline)) int total(const int *a, int n, const int *spare, const char *name) {
    //@ assert first: a[0] == a[0];
    //@ assert guarded: spare != NULL ==> *spare == *spare;
    //@ assert spare: *spare == *spare;
    //@ assert differ: a != spare;
    //@ assert positive: \forall integer i; 0 <= i < n ==> a[i] > 0;
    //@ assert small: \forall integer i; 0 <= i < n ==> a[i] < 100;
    //@ assert some: \exists integer i; 0 <= i < n && a[i] >= 100;
    //@ assert sorted: \forall integer i, j; 0 <= i < j < n ==> a[i] <= a[j];
    //@ assert name: name[0] == 'x';
    //@ assert self: a != NULL ==> a + 1 != a;
    //@ assert global: limit == 9;
    int sum = 0;
    for (int i = 0; i < n; i++) {
        if (a[i] <= 0) return -1;
        if (a[i] >= 100) sum += limit + *name;
    }
    return sum;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), a[300];
    if (argc > 2) limit = 0;
    for (int i = 0; i < 300; i++) a[i] = i + 1 < n ? 1 : 100;
    printf("%d\n", total(a, n, NULL, "x"));
    return 0;
}
