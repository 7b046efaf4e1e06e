// A comparison that differs at once reads no further, and so the recorder must not.
// RUN => differs=holds
#include <string.h>
#include <sys/mman.h>

char *last_bytes(void);

#ifdef UNRECORDED_UNIT
char *last_bytes(void) {
    char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 4096, 4096, PROT_NONE);
    return memcpy(pages + 4092, "abcd", 4);
}
#else
int main(void) {
    int order = strncmp(last_bytes(), "keyword", 7);
    //@ assert differs: order != 0;
    return order == 0;
}
#endif
