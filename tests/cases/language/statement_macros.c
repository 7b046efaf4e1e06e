// A macro that holds statements is no mistake. In an optimised build, glibc's `toupper` is one.
// FLAGS -O2
// RUN => upper=holds lower=violated larger=unknown
#include <ctype.h>

#define LARGER(a, b) ({ int left = (a), right = (b); left > right ? left : right; })

int main(void) {
    int letter = 'a';
    //@ assert upper: toupper(letter) == 'A';
    //@ assert lower: tolower(letter) == 'A';
    //@ assert larger: LARGER(letter, 0) == letter;
}
