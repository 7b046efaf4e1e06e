// A pair of sockets, waiting on them, and addresses as text.
// RUN => received=holds request_kept=holds end=holds
#include <arpa/inet.h>
#include <poll.h>
#include <see.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

int main(void) {
    int ends[2];
    char buffer[20] = "###################";
    if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) != 0) return 1;
    for (int i = 0; i < 3; i++) send(ends[0], "message", 7, 0);

    struct pollfd waits[2] = {{ends[0], POLLIN, -1}, {ends[1], POLLIN, -1}};
    SEE_VALUE(poll(waits, 2, 0));
    //@ assert request_kept: waits[1].events == POLLIN;
    SEE(waits);
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    FD_SET(ends[1], &readable);
    struct timeval patience = {1, 0};
    SEE_VALUE(select(ends[1] + 1, &readable, NULL, NULL, &patience));
    SEE(readable), SEE(patience);
    int watcher = epoll_create1(0);
    struct epoll_event wanted = {EPOLLIN, {.ptr = buffer}}, events[2] = {0};
    epoll_ctl(watcher, EPOLL_CTL_ADD, ends[1], &wanted);
    SEE_VALUE(epoll_wait(watcher, events, 2, 0));
    *(char *)events[0].data.ptr = '!';
    SEE(buffer);

    ssize_t count = recv(ends[1], buffer, 10, 0);
    //@ assert received: count == 7;
    SEE(buffer);
    SEE_VALUE(recv(ends[1], buffer + 8, 3, MSG_TRUNC));
    struct sockaddr_storage sender = {0};
    socklen_t room = 1;
    SEE_VALUE(recvfrom(ends[1], buffer + 12, 2, 0, (struct sockaddr *)&sender, &room));
    SEE(buffer), SEE(sender), SEE(room);
    SEE_VALUE(recv(ends[1], buffer, 10, MSG_DONTWAIT));
    room = 1;
    SEE_VALUE(getsockname(ends[0], (struct sockaddr *)&sender, &room));
    SEE(sender), SEE(room);
    int type = 0;
    room = sizeof type;
    SEE_VALUE(getsockopt(ends[0], SOL_SOCKET, SO_TYPE, &type, &room));
    SEE(type);

    unsigned char address[16] = {9, 9, 9, 9, 9};
    SEE_VALUE(inet_pton(AF_INET, "nonsense", address));
    SEE_VALUE(inet_pton(AF_INET, "127.0.0.1", address));
    SEE(address);
    SEE_PLACE(inet_ntop(AF_INET, address, buffer, 4), buffer);
    SEE_PLACE(inet_ntop(AF_INET, address, buffer, sizeof buffer), buffer);
    //@ assert end: ends[0] != ends[1];
    return 0;
}
