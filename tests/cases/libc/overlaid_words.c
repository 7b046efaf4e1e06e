// Old code reads the words that it does not want into one buffer, where the tail of a longer one stays.
// RUN => same=~violated inside=~violated apart=holds beside=holds
#include <stdio.h>

int main(void) {
    char junk[32] = "", cut[32] = "";
    struct { char first[16], second[16]; } words = {"", ""};
    sscanf("longerword ab", "%s %s", junk, junk);
    //@ assert same: junk[5] == 0;
    sscanf("longerword 0", "%s %hhd", cut, cut + 4);
    //@ assert inside: cut[9] == 0;
    sscanf("longerword ab", "%s %s", words.first, words.second);
    //@ assert apart: words.first[12] == 0;
    //@ assert beside: words.second[5] == 0;
}
