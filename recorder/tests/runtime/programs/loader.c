/* Loads and unloads each library that is named. It has no unit of its own. */
#include <dlfcn.h>

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        if (!library || dlclose(library)) return 1;
    }
    return 0;
}
