// What an unrecorded object defines is neither libc's nor the weak default. Other names keep their rows.
// RUN => negative=~holds/holds counted=~holds overridden=~holds asked=~holds other=holds
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
extern int calls;
#ifdef UNRECORDED_UNIT
int calls;
const int ceiling = 20;
int grade(void) { return 2; }
long random(void) { return -++calls; }
#else
__attribute__((weak)) const int ceiling = 10;
__attribute__((weak)) int grade(void) { return 1; }

int main(void) {
    calls = 0;
    long drawn = random();
    int most = ceiling;
    char word[8];
    strcpy(word, "fare");
    //@ assert negative: drawn < 0;
    //@ assert counted: calls == 1;
    //@ assert overridden: most == 20;
    //@ assert asked: grade() == 2;
    //@ assert other: word[0] == 'f';
    printf("%ld %d %d %s\n", drawn, most, grade(), word);
}
#endif
