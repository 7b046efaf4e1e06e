// A call from an annotation fails the visit if it traps or has a memory error, though its result is true.
// RUN 0 => divided=violated least=violated quotient=violated twice=violated freed=~violated dangling=~violated
// RUN 0 => array=violated literal=~violated null=~violated unended=~violated written=~violated table=~violated
// RUN 0 => guarded=holds printed=holds parsed=holds again=holds
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

int ignore(int n) { return 1; }
int divides(int a, int b) { return ignore(a / b); }
int divides_in_libc(int a, int b) { return ignore(div(a, b).quot); }
int divides_unless_zero(int a, int b) { return b > 0 ? ignore(a % b) : 1; }
int classifies(int c) { return ignore((isalpha)(c)); }
int prints(const char *text) { return ignore(fprintf(stderr, "%s\n", text)); }
int writes(const char *text, int n) { return ignore(fwrite(text, 1, n, stdout)); }

int frees_twice(void) {
    char *p = malloc(1);
    free(p);
    free(p);
    return 1;
}

char *frees_if_even(int n) {
    char *p = calloc(1, 1);
    if (n % 2 == 0) free(p);
    return p;
}

int reads_freed(int n) { return ignore(*frees_if_even(n)); }

int outlives_array(int n) {
    int *p;
    {
        int a[n];
        p = a;
    }
    return ignore(*p);
}

int outlives_literal(void) {
    int *p;
    {
        p = (int[]){1};
    }
    return ignore(*p);
}

int declares_again(void) {
    int *p = 0;
again:;
    int x = 1;
    if (p) return p == &x;
    p = &x;
    goto again;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    char *none = NULL, letters[2] = {'a', 'b'}, numeral[2] = {'1', ';'};
    //@ assert divided: divides(1, 0);
    //@ assert least: divides(INT_MIN, -1);
    //@ assert quotient: divides_in_libc(1, 0);
    //@ assert twice: frees_twice();
    //@ assert freed: reads_freed(n);
    //@ assert dangling: \valid(frees_if_even(n));
    //@ assert array: outlives_array(2);
    //@ assert literal: outlives_literal();
    //@ assert null: ignore(atoi(none));
    //@ assert unended: prints(&letters[0]);
    //@ assert written: writes(&letters[0], 3);
    //@ assert table: classifies(100000000);
    //@ assert guarded: divides_unless_zero(n, n);
    //@ assert printed: prints(argv[1]) && prints("a") && writes(&letters[0], 2);
    //@ assert parsed: atoi(&numeral[0]) == 1;
    //@ assert again: declares_again();
    return 0;
}
