// The same as in passed_on_bool.c, where the call may unwind and its result meets another.
// FLAGS -fexceptions
// RUN => lowest=holds
#ifdef SECOND_UNIT
int twice(int number) { return 2 * number; }
void release(int *guard) {}
#else
_Bool twice(int);
void release(int *);

static __attribute__((noinline)) _Bool pass_on(int number) { return twice(number); }

int main(int argc, char **argv) {
    __attribute__((cleanup(release))) int guard = 0;
    int result = argc > 3 || pass_on(argc);
    //@ assert lowest: result == 0;
    return 0;
}
#endif
