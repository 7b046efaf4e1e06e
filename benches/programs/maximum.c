// Finds the maximum of up to 32 arguments, with a bug: it skips the element after each new maximum.
#include <stdio.h>
#include <stdlib.h>

static int max(int len, const int *a) {
    int m = a[0];
    for (int k = 0; k < len; k++) {
        if (m < a[k]) m = a[k++];
    }
    //@ assert is_max: \forall integer i; 0 <= i < len ==> m >= a[i];
    return m;
}

static void report(int len, const int *a) {
    printf("max %d\n", max(len, a));
    for (int j = 1; j < len; j++) {
        if (a[j - 1] < a[j]) puts("rise");
    }
}

int main(int argc, char **argv) {
    int a[32];
    for (int i = 1; i < argc; i++) a[i - 1] = atoi(argv[i]);
    report(argc - 1, a);
    return 0;
}
