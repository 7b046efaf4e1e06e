// A choice between pointers keeps both objects, and an offset does not wrap round to a valid one.
// RUN 1 => either=holds first=possible/holds null_side=possible/holds far=violated back=holds apart=holds
// RUN 0 => either=holds first=possible/violated null_side=possible/violated
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int which = atoi(argv[1]), a[2] = {1, 2}, b[2] = {3, 4}, *none = NULL;
    //@ assert either: (which ? &a[0] : &b[0])[1] % 2 == 0;
    //@ assert first: *(which ? &a[0] : &b[0]) == 1;
    //@ assert null_side: *(which ? &a[0] : none) == 1;
    //@ assert far: a[1 << 62] == 1;
    //@ assert back: *(a + (1 << 62) - (1 << 62)) == 1;
    //@ assert apart: &a[1] - &a[0] == 1 && &a[0] < &a[1] && &a[0] != &b[0];
    printf("%d\n", a[0] + b[0]);
    return 0;
}
