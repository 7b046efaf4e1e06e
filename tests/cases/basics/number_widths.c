// A logged number reads back at the least and the greatest value of each width.
// RUN => least=~holds/holds greatest=~holds/holds
#include <stdio.h>

volatile unsigned long port;

int main(void) {
    for (int bit = 0; bit < 64; bit++) {
        unsigned long low = 1UL << bit, high = low - 1 + low;
        port = low;
        unsigned long seen = port;
        //@ assert least: seen == low;
        port = high;
        seen = port;
        //@ assert greatest: seen == high;
        printf("%lu\n", seen);
    }
    return 0;
}
