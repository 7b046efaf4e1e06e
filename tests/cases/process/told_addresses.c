// A child tells its parent where the parent's own objects are, and the parent uses that.
// RUN b => written=~holds,unreached
// RUN t => written=~holds,unreached
// RUN m => written=~holds,unreached
// RUN v => written=~holds,unreached
// RUN u => written=~holds,unreached
// RUN f => written=~holds,unreached
// RUN n => later=~holds,unreached
// RUN r => reread=~holds,unreached
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

struct node { int value; struct node *next; };

struct iovec room;
pid_t (*split)(void) = fork;

int main(int argc, char **argv) {
    struct node first = {1, NULL}, *told = NULL;
    struct node **shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int ends[2], two = 2, way = argv[1][0];
    char text[32] = "";
    if (pipe(ends)) return 1;
    if (way == 'f') syscall(SYS_readv, ends[0], NULL, 0);
    if (split() == 0) {
        *shared = told = &first;
        if (way == 't') dprintf(ends[1], "%lx", (unsigned long)told);
        else if (write(ends[1], &told, sizeof told) < 0 || write(ends[1], &two, sizeof two) < 0) _exit(1);
        _exit(0);
    }
    wait(NULL);
    if (way == 'm') told = *shared;
    else if (way == 't') told = read(ends[0], text, 31) > 0 ? (struct node *)strtoul(text, NULL, 16) : NULL;
    else if (read(ends[0], &told, sizeof told) < 0) return 1;

    if (way == 'r') {
        int before = told->value;
        first.value = 3;
        int after = told->value;
        //@ assert reread: before != after;
        return 0;
    }
    if (way == 'n') {
        struct node second = {1, NULL};
        first.next = &second;
        struct node *next = told->next;
        first.next = NULL;
        next->value = 2;
        //@ assert later: second.value == 2;
        return 0;
    }
    if (way == 'v') readv(ends[0], &(struct iovec){told, sizeof two}, 1);
    else if (way == 'u') syscall(SYS_readv, ends[0], &(struct iovec){told, sizeof two}, 1);
    else if (way == 'f') {
        // Replay forgets where this leads.
        room = (struct iovec){told, sizeof two};
        syscall(SYS_readv, ends[0], NULL, 0);
        syscall(SYS_readv, ends[0], &room, 1);
    } else told->value = 2;
    //@ assert written: first.value == 2;
    return 0;
}
