// Assembly outside functions can define a name, or make it another name of something.
// RUN => drawn=~holds overridden=~holds shared=~holds other=holds
#include <stdio.h>
#include <stdlib.h>
#ifdef SECOND_UNIT
__asm__(".pushsection .data\n.globl tuning\ntuning: .long 5\n.popsection");
#else
int fixed(void) { return -7; }
int first = 1, apart = 3;
extern int second;
__attribute__((weak)) int tuning = 1;
__asm__(".set rand, fixed\n.globl second\n.set second, first");

int main(void) {
    int tuned = tuning;
    first = 2;
    *(volatile int *)&second = 7;
    int latest = *(volatile int *)&first;
    //@ assert overridden: tuned == 5;
    //@ assert shared: first == 7;
    //@ assert other: apart == 3;
    int number = rand();
    //@ assert drawn: number < 0;
    printf("%d %d %d\n", tuned, latest, number);
}
#endif
