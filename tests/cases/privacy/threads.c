// A thread that a private function starts is private for good. One that other code starts afterwards is not.
// FLAGS --private=start_reader
// SAME-TRACE
// RUN <<< 1234 77 5 6 => secret=possible nested=possible public=possible/holds last=possible/holds
// RUN <<< 8 901234 5 6 => secret=possible nested=possible public=possible/holds last=possible/holds
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

static sem_t go;
static pthread_t reader;

static int read_number(void) {
    int number = 0;
    scanf("%d", &number);
    return number;
}

static void *read_nested(void *unused) {
    int number = read_number();
    //@ assert nested: number == 77;
    printf("%d\n", number);
    return unused;
}

static void *read_secret(void *unused) {
    sem_wait(&go);
    int number = read_number();
    //@ assert secret: number == 1234;
    printf("%d\n", number);
    pthread_t nested;
    pthread_create(&nested, NULL, read_nested, NULL);
    pthread_join(nested, NULL);
    return unused;
}

static void *read_public(void *unused) {
    int number = read_number();
    //@ assert public: number == 5;
    printf("%d\n", number);
    return unused;
}

static void start_reader(void) { pthread_create(&reader, NULL, read_secret, NULL); }

int main(void) {
    sem_init(&go, 0, 0);
    start_reader();
    sem_post(&go);
    pthread_join(reader, NULL);
    pthread_create(&reader, NULL, read_public, NULL);
    pthread_join(reader, NULL);
    int last = read_number();
    //@ assert last: last == 6;
    return 0;
}
