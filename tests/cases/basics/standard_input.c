// The path knows which bytes were newlines, and nothing else of them.
// RUN <<< ab\ncd\n => ended=holds two_lines=holds starts_with_a=possible/holds
// RUN <<< xy\nz => ended=violated two_lines=violated starts_with_a=possible/violated
#include <stdio.h>

int main(void) {
    char text[32];
    size_t size = fread(text, 1, sizeof text, stdin);
    int lines = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\n') lines++;
    }
    //@ assert ended: text[size - 1] == '\n';
    //@ assert two_lines: lines == 2;
    //@ assert starts_with_a: text[0] == 'a';
    printf("%d\n", lines);
    return 0;
}
