// Visits an assertion argv[1] times, in a loop of little else. At `inputs`, replay knows every value.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    long balances[256] = {0};
    unsigned seed = 1;
    for (long left = atol(argv[1]); left > 0; left--) {
        seed = seed * 1103515245 + 12345;
        int amount = seed >> 20, account = seed >> 8 & 255, fee = 0;
        if (amount > 100) fee = (amount - 100) / 8;
        balances[account] += fee;
        //@ assert fair: 0 <= fee <= amount && balances[account] >= fee;
    }
    printf("%ld\n", balances[0]);
    return 0;
}
