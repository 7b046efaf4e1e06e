// A null or out-of-bounds read, or a division by zero, fails the visit unless something guards it.
// RUN => guarded=holds unguarded=violated inside=holds share=violated
// RUN a b => guarded=holds unguarded=holds inside=violated share=holds
#include <stdio.h>

static int limits[3] = {10, 20, 30};

int main(int argc, char **argv) {
    int *limit = NULL;
    if (argc > 1) limit = &limits[1];
    //@ assert guarded: limit == 0 || *limit == 20;
    //@ assert unguarded: *limit == 20;
    //@ assert inside: limits[argc] == limits[argc];
    //@ assert share: 10 / (argc - 1) >= 0;
    printf("%d\n", limit ? *limit : limits[0]);
    return 0;
}
