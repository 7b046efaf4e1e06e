// The heap, sorting and the environment.
// RUN 3 => grown=holds refused=holds sorted=holds end=holds
// Only an optimised build has the body of `bsearch`, which shows that the key stays as it is.
// FLAGS -O2 -fno-builtin
#define _GNU_SOURCE
#include <malloc.h>
#include <see.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int by_value(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

static void see_variable(void) {
    const char *value = getenv("COLOUR");
    if (value) see(value, strlen(value) + 1);
}

int main(int argc, char **argv) {
    int *numbers = calloc(4, sizeof *numbers);
    numbers[0] = 9, numbers[1] = atoi(argv[1]);
    numbers = reallocarray(numbers, 1000, sizeof *numbers);
    //@ assert grown: numbers[0] == 9 && numbers[3] == 0;
    void *too_much = realloc(numbers, SIZE_MAX / argc);
    //@ assert refused: too_much == 0 && errno == ENOMEM && numbers[0] == 9;
    qsort(numbers, 4, sizeof *numbers, by_value);
    //@ assert sorted: numbers[2] == 3 && numbers[3] == 9;
    see(numbers, 4 * sizeof *numbers);
    int key = 9, *found = bsearch(&key, numbers, 4, sizeof key, by_value);
    SEE_VALUE(found - numbers);
    free(numbers);

    void *aligned = NULL;
    SEE_VALUE(posix_memalign(&aligned, 3, 8) + (aligned == NULL));
    SEE_VALUE(posix_memalign(&aligned, 64, 8));
    SEE_VALUE((uintptr_t)aligned % 64);
    memset(aligned, 1, malloc_usable_size(aligned));
    free(aligned);

    static char setting[] = "COLOUR=red";
    see_variable();
    setenv("COLOUR", argv[1], 1);
    see_variable();
    putenv(setting);
    see_variable();
    setting[7] = 'b';
    see_variable();
    unsetenv("COLOUR");
    see_variable();
    unsigned seed = 1;
    SEE_VALUE(rand_r(&seed));
    SEE(seed);
    //@ assert end: key == 9;
    return 0;
}
