// A custom stream or conversion is handed the pointers that the output was given.
// RUN => stream=~violated conversion=~violated name=~violated
#define _GNU_SOURCE
#include <dlfcn.h>
#include <printf.h>
#include <stdio.h>

static char message[] = "hello";

static ssize_t put(void *cookie, const char *bytes, size_t count) {
    char first = bytes[0];
    message[0] = 'J';
    //@ assert stream: bytes[0] == first;
    return count;
}

static int count_up(FILE *stream, const struct printf_info *info, const void *const *arguments) {
    ++**(int *const *)arguments[0];
    return 0;
}

static int takes_pointer(const struct printf_info *info, size_t count, int *types, int *sizes) {
    types[0] = PA_POINTER;
    return 1;
}

int main(int argc, char **argv) {
    FILE *stream = fopencookie(0, "w", (cookie_io_functions_t){.write = put});
    setbuf(stream, 0);
    fwrite(message, 1, 5, stream);

    int count = 1;
    register_printf_specifier('p', count_up, takes_pointer);
    printf("%p", (void *)&count);
    //@ assert conversion: count == 1;

    char first = argv[0][0];
    Dl_info place;
    dladdr(main, &place);
    *(char *)place.dli_fname = '#';
    //@ assert name: argv[0][0] == first;
}
