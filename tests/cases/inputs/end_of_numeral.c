// A pointer into a local reaches a library by way of strtol.
// RUN => before=possible/holds after=possible/holds
#include <stdlib.h>
#include <string.h>

void look_at(char **place);

#ifdef UNRECORDED_UNIT
void look_at(char **place) { (void)place; }
#else
static char *rest;

static long parse(char *text) { return strtol(text, &rest, 10); }

int main(void) {
    char line[16];
    strcpy(line, "12 rest");
    long number = parse(line);
    look_at(&rest);
    int seen = rest[1];
    //@ assert before: seen == 'r';
    line[3] = 'k';
    seen = rest[1];
    //@ assert after: seen == 'k';
    return number != 12;
}
#endif
