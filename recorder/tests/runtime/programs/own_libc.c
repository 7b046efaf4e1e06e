/* The runtime must call none of these, since a program may record its own. */
#include "play.h"

#define FORBID(name) __asm__(".text\n.globl " #name "\n" #name ": ud2")
FORBID(memcpy); FORBID(memmove); FORBID(memset); FORBID(memcmp); FORBID(strlen); FORBID(malloc); FORBID(calloc);
FORBID(write); FORBID(open); FORBID(mmap); FORBID(getenv); FORBID(clock_gettime); FORBID(ZSTD_compressCCtx);

int main(void) {
    ENTER(0);
    pattern(0, 600000);
    LEAVE();
    return 0;
}
