// The kernel refuses a wild pointer, and may write over its own instructions. The recorder follows neither.
// RUN => refused=holds vector=~holds header=~holds count=~holds
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

int main(void) {
    int ends[2];
    char input[64], last[8] = "";
    void *volatile wild = (void *)0x123456789000;
    memset(input, 'x', sizeof input);
    if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends)) return 1;

    if (recvmsg(ends[0], wild, 0) != -1 || getsockname(ends[0], (struct sockaddr *)input, wild) != -1) return 1;
    int error = errno;
    //@ assert refused: error == EFAULT;

    struct iovec parts[2] = {{parts, sizeof parts}, {last, sizeof last}};
    if (write(ends[1], input, 34) != 34 || readv(ends[0], parts, 2) != 34) return 1;
    //@ assert vector: last[1] == 'x';

    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2, .msg_name = input, .msg_control = input};
    parts[0] = (struct iovec){&message, sizeof message}, parts[1] = (struct iovec){last, sizeof last};
    input[57] = 'y';
    if (write(ends[1], input, 58) != 58 || recvmsg(ends[0], &message, 0) != 58) return 1;
    //@ assert header: last[1] == 'y';

    message = (struct msghdr){.msg_iov = parts, .msg_iovlen = 2};
    parts[0] = (struct iovec){last, 2}, parts[1] = (struct iovec){&message.msg_iovlen, 8};
    if (write(ends[1], "zz\1\0\0\0\0\0\0", 10) != 10 || recvmsg(ends[0], &message, 0) != 10) return 1;
    //@ assert count: last[1] == 'z' && message.msg_iovlen == 1;
}
