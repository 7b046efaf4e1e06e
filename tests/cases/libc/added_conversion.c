// Code that adds a conversion to `printf` runs inside each call that uses it.
// RUN => counted=~violated through=~violated
#include <printf.h>
#include <stdio.h>

#ifdef UNRECORDED_UNIT
extern int count;

static int print(FILE *stream, const struct printf_info *info, const void *const *arguments) {
    ++**(int *const *)arguments[0];
    return count++;
}

static int describe(const struct printf_info *info, size_t room, int *types, int *sizes) {
    types[0] = PA_POINTER;
    return 1;
}

__attribute__((constructor)) static void add(void) { register_printf_specifier('p', print, describe); }
#else
int count;

int main(void) {
    char text[8];
    int uses = count = 0;
    snprintf(text, sizeof text, "%p", (void *)&uses);
    //@ assert counted: count == 0;
    //@ assert through: uses == 0;
}
#endif
