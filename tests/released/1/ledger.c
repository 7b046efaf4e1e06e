// Each argument is an order for the ledger. Between them they use every kind of stream, record and event.
// It declares what it needs of libc itself, so that its archives hold nobody else's text.
#include <retrocheck.h>

typedef unsigned long word;
extern void *stdin;
char *fgets(char *, int, void *);
int atoi(const char *), printf(const char *, ...), raise(int), fork(void), wait(int *), _setjmp(void *);
int pthread_create(word *, const void *, void *(*)(void *), void *), pthread_join(word, void **);
void longjmp(void *, int), qsort(void *, word, word, int (*)(const void *, const void *));
void (*signal(int, void (*)(int)))(int);

#define NULL ((void *)0)
#define SIGKILL 9
#define SIGUSR1 10
#define LIMIT 1000

static long refused[25];
static volatile int signals;
static const char *const kinds[] = {"even", "odd"};

static void count_signal(int number) {
    //@ assert expected_signal: number == SIGUSR1;
    signals++;
}

static void *audit(void *unused) {
    int checked = 3;
    //@ assert audited: checked == 3;
    return unused;
}

static int read_pin(void) {
    char line[16];
    return fgets(line, sizeof line, stdin) ? atoi(line) : 0;
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static long interest(int days) {
    long sum = 0;
    for (int day = 0; day < days; day++)
        if (kinds[day % 7 % 2][0] == 'e') sum += 3;
        else sum++;
    return sum;
}

//@ ensures within_limit: \result <= LIMIT;
static int book(const char *order) {
    retrocheck_label(order);
    int amount = atoi(order + 1);
    switch (order[0]) {
    case 'f':
        if (fork() == 0) amount += LIMIT;
        else wait(NULL);
        break;
    case 'i': {
        long earned = interest(amount);
        //@ assert earns: earned > 0;
        amount = earned > LIMIT ? LIMIT : earned;
        break;
    }
    case 'j':
        if (!_setjmp(refused)) longjmp(refused, 2);
        break;
    case 'k':
        //@ assert small_when_killed: amount < 5;
        raise(SIGKILL);
        break;
    case 'p': {
        int pin = read_pin();
        //@ assert pin_known: pin == 1234;
        amount += pin < 0;
        break;
    }
    case 'q': {
        int parts[] = {amount, 7, 2};
        qsort(parts, 3, sizeof *parts, ascending);
        word first = (word)&parts[0] * 3, second = (word)&parts[1] * 3;
        //@ assert adjacent: second - first == 12;
        amount = parts[2] + (first == second);
        break;
    }
    case 's':
        signal(SIGUSR1, count_signal);
        raise(SIGUSR1);
        break;
    case 't': {
        word thread;
        pthread_create(&thread, NULL, audit, NULL);
        pthread_join(thread, NULL);
        break;
    }
    }
    printf("%s %.2f\n", kinds[amount & 1], amount / 100.0);
    return amount > 2 * LIMIT ? 2 * LIMIT : amount;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) book(argv[i]);
    return 0;
}
