#include "play.h"

__attribute__((constructor)) static void load(void) {
    ENTER(1);
    put("load");
    LEAVE();
}

__attribute__((destructor)) static void unload(void) {
    ENTER(2);
    put("unload");
    LEAVE();
}
