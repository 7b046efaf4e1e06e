// Unrecorded code may have run before main, but only on the variables that it names.
// RUN => named=~violated unnamed=holds followed=~violated private=holds assembly=~violated
#include <stdio.h>

extern int named;
struct link { int *target; };
void follow(struct link *);

#ifdef UNRECORDED_UNIT
__attribute__((constructor)) static void start(void) { named = 2; }
void follow(struct link *link) { *link->target = 2; }
#else
int named = 1, unnamed = 1;

int main(void) {
    //@ assert named: named == 1;
    //@ assert unnamed: unnamed == 1;
    int cell = 1, private[1] = {1}, slot = 1;
    follow(&(struct link){&cell});
    //@ assert followed: cell == 1;
    //@ assert private: private[0] == 1;
    __asm__("incl %0" : "+m"(slot));
    //@ assert assembly: slot == 1;
    printf("%d %d %d %d\n", named, cell, private[0], slot);
    return 0;
}
#endif
