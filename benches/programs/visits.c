// Visits an assertion argv[1] times, each time about a new unknown value.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    long total = 0;
    for (long left = atol(argv[1]); left > 0; left--) {
        int amount = rand(), fee = 0;
        if (amount > 1000) fee = amount - 1000;
        //@ assert fair: 0 <= fee <= amount;
        total += fee;
    }
    printf("%ld\n", total);
    return 0;
}
