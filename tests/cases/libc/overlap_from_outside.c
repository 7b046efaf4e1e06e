// Replay cannot place the pointers that unrecorded code gives, so the trace says if a copy between them overlapped.
// RUN => apart=holds copied=possible assigned=possible

char *place(int offset);

#ifdef UNRECORDED_UNIT
static char bytes[512];
char *place(int offset) { return bytes + offset; }
#else
struct block { char bytes[96]; };

int main(void) {
    char *from = place(0), *near = place(1), *far = place(256);
    from[64] = 'a';
    *(struct block *)far = *(struct block *)from;
    //@ assert apart: far[64] == 'a';
    from[64] = 'b';
    __builtin_memcpy(near, from, 96);
    //@ assert copied: near[64] == 'b';
    from[64] = 'c';
    *(struct block *)near = *(struct block *)from;
    //@ assert assigned: near[64] == 'c';
}
#endif
