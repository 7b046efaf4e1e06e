// The common requests of `ioctl`, `prctl` and `syscall` change only their own outputs. Any other may change anything.
// RUN => waiting=holds name=possible/holds offset=holds kept=holds unlisted=possible/~holds
#include <linux/futex.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
    struct { int waiting, word, mark; char name[16]; off_t offset; long size; } it = {.mark = 7, .offset = 1};
    int ends[2], file = syscall(SYS_memfd_create, "file", 0);
    if (pipe(ends) || write(file, "abcd", 4) != 4 || sendfile(ends[1], file, &it.offset, 10) < 0) return 1;
    if (ioctl(ends[0], FIONREAD, &it.waiting) || prctl(PR_SET_NAME, "worker") || prctl(PR_GET_NAME, it.name)) return 1;
    syscall(SYS_gettid);
    syscall(SYS_futex, &it.word, FUTEX_WAKE_PRIVATE, 1);
    //@ assert waiting: it.waiting == 3;
    //@ assert name: it.name[0] == 'w';
    //@ assert offset: it.offset == 4;
    //@ assert kept: it.mark == 7;
    ioctl(file, FIOQSIZE, &it.size);
    //@ assert unlisted: it.mark == 7;
}
