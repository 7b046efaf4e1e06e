// More paths in a row, and more choices in one switch, than a one-byte path id can number.
// RUN 1365 311 => bits=holds counted=holds chosen=holds defaulted=violated
// RUN 1365 5 => bits=holds counted=holds chosen=violated defaulted=holds
// RUN 4095 599 => bits=violated counted=violated chosen=violated defaulted=violated
#include <stdio.h>
#include <stdlib.h>

#define BIT(n) if (x >> n & 1) count++;
#define PICK(n) (x >> n & 1 ? 1 : 0)
#define CASE(n) case n: result = 2 * n; break;
#define TEN(n) CASE(n##0) CASE(n##1) CASE(n##2) CASE(n##3) CASE(n##4) CASE(n##5) CASE(n##6) CASE(n##7) CASE(n##8) CASE(n##9)
#define HUNDRED(n) TEN(n##0) TEN(n##1) TEN(n##2) TEN(n##3) TEN(n##4) TEN(n##5) TEN(n##6) TEN(n##7) TEN(n##8) TEN(n##9)

int main(int argc, char **argv) {
    int x = atoi(argv[1]), code = atoi(argv[2]), count = 0, result = -1;
    BIT(0) BIT(1) BIT(2) BIT(3) BIT(4) BIT(5) BIT(6) BIT(7) BIT(8) BIT(9) BIT(10) BIT(11)
    int again = PICK(0) + PICK(1) + PICK(2) + PICK(3) + PICK(4) + PICK(5) + PICK(6) + PICK(7) + PICK(8) + PICK(9);
    //@ assert bits: (x & 4095) == 1365;
    //@ assert counted: count == 6 && again == 5;
    switch (code) { HUNDRED(3) HUNDRED(4) HUNDRED(5) }
    //@ assert chosen: code == 311 && result == 622;
    //@ assert defaulted: code < 300 || code > 599;
    printf("%d %d %d\n", count, again, result);
    return 0;
}
