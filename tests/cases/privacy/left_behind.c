// A secret stays out of the trace when other code uses it later, and new input is still recorded.
// FLAGS --private=load_key
// SAME-TRACE
// RUN open <<< 17 ab\n40 2\n => number=possible upper=possible seen=possible jumped=possible fresh=possible/holds wrong=possible/violated parsed=possible/holds argument=possible/holds failed=holds
// RUN open <<< 90210 qrstu\n40 2\n => number=possible upper=possible seen=possible jumped=possible fresh=possible/holds wrong=possible/violated parsed=possible/holds argument=possible/holds failed=holds
#include <ctype.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int twice(int number);
int call_with(int (*function)(int), int number);

#ifdef UNRECORDED_UNIT
int twice(int number) { return number * 2; }
int call_with(int (*function)(int), int number) { return function(number); }
#else
static char key[32];
static volatile int port;
static atomic_int shared;
static jmp_buf back;

static void load_key(void) { fgets(key, sizeof key, stdin); }
static int next(int number) { return number + 1; }
static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static long use_key(void) {
    char text[64], word[16];
    int number = strtol(key, NULL, 10), upper = (toupper)(key[3]), scanned;
    //@ assert number: number == 17;
    //@ assert upper: upper == 'A';
    long sum = number + upper + twice(number) + call_with(next, number);
    sum += sscanf(key, "%d %15s", &scanned, word) + snprintf(text, sizeof text, "<%s>", key);
    sum += strlen(strcpy(text, key)) + (strchr(key, ' ') - key);
    sum += printf("%s", key) + fputs(key, stdout) + fwrite(key, 1, strlen(key), stdout) + write(2, key, strlen(key));

    int pair[2] = {number, scanned + 1};
    qsort(pair, 2, sizeof *pair, by_value);
    port = number;
    int seen = port;
    //@ assert seen: seen == 17;
    atomic_store(&shared, number);
    sum += atomic_fetch_add(&shared, 1) + seen + pair[0];

    // libc hands these back as if they were new.
    srand(number);
    setenv("KEY", key, 1);
    sum += rand() + *getenv("KEY") + lseek(-1, number, SEEK_SET);
    // glibc clears only the start of a set, so the rest of it is what was there.
    sigset_t set;
    memset(&set, number, sizeof set);
    sigemptyset(&set);
    errno = number;
    fflush(stdout);

    int jumped = setjmp(back);
    if (!jumped) longjmp(back, number);
    //@ assert jumped: jumped == 17;
    return sum;
}

int main(int argc, char **argv) {
    char line[32];
    load_key();
    printf("%ld\n", use_key());
    int first = getchar();
    ungetc(first, stdin);
    if (!fgets(line, sizeof line, stdin)) return 1;
    //@ assert fresh: line[0] == '4';
    //@ assert wrong: line[1] == '1';
    int a, b, count = sscanf(line, "%d %d", &a, &b);
    //@ assert parsed: count == 2 && a + b == 42;
    //@ assert argument: argc == 2 && argv[1][0] == 'o';
    close(-1);
    //@ assert failed: errno == EBADF;
    return 0;
}
#endif
