// Addresses are logged against earlier ones, across calls that are runs and across a fork.
// FLAGS --record-fn=visit
// RUN => stride=~holds/holds,~holds/holds,~holds/holds,~holds/holds
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int visit(int forks) {
    long cells[40];
    uintptr_t last = 0;
    int child = 0;
    for (int i = 0; i < 40; i++) {
        if (forks && i == 20 && !(child = fork() == 0)) wait(NULL);
        uintptr_t scrambled = (uintptr_t)&cells[i] * 3;
        //@ assert stride: i == 0 || scrambled == last + 24;
        last = scrambled;
    }
    return child + (last == 1);
}

int main(void) {
    visit(0);
    visit(0);
    if (!visit(1)) puts("parent");
    return 0;
}
