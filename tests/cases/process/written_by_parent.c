// A parent writes to its child's memory through the kernel.
// RUN => written=~holds,unreached
#define _GNU_SOURCE
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static int value = 1;

int main(void) {
    int ends[2], two = 2;
    char byte = 0;
    if (pipe(ends)) return 1;
    pid_t child = fork();
    if (child == 0) {
        if (read(ends[0], &byte, 1) != 1) return 1;
        //@ assert written: value == 2;
        return 0;
    }
    process_vm_writev(child, &(struct iovec){&two, sizeof two}, 1, &(struct iovec){&value, sizeof value}, 1, 0);
    return write(ends[1], &byte, 1) != 1 || wait(NULL) != child;
}
