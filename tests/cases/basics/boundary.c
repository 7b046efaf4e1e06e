// A parcel of exactly 20 kg should ship at the standard rate. Its path is that of any heavier one.
// RUN 3 => standard=holds priced=holds
// RUN 20 => standard=possible/violated priced=holds
// RUN 21 => standard=possible/holds priced=holds
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int kilos = atoi(argv[1]);
    int price = 40;
    if (kilos < 20) price = 8;
    //@ assert standard: kilos <= 20 ==> price == 8;
    //@ assert priced: price > 0;
    printf("%d\n", price);
    return 0;
}
