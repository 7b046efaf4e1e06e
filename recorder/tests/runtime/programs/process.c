#include "play.h"
#include <sys/mman.h>
#include <sys/resource.h>

static void last_words(void) {
    ENTER(2);
    put("atexit");
    LEAVE();
}

__attribute__((destructor(101))) static void destructor(void) {
    if (!getenv("DESTRUCTOR")) return;
    ENTER(3);
    put("destructor");
    LEAVE();
}

/* exit flushes streams after its last handler. */
static ssize_t write_late(void *cookie, const char *bytes, size_t length) {
    ENTER(4);
    put("late");
    LEAVE();
    return length;
}

static void *worker(void *unused) {
    ENTER(1);
    pattern(0, 300000);
    LEAVE();
    return NULL;
}

#define CROWD 1200
static pthread_barrier_t all_there;

static void *member(void *unused) {
    ENTER(1);
    OUTSIDE(pthread_barrier_wait(&all_there));
    put("here");
    LEAVE();
    return NULL;
}

static volatile int spinning;

static void *spinner(void *unused) {
    ENTER(1);
    for (uint64_t i = 0;; i += 100) {
        pattern(i, 100);
        spinning = i > 400000;
    }
}

static void limit(int resource, rlim_t value) {
    CHECK(setrlimit(resource, &(struct rlimit){value, value}) == 0);
}

int main(int argc, char **argv) {
    int free_descriptor = dup(2);
    close(free_descriptor);
    errno = 42;
    ENTER(0);
    CASE("short") put("hello");
    CASE("long") pattern(0, 3000000);
    CASE("echo") {
        CHECK(write(1, "!", 1) == 1);
        byte *cursor = CURSOR;
        for (int next; (next = getchar()) != EOF;) cursor = store(cursor, next);
        CURSOR = cursor;
    }
    CASE("values") {
        static byte large[700000];
        memset(large, 'x', sizeof large);
        __retrocheck_number(300);
        __retrocheck_number(UINT64_MAX);
        __retrocheck_bytes(NULL, 5);
        __retrocheck_number(__retrocheck_length(NULL) + __retrocheck_length("four"));
        __retrocheck_strings((char *[]){"ab", "", NULL}, 1);
        __retrocheck_strings((char *[]){"ab", NULL}, 0);
        __retrocheck_returned(1);
        __retrocheck_bytes(large, sizeof large);
    }
    CHECK(errno == 42);
    CASE("label") OUTSIDE(__retrocheck_label("from inside"));
    CASE("exit") {
        atexit(last_words);
        setenv("DESTRUCTOR", "1", 1);
        OUTSIDE(exit(0));
    }
    CASE("late") fputs("x", fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_late}));
    CASE("daemon") {
        CHECK(open("/dev/null", O_RDONLY) == free_descriptor);
        CHECK(chdir("/") == 0);
        closefrom(0);
        pattern(0, 600000);
        CHECK(open("/dev/null", O_RDONLY) == 0);
    }
    CASE("crash") {
        pattern(0, atoi(argv[2]));
        commit();
        put("uncommitted");
        raise(SIGKILL);
    }
    CASE("endless") {
        /* The count of committed bytes goes where the test can read it after the kill. */
        volatile uint64_t *committed = mmap(NULL, 8, PROT_WRITE, MAP_SHARED, open("progress", O_RDWR), 0);
        CHECK(write(1, "!", 1) == 1);
        for (uint64_t i = 0;; *committed = i += 1000) {
            pattern(i, 1000);
            commit();
        }
    }
    CASE("no-files") {
        limit(RLIMIT_FSIZE, 0);
        limit(RLIMIT_NOFILE, 0);
        put("kept");
        run_thread(worker);
    }
    CASE("threads") {
        pthread_t threads[8];
        for (int i = 0; i < 8; i++) pthread_create(&threads[i], NULL, worker, NULL);
        for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
    }
    CASE("crowd") {
        /* More threads at once than the first part of the arena has buffers for. */
        static pthread_t threads[CROWD];
        pthread_attr_t small;
        pthread_attr_init(&small);
        pthread_attr_setstacksize(&small, 1 << 16);
        pthread_barrier_init(&all_there, NULL, CROWD);
        for (int i = 0; i < CROWD; i++) CHECK(pthread_create(&threads[i], &small, member, NULL) == 0);
        for (int i = 0; i < CROWD; i++) pthread_join(threads[i], NULL);
    }
    CASE("abandoned-thread") {
        pthread_t thread;
        pthread_create(&thread, NULL, spinner, NULL);
        while (!spinning) sched_yield();
    }
    LEAVE();
    return 0;
}
