// The program does not name `fork`, and its child tells it an address.
// RUN => written=~holds,unreached
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    int ends[2], value = 1, *told = NULL;
    pid_t (*split)(void) = dlsym(RTLD_DEFAULT, "fork");
    if (pipe(ends)) return 1;
    if (split() == 0) {
        told = &value;
        _exit(write(ends[1], &told, sizeof told) < 0);
    }
    if (read(ends[0], &told, sizeof told) < 0) return 1;
    *told = 2;
    //@ assert written: value == 2;
    wait(NULL);
}
