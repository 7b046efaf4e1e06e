// No `requires`, condition or invariant is added to the path, so the same claim stays open after each.
// RUN 5 => asked=possible/holds inside=possible/holds after=possible/holds
// RUN -5 => asked=possible/violated inside=possible/violated after=possible/violated
#include <stdlib.h>

//@ requires asked: n > 0;
static void use(int n) {
    //@ assert inside: n > 0;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    //@ assume positive: n > 0;
    use(n);
    //@ assert after: n > 0;
    return 0;
}
