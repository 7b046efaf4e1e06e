// `readv` and `recvmsg` fill one buffer after another, and stop where the input does.
// RUN => head=possible/holds tail=possible/holds rest=holds written=holds sent=possible/holds cut=holds kept=holds
#include <see.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

int untouched = 1;

int main(void) {
    int ends[2];
    char head[2], tail[8] = ".......";
    struct iovec parts[] = {{head, sizeof head}, {NULL, 0}, {tail, sizeof tail}};
    if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) || write(ends[1], "abcde", 5) != 5) return 1;
    if (readv(ends[0], parts, 3) != 5) return 1;
    //@ assert head: head[0] == 'a' && head[1] == 'b';
    //@ assert tail: tail[2] == 'e';
    //@ assert rest: tail[3] == '.';
    //@ assert written: \initialized(head + (0 .. 1));

    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 3};
    if (write(ends[1], "0123456789abc", 13) != 13 || recvmsg(ends[0], &message, 0) != 10) return 1;
    //@ assert sent: head[0] == '0' && tail[7] == '9';
    //@ assert cut: message.msg_flags == MSG_TRUNC;
    //@ assert kept: untouched == 1 && message.msg_iovlen == 3 && parts[2].iov_len == 8;
    SEE(tail);
}
