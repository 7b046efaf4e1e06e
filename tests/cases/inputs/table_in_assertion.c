// An assertion that is the first to use the tables of <ctype.h> changes nothing for the others.
// RUN => digit=holds joined=possible/holds
#include <ctype.h>
#include <dawdle.h>
#include <pthread.h>
#include <stdlib.h>

int is_digit(int character) { return isdigit(character) != 0; }

static int *result, ready;

static void *work(void *unused) {
    while (!__atomic_load_n(&ready, __ATOMIC_ACQUIRE)) DAWDLE();
    *result = 7;
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    //@ assert digit: is_digit('1') == 1;
    int status = is_digit(argc);
    result = malloc(sizeof *result);
    __atomic_store_n(&ready, 1, __ATOMIC_RELEASE);
    pthread_join(thread, NULL);
    //@ assert joined: *result == 7;
    return status;
}
