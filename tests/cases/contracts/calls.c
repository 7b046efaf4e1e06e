// A call in an annotation leaves no trace in the run, and follows both sides of what the path leaves open.
// RUN 7 => first=holds again=holds undone=holds magnitude=holds odd=possible/holds text=holds faults=violated
// RUN 7 => endless=unknown outside=~holds never_named=holds namesake=holds
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int tickets;

// The program never uses it, and it is not libc's.
static int toupper(int c) { return 1; }

int ticket(void) { return ++tickets; }
long magnitude(int n) { return n < 0 ? -(long)n : n; }
int is_odd(int n) { return n & 1; }
int is_word(const char *text) { return strlen(text) > 0 && !strchr(text, ' '); }
int first_of(const int *a) { return a[0]; }
int has_process(void) { return getpid() > 0; }

int endless(void) {
    for (volatile int i = 0;;) i++;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    //@ assert first: ticket() == 1;
    //@ assert again: ticket() == 1;
    //@ assert undone: tickets == 0;
    //@ assert magnitude: magnitude(n) >= 0;
    //@ assert odd: is_odd(n) == 1;
    //@ assert text: is_word("one") && !is_word("two words");
    //@ assert faults: first_of(\null) == 0;
    //@ assert endless: endless() == 0;
    //@ assert outside: has_process();
    //@ assert never_named: strcmp("one", "two") < 0 && abs(-3) == 3;
    //@ assert namesake: toupper('a') == 1;
    return 0;
}
