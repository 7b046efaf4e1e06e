// `fmod` becomes an instruction that seems to leave `errno` alone, and then a call of libm after all.
// FLAGS -fno-math-errno
// RUN => clear=~violated
#include <errno.h>
#include <math.h>

volatile double sink;

int main(int argc, char **argv) {
    *(volatile int *)&errno = 0;
    sink = fmod(1, argc - 1);
    int error = *(volatile int *)&errno;
    //@ assert clear: error == 0;
    return error != EDOM;
}
