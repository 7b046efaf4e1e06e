// A function that is too long to compile whole, with a late visit that fails.
// RUN => total=holds early=violated
#define TEN(text) text text text text text text text text text text

unsigned sums[8];

int main(void) {
    for (unsigned round = 0; round < 3; round++) {
        TEN(TEN(TEN(sums[round + 1] += sums[0] + 2 * round + 1; sums[7]++;)))
        //@ assert early: sums[7] < 3000;
    }
    //@ assert total: sums[1] == 1000 && sums[2] == 3000 && sums[3] == 5000;
    return 0;
}
