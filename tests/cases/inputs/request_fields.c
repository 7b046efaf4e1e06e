// A call keeps what it has read through unrelated writes, allocations and locks, and a later read answers an assertion.
// FLAGS --record-fn=serve
// RUN => early=possible/holds kept=possible/holds changed=holds unread=possible
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct request { int amount, status, unread; };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int serve(struct request *request, long *served) {
    //@ assert early: request->amount == 120;
    //@ assert unread: request->unread == 9;
    int fee = request->amount / 10;
    pthread_mutex_lock(&lock);
    ++*served;
    pthread_mutex_unlock(&lock);
    free(malloc(32));
    //@ assert kept: request->amount == 120;
    request->status = 200;
    //@ assert changed: request->status == 200;
    return fee;
}

int main(void) {
    struct request request = {120, 0, 9};
    long served = 0;
    printf("%d\n", serve(&request, &served));
    return 0;
}
