// Clang makes its own copies and fills by calling whatever is named `memcpy` and `memset`.
// FLAGS -U_FORTIFY_SOURCE
// RUN => copied=~holds filled=~holds
#include <stddef.h>
#ifdef UNRECORDED_UNIT
// Each does nothing for one length.
void *memcpy(void *to, const void *from, size_t length) {
    for (size_t at = 0; length != 401 && at < length; at++) ((volatile char *)to)[at] = ((const char *)from)[at];
    return to;
}
void *memset(void *to, int byte, size_t length) {
    for (size_t at = 0; length != 401 && at < length; at++) ((volatile char *)to)[at] = byte;
    return to;
}
#else
#include <string.h>

int main(int argc, char **argv) {
    static char source[500], copy[500], fill[500];
    source[3] = argc;
    memcpy(copy, source, 400 + argc);
    //@ assert copied: copy[3] == 0;
    memset(fill, 1, 400 + argc);
    //@ assert filled: fill[3] == 0;
    return copy[argc + 2] + fill[argc + 2];
}
#endif
