// With -rdynamic, any code can find a global by its name, unless it is hidden.
// FLAGS -rdynamic
// RUN => found=~holds hidden=holds
#include <dlfcn.h>

int found = 1;
__attribute__((visibility("hidden"))) int hidden = 1;

int main(void) {
    int *address = dlsym(RTLD_DEFAULT, "found");
    if (address) *address = 2;
    //@ assert found: found == 2;
    //@ assert hidden: hidden == 1;
}
