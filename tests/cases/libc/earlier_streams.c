// Before the run, unrecorded code may have made a stream that writes to the program's memory.
// FLAGS --record-fn=serve
// RUN => stream=~violated
#include <stdio.h>

FILE *open_text(char *text);

#ifdef UNRECORDED_UNIT
FILE *open_text(char *text) { return fmemopen(text, 8, "w"); }
#else
static char text[8];

void serve(FILE *stream) {
    char first = text[0];
    fputc('a', stream);
    fflush(stream);
    //@ assert stream: text[0] == first;
}

int main(void) { serve(open_text(text)); }
#endif
