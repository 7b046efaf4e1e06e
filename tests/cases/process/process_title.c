// A daemon writes its title over all its arguments, which lie one after another.
// RUN first second => kept=holds overwritten=~holds stale=~violated
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    int ledger[2] = {argc, 7};
    char *last = argv[2];
    memset(argv[0], '#', strlen(argv[0]) + sizeof " first s" - 1);
    //@ assert kept: ledger[1] == 7;
    //@ assert overwritten: last[0] == '#';
    //@ assert stale: last[0] == 's';
    puts(last);
    return 0;
}
