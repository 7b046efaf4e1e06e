// Pointers that pass through integers and bytes. Where replay loses sight of one, a write through it is not missed.
// RUN => aligned=holds tagged=holds apart=holds scrambled=~violated/violated bytewise=violated relocated=~violated/violated untouched=holds odd_page=possible/~holds
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    long a = 1, b = 2, c = 3, d = 4, private = 5, *block = malloc(64);
    int low = (uintptr_t)block & 15;
    //@ assert aligned: low == 0;
    uintptr_t tagged = (uintptr_t)&a | 1;
    *(long *)(tagged & ~(uintptr_t)3) = 10;
    //@ assert tagged: a == 10;
    //@ assert apart: &a != &b && block != &a;

    uintptr_t scrambled = (uintptr_t)&b * 3;
    *(long *)(scrambled / 3) = 20;
    //@ assert scrambled: b == 2;

    long *from = &c, *to;
    for (int i = 0; i < 8; i++) ((char *)&to)[i] = ((char *)&from)[i];
    *to = 30;
    //@ assert bytewise: c == 3;

    uintptr_t start = (uintptr_t)block, end = (uintptr_t)&d;
    *(long *)(start + (end - start)) = 40;
    //@ assert relocated: d == 4;
    long *kept = &private;
    //@ assert untouched: *kept == 5;
    //@ assert odd_page: start != 8192;
    printf("%d %ld %ld %ld %ld %ld\n", low, a, b, c, d, *kept);
    return 0;
}
