// Each kind of tail call, ROUNDS deep. With an argument, the chain of `even` and `odd` crashes halfway.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 20000

struct node { struct node *next; };
struct machine { long left, steps; int (*next)(struct machine *); };
struct pair { long low, high; };

extern int *volatile trap;
bool even(long n), odd(long n);
char *hop(char *text, long n), *skip(char *text, long n);
struct pair widen(struct pair span, long n), shift(struct pair span, long n);

#ifdef SECOND_UNIT
bool odd(long n) {
    if (n == ROUNDS / 2 + 1) *trap = 1;
    return n != 0 && even(n - 1);
}

char *skip(char *text, long n) { return n ? hop(text, n - 1) : text; }

struct pair shift(struct pair span, long n) {
    span.low++;
    return widen(span, n);
}
#else
static int flag;
int *volatile trap = &flag;

//@ ensures parity: \result == (n % 2 == 0);
bool even(long n) { return n == 0 || odd(n - 1); }

char *hop(char *text, long n) {
    switch (n % 3) {
    case 0: return skip(text, n);
    case 1: return skip(text, n - 1);
    default: { long less = n - 2; return skip(text, less); }
    }
}

struct pair widen(struct pair span, long n) {
    if (n == 0) return span;
    span.high += 2;
    return shift(span, n - 1);
}

//@ ensures positive: \result >= 0;
long length(struct node *list) { return list ? 1 + length(list->next) : 0; }

static void destroy(struct node *list) {
    if (!list) return;
    struct node *rest = list->next;
    free(list);
    destroy(rest);
}

static long pings;
__attribute__((noinline)) static void ping(long n);
__attribute__((noinline)) void pong(long n) {
    if (n > 0) ping(n - 1);
}
static void ping(long n) {
    for (int lap = 0; lap < 3; lap++) {
        int wanted = n % 3;
        if (lap != wanted) continue;
        long rest = n;
        pings++;
        return pong(rest);
    }
}

static int rest(struct machine *machine);
static inline int dispatch(struct machine *machine) { return machine->left-- ? machine->next(machine) : 7; }
//@ ensures halts: \result == 7;
static int work(struct machine *machine) {
    machine->steps++;
    machine->next = rest;
    return dispatch(machine);
}
static int rest(struct machine *machine) {
    machine->next = work;
    return dispatch(machine);
}

// A tail call of code that is not recorded has to come back.
int (*volatile print)(const char *) = puts;
__attribute__((noinline)) int announce(const char *text) { return print(text); }

int main(int argc, char **argv) {
    long rounds = ROUNDS;
    if (argc > 1) trap = NULL;
    struct node *list = NULL;
    for (long i = 0; i < rounds; i++) {
        struct node *node = malloc(sizeof *node);
        node->next = list;
        list = node;
    }
    long nodes = length(list);
    destroy(list);
    pong(rounds);
    struct machine machine = {rounds, 0, work};
    int state = dispatch(&machine);
    struct pair span = widen((struct pair){0, 0}, rounds);
    //@ assert counted: nodes == ROUNDS && pings == ROUNDS && machine.steps == ROUNDS / 2 && span.high == 2 * ROUNDS;
    announce(hop("hopped", rounds));
    bool is_even = even(rounds);
    //@ assert uneven: !is_even;
    printf("%ld %ld %d %ld %d\n", nodes, pings, state, span.low, is_even);
}
#endif
