// Replay cannot place the pointers that unrecorded code gives, so each copy between them must act as `memmove`.
// The plain build's need not, so the program shows only to replay what it got.
// RUN => brief=holds odd=holds fixed=holds lengthy=holds inlined=holds chained=holds assigned=holds checked=holds
#include <see.h>
#include <string.h>

char *place(int offset);

#ifdef UNRECORDED_UNIT
static char bytes[1024];
char *place(int offset) { return bytes + offset; }
#else
struct block { char bytes[96]; };

static void number(char *bytes) {
    for (int i = 0; i < 300; i++) bytes[i] = i;
}

static inline void copy(char *to, const char *from, size_t length) { memcpy(to, from, length); }

#define TRY(call, length) \
    number(high), call(low, high, length), see(low, length), number(low), call(high, low, length), see(high, length)
#define ASSIGN(to, from, length) (*(struct block *)(to) = *(struct block *)(from))
#define CHECKED(to, from, length) __builtin___memcpy_chk(to, from, length, (size_t)-argc)

int main(int argc, char **argv) {
    char *low = place(0), *high = place(1), *far = place(512);
    TRY(memcpy, 12);
    //@ assert brief: high[8] == 8;
    TRY(memcpy, 7);
    //@ assert odd: high[4] == 4;
    TRY(memcpy, 96);
    //@ assert fixed: high[64] == 64;
    TRY(memcpy, 256);
    //@ assert lengthy: high[64] == 64;
    TRY(copy, 96);
    //@ assert inlined: high[64] == 64;
    number(low), memcpy(high, low, 96), memcpy(far, high, 96), see(far, 96);
    //@ assert chained: far[64] == 64;
    TRY(ASSIGN, 96);
    //@ assert assigned: high[64] == 64;
    argc = 1;
    TRY(CHECKED, 96);
    //@ assert checked: high[64] == 64;
}
#endif
