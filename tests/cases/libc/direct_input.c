// With `O_DIRECT`, a short read may change the rest of its buffer. Not every file system has it.
// RUN => plain=holds aligned=possible rounded=possible asked=possible
#define _GNU_SOURCE
#include <fcntl.h>
#include <unistd.h>

int main(void) {
    static char plain[1024], later[1024];
    static _Alignas(512) char aligned[1024];
    read(0, plain, sizeof plain);
    //@ assert plain: plain[100] == 0;
    read(0, aligned, sizeof aligned);
    //@ assert aligned: aligned[100] == 0;
    static char spare[2048];
    char *rounded = spare + -(unsigned long)spare % 512;
    read(0, rounded, 1024);
    //@ assert rounded: rounded[100] == 0;
    fcntl(0, F_SETFL, O_DIRECT);
    read(0, later, sizeof later);
    //@ assert asked: later[100] == 0;
}
