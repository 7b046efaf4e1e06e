// Only `memmove` copies between bytes that overlap. What the others leave there depends on the processor.
// RUN => moved=holds apart=holds around=holds elements=holds
// RUN => bytes=possible text=possible padded=possible appended=possible
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    char a[32] = "0123456789", b[32] = "0123456789", c[32] = "0123456789", d[32] = "0123456789", e[32] = "01\0" "345";
    memmove(a, a + argc, 10);
    //@ assert moved: a[2] == '3';
    strcpy(a + 10, a);
    //@ assert apart: a[12] == '3';
    memcpy(b, b + argc, 10);
    //@ assert bytes: b[2] == '3';
    strcpy(c, c + argc);
    //@ assert text: c[2] == '3';
    //@ assert around: c[20] == 0;
    strncpy(d, d + argc, 6);
    //@ assert padded: d[2] == '3';
    strcat(e, e + 3);
    //@ assert appended: e[3] == '4';

    struct { int key, value; } pairs[4] = {{1, 7}, {2, 7}, {3, 7}, {4, 7}};
    pairs[rand() & 3] = pairs[rand() & 3];
    //@ assert elements: pairs[1].value == 7;
}
