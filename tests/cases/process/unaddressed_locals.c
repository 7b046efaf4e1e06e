// No fork can tell the address of a local whose address the program never takes, so unseen code cannot change it.
// RUN => port=holds,holds
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *idle(void *unused) { return unused; }

int main(void) {
    int ports[2] = {80, 443};
    pthread_t thread;
    pthread_create(&thread, 0, idle, 0);
    pthread_join(thread, 0);
    if (fork()) wait(0);
    //@ assert port: ports[1] == 443;
    return ports[0] != 80;
}
