// While the x87 registers are in use, arithmetic on a `long double` gives a NaN.
// RUN assembly => three=~violated
// RUN unrecorded => three=~violated
// RUN mistyped => three=~violated
// RUN ended => three=possible/holds
#include <stdio.h>

#if defined UNRECORDED_UNIT
void clear(void) { __asm__ volatile("pxor %mm0, %mm0"); }
#elif defined SECOND_UNIT
long double half(void) { return 0.5; }
#else
void clear(void);
int half(void);

static long double one = 1, two = 2;

static __attribute__((noinline)) int sum(volatile long double *left, volatile long double *right) {
    return *left + *right;
}

int main(int argc, char **argv) {
    int way = argv[1][0];
    if (way == 'a') __asm__ volatile("pxor %mm0, %mm0");
    if (way == 'e') __asm__ volatile("pxor %mm0, %mm0; emms");
    if (way == 'u') clear();
    for (int i = 0; i < 8 && way == 'm'; i++) half();
    int result = sum(&one, &two);
    //@ assert three: result == 3;
    printf("%d\n", result);
    return 0;
}
#endif
