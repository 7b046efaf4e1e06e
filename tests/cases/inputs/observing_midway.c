// An interpreter begins to observe in the middle of its loop, and goes on with the values that it had in registers.
// FLAGS -O2 --record=inputs
// RUN 0102310231024 => total=holds
// RUN 010201024 => total=violated
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static long cells[4] = {3, 5, 7, 11};
static volatile long request = SYS_getcwd;
static char folder[4096];

// Its label may be assembled only once.
__attribute__((noinline)) static long marked(const long *cell) {
    long sum = 0;
    for (int index = 0; index < 2; index++) sum += cell[index];
    __asm__ volatile("observing_midway_mark:");
    return sum;
}

#define STEP(n) sum += cell[n % 4] * factor + putchar('a' + n);
#define STEPS STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7) STEP(8) STEP(9)

static long run(const char *code, long *cell) {
    static void *const operations[] = {&&add, &&scale, &&print, &&ask, &&stop};
    long sum = 0, factor = 1;
#define NEXT goto *operations[*code++ - '0']
    NEXT;
add:
    sum += marked(cell);
    NEXT;
scale:
    factor += cell[2]++;
    NEXT;
print:
    STEPS
    NEXT;
ask:
    if (syscall(request, folder, sizeof folder) > 0) sum += folder[0];
    NEXT;
stop:
    return sum;
}

int main(int argc, char **argv) {
    long total = run(argv[argc - 1], cells);
    //@ assert total: total == 6341;
    return printf(" %ld\n", total) < 0;
}
