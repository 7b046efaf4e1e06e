// `assigns` goes by values: a write that is undone, or to memory that dies with the call, changes nothing.
// RUN 0 => restores.assigns=holds scratch.assigns=holds prefix.assigns=holds flag.assigns=holds builds.assigns=holds
// RUN 1 => restores.assigns=violated prefix.assigns=violated flag.assigns=violated main.assigns=violated
// RUN 0 => main.assigns=holds main.loop_assigns=holds by_callee.assigns=holds by_libc.assigns=holds
// RUN 1 => main.loop_assigns=violated by_callee.assigns=violated by_libc.assigns=violated
#include <stdlib.h>
#include <string.h>

struct flags {
    unsigned low : 3, high : 5;
};
struct wide {
    long a, b, c;
};
static int counter;

//@ assigns \nothing;
static void restores(int is_faulty) {
    counter++;
    if (!is_faulty) counter--;
}

//@ assigns \nothing;
static int scratch(int n) {
    int local[4] = {n};
    int *block = malloc(sizeof *block);
    *block = local[0];
    n = *block;
    free(block);
    return n;
}

//@ assigns a[0 .. n - 1];
static void prefix(int *a, int n, int extra) {
    for (int i = 0; i < n + extra; i++) a[i] = 9;
}

//@ assigns f->low;
static void flag(struct flags *f, int is_faulty) {
    f->low = 5;
    if (is_faulty) f->high = 1;
}

//@ assigns \nothing;
static struct wide builds(void) { return (struct wide){1, 2, 3}; }

//@ assigns \nothing;
static void by_callee(int is_faulty) { restores(is_faulty); }

//@ assigns text[0 .. 2];
static void by_libc(char *text, int is_faulty) { strcpy(text, is_faulty ? "abcd" : "ab"); }

int main(int argc, char **argv) {
    int is_faulty = atoi(argv[1]) ? 1 : 0, a[4] = {0}, x = 0, y = 0;
    struct flags f = {0};
    char text[8] = "";
    restores(is_faulty);
    scratch(3);
    prefix(a, 3, is_faulty);
    flag(&f, is_faulty);
    builds();
    by_callee(is_faulty);
    by_libc(text, is_faulty);
    //@ assigns x;
    {
        x = 1;
        y += is_faulty;
    }
    //@ loop assigns i, x;
    for (int i = 0; i < 2; i++) x++, y += is_faulty;
    return 0;
}
