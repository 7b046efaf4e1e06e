// `getopt` may be given a constant list, if it has no need to reorder it.
// RUN => seen=~holds/holds next=holds
#include <unistd.h>

int main(void) {
    static char *const words[] = {"-a", "-a", NULL};
    int option = getopt(2, words, "+a");
    //@ assert seen: option == 'a';
    //@ assert next: words[1][1] == 'a';
}
