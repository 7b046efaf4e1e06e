// An assertion that a run does not visit is unreached in that run, however false it is.
// RUN => usage=violated worked=unreached spare=unreached
// RUN x => usage=unreached worked=holds spare=unreached
#include <stdio.h>

int spare(int n) {
    //@ assert spare: n != n;
    return n + 1;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        //@ assert usage: argc == 0;
        puts("usage");
        return 2;
    }
    //@ assert worked: argc >= 2;
    return 0;
}
