// A pointer from before the run may point to `errno`, unless it is to something larger.
// FLAGS --record-fn=fail
// RUN => by_call=~violated by_store=~violated larger=holds/~holds
#include <errno.h>
#include <unistd.h>

void fail(int *status, long *count) {
    int before = *status;
    long counted = *count;
    close(-1);
    //@ assert by_call: *status == before;
    before = *status;
    errno = 1;
    //@ assert by_store: *status == before;
    //@ assert larger: *count == counted;
}

int main(void) {
    long count = 3;
    errno = 0;
    fail(&errno, &count);
}
