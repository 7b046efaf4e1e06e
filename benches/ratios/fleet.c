// Sorts 24 numbers that follow from the seed in argv[1]. No two seeds are likely to share a path.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int a[24];
    srand(atoi(argv[1]));
    for (int i = 0; i < 24; i++) {
        int value = rand(), j = i;
        for (; j > 0 && a[j - 1] > value; j--) a[j] = a[j - 1];
        a[j] = value;
    }
    //@ assert spans: \forall integer i; 0 <= i < 24 ==> a[0] <= a[i] <= a[23];
    printf("%d\n", a[0]);
    return 0;
}
