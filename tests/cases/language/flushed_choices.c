// Where subnormal numbers count as 0, the least of two numbers may be neither of them.
// FLAGS -mdaz-ftz
// RUN => least=~holds
#include <math.h>
#include <string.h>

int main(int argc, char **argv) {
    long long bits = argc;
    double tiny;
    memcpy(&tiny, &bits, sizeof tiny);
    double smaller = fmin(tiny, 1);
    memcpy(&bits, &smaller, sizeof bits);
    //@ assert least: bits == 0;
    return bits != 0;
}
