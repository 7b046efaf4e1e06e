// A later load of `errno` says nothing of what it was before a call of libc.
// FLAGS --record-fn=parse
// RUN => before=~holds
#include <errno.h>
#include <stdlib.h>

struct parser { int *error; };

int parse(struct parser *parser) {
    //@ assert before: *parser->error == 0;
    strtol("99999999999999999999999", NULL, 10);
    return *parser->error;
}

int main(void) {
    errno = 0;
    return parse(&(struct parser){&errno}) != ERANGE;
}
