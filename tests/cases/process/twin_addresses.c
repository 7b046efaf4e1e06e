// Parent and child run the same code after the fork, so their later variables have the same addresses too.
// RUN => written=~holds,unreached reread=~holds,unreached
#include <sys/wait.h>
#include <unistd.h>

static int ends[2];

static int *exchange(int is_child, int *own) {
    int *told = NULL;
    if (is_child) return write(ends[1], &own, sizeof own) < 0 ? NULL : own;
    return read(ends[0], &told, sizeof told) < 0 ? NULL : told;
}

static __attribute__((noinline)) void work(int is_child) {
    int deep = 1;
    *exchange(is_child, &deep) = 2;
    if (is_child) return;
    //@ assert written: deep == 2;
}

int main(void) {
    if (pipe(ends)) return 1;
    int is_child = fork() == 0;
    int later = 1, *told = exchange(is_child, &later), before = *told;
    later = 2;
    int after = *told;
    work(is_child);
    if (is_child) return 0;
    //@ assert reread: before != after;
    wait(NULL);
}
