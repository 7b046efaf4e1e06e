// A call's writes are undone, so what its result points to may not be what it put there.
// RUN => compared=~holds indexed=~holds passed=~holds member=~holds allocated=holds counted=holds later=holds
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct label {
    char *text;
};
static char buffer[8];
static int table[3] = {5, 6, 7}, lookups;

char *numeral(int n) { return sprintf(buffer, "%d", n), buffer; }
struct label label(int n) { return (struct label){numeral(n)}; }
int is_empty(const char *text) { return !*text; }
char *copy(const char *text) { return strcpy(malloc(8), text); }
int *find(int i) { return lookups++, table + i; }

int main(void) {
    //@ assert compared: strcmp(numeral(12), "12") == 0;
    //@ assert indexed: numeral(3)[0] == '3';
    //@ assert passed: !is_empty(numeral(3));
    //@ assert member: label(3).text[0] == '3';
    //@ assert allocated: strcmp(copy("ab"), "ab") == 0;
    //@ assert counted: \forall integer i; 0 <= i < 3 ==> *find(i) == 5 + i;
    //@ assert later: buffer[0] == 0;
}
