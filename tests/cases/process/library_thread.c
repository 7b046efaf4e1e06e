// A thread of glibc's fills a buffer while the program waits for something else.
// RUN => filled=~holds
#include <aio.h>
#include <poll.h>
#include <unistd.h>

int main(void) {
    int ends[2];
    static char byte;
    static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1};
    if (pipe(ends)) return 1;
    request.aio_fildes = ends[0];
    if (aio_read(&request)) return 1;
    byte = 0;
    if (write(ends[1], "x", 1) != 1) return 1;
    while (poll(&(struct pollfd){ends[0], POLLIN}, 1, 0) == 1) usleep(1000);
    //@ assert filled: byte == 'x';
    return byte != 'x';
}
