/* Recorded code that runs before any constructor, even libc's. */
#include "play.h"

static void early(void) {
    ENTER(1);
    LEAVE();
}

__attribute__((used, section(".preinit_array"))) static void (*const entry)(void) = early;

int main(void) {
    return 0;
}
