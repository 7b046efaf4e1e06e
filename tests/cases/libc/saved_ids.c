// `getresuid` and `getresgid` write three ids and nothing else. A call that fails may have written some of them.
// RUN => beside=holds written=holds same=possible/holds group=possible/holds failed=holds early=~violated rest=holds
#define _GNU_SOURCE
#include <see.h>
#include <unistd.h>

int main(void) {
    uid_t users[4];
    users[3] = 7;
    if (getresuid(&users[0], &users[1], &users[2])) return 1;
    uid_t user = getuid();
    //@ assert beside: users[3] == 7;
    //@ assert written: \initialized(&users[0]) && \initialized(&users[1]) && \initialized(&users[2]);
    //@ assert same: users[0] == user;

    gid_t real, effective, saved;
    if (getresgid(&real, &effective, &saved)) return 1;
    //@ assert group: effective == saved;

    // No user has the id -1.
    uid_t partial[2] = {-1, 7}, *nowhere = NULL;
    int status = getresuid(&partial[0], nowhere, nowhere);
    //@ assert failed: status == -1;
    //@ assert early: partial[0] == 0xffffffff;
    //@ assert rest: partial[1] == 7;
    SEE(partial);
}
