// A load is logged if any of its bytes is new: one in the middle, or one past the end of a cache line.
// RUN => middle=possible/holds across=possible/holds
#include <stdint.h>

#ifdef UNRECORDED_UNIT
void fill(unsigned char *bytes) {
    for (int at = 0; at < 128; at++) bytes[at] = at;
}
#else
void fill(unsigned char *);
typedef uint32_t __attribute__((aligned(1), may_alias)) unaligned;

int main(void) {
    _Alignas(64) unsigned char bytes[128];
    fill(bytes);
    int ends = bytes[8] + bytes[11] + bytes[62] + bytes[1];
    uint32_t middle = *(unaligned *)(bytes + 8), across = *(unaligned *)(bytes + 62);
    //@ assert middle: middle == 0x0b0a0908;
    //@ assert across: across == 0x41403f3e;
    return ends + middle + across == 0;
}
#endif
