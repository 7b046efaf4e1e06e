// A later thread's addresses would show how much was mapped for a secret.
// FLAGS --private=load_key
// SAME-TRACE
// RUN <<< A => ran=holds
// RUN <<< z => ran=holds
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

void nothing(void);

#ifdef UNRECORDED_UNIT
void nothing(void) {}
#else
void *volatile room;

static void load_key(void) {
    unsigned char key = 0;
    read(0, &key, 1);
    room = malloc(key * 4096);
}

static void *work(void *unused) {
    //@ assert ran: 1;
    return unused;
}

int main(void) {
    pthread_t thread;
    load_key();
    nothing();
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    return 0;
}
#endif
