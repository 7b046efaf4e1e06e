// One unit calls back into the other through a pointer.
// RUN => step=unreached total=holds
// RUN a b c => step=holds total=holds
// RUN a b c d => step=violated total=holds
#include <stdio.h>

void repeat(int times, void (*action)(int));

#ifdef SECOND_UNIT
void repeat(int times, void (*action)(int)) {
    for (int i = 0; i < times; i++) {
        //@ assert step: i < 3;
        action(2);
    }
}
#else
static int total;

static void add(int amount) {
    total += amount;
}

int main(int argc, char **argv) {
    repeat(argc - 1, add);
    //@ assert total: total == 2 * (argc - 1);
    printf("%d\n", total);
    return 0;
}
#endif
