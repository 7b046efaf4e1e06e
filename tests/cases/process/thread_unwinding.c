// With -fexceptions, a thread that ends is unwound through the cleanups of each frame, innermost first.
// FLAGS -fexceptions
// RUN => ordered=holds after=unreached counted=~holds/holds skipped=violated
#include <pthread.h>
#include <unistd.h>

struct mark {
    int depth, *order;
};

static void add(struct mark *mark) {
    *mark->order = *mark->order * 10 + mark->depth;
    if (mark->depth == 1) {
        //@ assert ordered: *mark->order == 321;
        //@ assert skipped: *mark->order == 1;
    }
}

static void descend(int depth, int *order) {
    if (depth == 4) pthread_exit(0);
    __attribute__((cleanup(add))) struct mark mark = {depth, order};
    descend(depth + 1, order);
    //@ assert after: \false;
}

static void *leave(void *unused) {
    int order = 0;
    descend(1, &order);
    return 0;
}

static void count(void *counter) { ++*(int *)counter; }

static void *sleep_for_ever(void *counter) {
    pthread_cleanup_push(count, counter);
    for (;;) pause();
    pthread_cleanup_pop(0);
    return 0;
}

int main(void) {
    pthread_t threads[2];
    int counter = 0;
    pthread_create(&threads[0], 0, leave, 0);
    pthread_create(&threads[1], 0, sleep_for_ever, &counter);
    pthread_cancel(threads[1]);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
    int calls = counter;
    //@ assert counted: calls == 1;
    return calls != 1;
}
