// A quantifier whose bound only later decisions fix.
// RUN 3 => positive=holds found=violated window=holds endless=holds
// RUN 5 => positive=violated found=holds window=holds endless=holds
// RUN 7 => positive=violated found=holds window=violated
// RUN 200 => endless=holds
// RUN 1000 => positive=violated found=holds endless=unknown/holds
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int n = atoi(argv[1]), a[6] = {5, 4, 3, 0, 2, 1};
    //@ assert positive: \forall integer i; 0 <= i < n ==> a[i] > 0;
    //@ assert found: \exists integer i; 0 <= i < n && a[i] == 0;
    //@ assert window: \forall integer i; n - 2 <= i < n ==> a[i] < 5;
    //@ assert endless: \forall integer i; 0 <= i < n ==> i * i >= i;
    if (n == 3) puts("three");
    if (n == 5) puts("five");
    if (n == 7) puts("seven");
    if (n == 200) puts("two hundred");
    if (n > 100) puts("many");
    return 0;
}
