// Cleanup handlers run when a thread is cancelled or calls pthread_exit. glibc gets to each by a jump.
// RUN => inner=holds outer=holds after=unreached shared=~holds/holds cleaned=~holds/holds skipped=~violated/violated
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int is_waiting, note, cleaned;

static void release(void *unused) {
    int seen = note;
    //@ assert shared: seen == 9;
    cleaned += seen;
    pthread_mutex_unlock(&lock);
}

static void *wait_for_ever(void *unused) {
    pthread_mutex_lock(&lock);
    pthread_cleanup_push(release, 0);
    is_waiting = 1;
    note = 1;
    for (;;) pthread_cond_wait(&changed, &lock);
    pthread_cleanup_pop(1);
    return 0;
}

static void add(void *level) {
    long depth = (long)level;
    //@ assert inner: 1 <= depth <= 2;
    cleaned = cleaned * 10 + depth;
}

static void descend(long depth) {
    if (depth == 3) pthread_exit(0);
    pthread_cleanup_push(add, (void *)depth);
    descend(depth + 1);
    //@ assert after: \false;
    pthread_cleanup_pop(0);
}

static void *leave(void *unused) {
    descend(1);
    return 0;
}

int main(void) {
    pthread_t thread;
    int joined = 0;
    pthread_create(&thread, 0, wait_for_ever, 0);
    for (int is_ready = 0; !is_ready; usleep(1000)) {
        pthread_mutex_lock(&lock);
        if ((is_ready = is_waiting)) note = 9;
        pthread_mutex_unlock(&lock);
    }
    pthread_cancel(thread);
    joined += !pthread_join(thread, 0);
    pthread_create(&thread, 0, leave, 0);
    joined += !pthread_join(thread, 0);
    int total = cleaned;
    //@ assert outer: joined == 2;
    //@ assert cleaned: total == 921;
    //@ assert skipped: total == 0;
    return total != 921;
}
