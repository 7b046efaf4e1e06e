// Two processes signal through memory that a library has mapped, with no lock and no call.
// FLAGS --record=inputs
// RUN => before=~holds,unreached after=holds,unreached
#include <dawdle.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct board { volatile int is_asked, is_answered; int price; };

struct board *open_board(void);

#ifdef UNRECORDED_UNIT
struct board *open_board(void) {
    return mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}
#else
int main(void) {
    struct board *board = open_board();
    if (fork() == 0) {
        while (!board->is_asked) usleep(100);
        *(volatile int *)&board->price = 2;
        board->is_answered = 1;
        _exit(0);
    }
    board->price = 1;
    //@ assert before: board->price == 1;
    board->is_asked = 1;
    while (!board->is_answered) DAWDLE();
    int seen = board->price;
    //@ assert after: seen == 2;
    printf("%d\n", seen);
    return wait(NULL) < 0;
}
#endif
