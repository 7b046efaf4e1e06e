// The optimiser may fill the second copy from the source of the first, which another thread has changed by then.
// RUN => same=~holds/possible
#include <dawdle.h>
#include <pthread.h>

struct board { long cells[24]; } shared, out;
static volatile int step;

static void *change(void *unused) {
    while (step != 1) DAWDLE();
    shared.cells[22] = 0;
    step = 2;
    return unused;
}

int main(void) {
    pthread_t writer;
    pthread_create(&writer, 0, change, 0);
    for (step = 1; step != 2;) DAWDLE();
    struct board copy = shared;
    long first = copy.cells[22];
    out = copy;
    //@ assert same: first == out.cells[22];
    pthread_join(writer, 0);
    return first;
}
