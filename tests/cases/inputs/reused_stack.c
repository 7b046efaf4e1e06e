// A thread that has called `pthread_exit` leaves its stack to the next, where a library keeps an array.
// RUN => lent=~holds
#include <pthread.h>

void with_array(void (*visit)(int *));

#ifdef UNRECORDED_UNIT
void with_array(void (*visit)(int *)) {
    int array[600];
    for (int i = 0; i < 600; i++) array[i] = 9;
    visit(array);
}
#else
int *exposed;

static void check(int *array) {
    //@ assert lent: \forall integer i; 0 <= i < 600 ==> array[i] == 9;
}

static void *leave_early(void *unused) {
    int array[300];
    for (int i = 0; i < 300; i++) array[i] = 1;
    exposed = array;
    exposed = 0;
    pthread_exit(unused);
}

static void *call_library(void *unused) {
    with_array(check);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, leave_early, 0);
    pthread_join(thread, 0);
    pthread_create(&thread, 0, call_library, 0);
    return pthread_join(thread, 0);
}
#endif
