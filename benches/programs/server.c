// Serves argv[1] short requests, then does argv[2] steps of work outside any request.
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) int handle(unsigned amount) {
    int fee = 5;
    if (amount % 100 > 90) fee += 20;
    if (amount & 256) fee *= 2;
    return fee;
}

static unsigned housekeeping(long steps) {
    unsigned n = 27, longest = 0;
    for (long i = 0; i < steps; i++) {
        if (n == 1) n = i | 3;
        n = n & 1 ? 3 * n + 1 : n / 2;
        if (n > longest) longest = n;
    }
    return longest;
}

int main(int argc, char **argv) {
    long total = 0;
    for (long i = atol(argv[1]); i > 0; i--) total += handle(i * 2654435761u >> 7);
    printf("%ld %u\n", total, housekeeping(atol(argv[2])));
    return 0;
}
