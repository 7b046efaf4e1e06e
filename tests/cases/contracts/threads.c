// What another thread does to a ghost variable or a condition is unknown here.
// RUN => ghost=~holds condition=~violated own=holds
#include <pthread.h>

//@ ghost int jobs = 0;

static void *work(void *nothing) {
    //@ ghost jobs++;
    //@ worked: \true;
    return nothing;
}

int main(void) {
    pthread_t thread;
    //@ ghost int mine = 1;
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, 0);
    //@ assert ghost: jobs == 1;
    //@ assert condition: \false assuming <worked>;
    //@ assert own: mine == 1;
    return 0;
}
