// An address that came through a pipe or a relaxed atomic leads to the block that was there at that moment.
// RUN => old_block=~holds new_is_valid=~holds new_block=~holds published=~holds global=~holds
#include <dawdle.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define GET(flag) __atomic_load_n(&(flag), __ATOMIC_RELAXED)
#define SET(flag, value) __atomic_store_n(&(flag), value, __ATOMIC_RELAXED)

struct job { long amount; char text[2000]; };

static int ends[2], started, freed, waiting, written, *published, counter = 1;

static void *finish_job(void *unused) {
    struct job *job;
    while (!GET(started)) DAWDLE();
    read(ends[0], &job, sizeof job);
    long amount = job->amount;
    //@ assert old_block: amount == 1;
    free(job);
    SET(freed, 1);
    return unused;
}

static void *write_published(void *unused) {
    SET(waiting, 1);
    while (!GET(published)) DAWDLE();
    SET(*GET(published), 7);
    SET(written, 1);
    return unused;
}

// Has a thread that is already running write to the place, or to a new block.
static int *publish(int *place) {
    pthread_t thread;
    waiting = written = 0;
    published = NULL;
    pthread_create(&thread, NULL, write_published, NULL);
    while (!GET(waiting)) DAWDLE();
    usleep(1000);
    if (!place) *(place = malloc(sizeof *place)) = 1;
    SET(published, place);
    while (!GET(written)) DAWDLE();
    pthread_join(thread, NULL);
    return place;
}

int main(void) {
    pthread_t thread;
    pipe(ends);
    pthread_create(&thread, NULL, finish_job, NULL);
    struct job *first = malloc(sizeof *first);
    first->amount = 1;
    write(ends[1], &first, sizeof first);
    SET(started, 1);
    while (!GET(freed)) DAWDLE();
    struct job *second = malloc(sizeof *second);
    second->amount = 2;
    pthread_join(thread, NULL);
    //@ assert new_is_valid: \valid(second);
    //@ assert new_block: second->amount == 2;

    int *block = publish(NULL);
    //@ assert published: *block == 7;
    publish(&counter);
    //@ assert global: counter == 7;
    return 0;
}
