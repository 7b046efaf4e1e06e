// The bytes of a pointer that libc is given as data may come back, and be written through.
// RUN => scanned=~holds named=~holds dated=~holds beside_text=holds beside_record=holds
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int main(void) {
    int a = 0, b = 0, c = 0, after_text = 0, after_record = 0;

    // An address with a NUL among its bytes does not get through as a string.
    int *address = &a, *copy = NULL;
    sscanf((char *)&address, "%6c", (char *)&copy);
    if (strlen((char *)&copy) == 6) *copy = 1;
    else a = 1;
    //@ assert scanned: a == 1;

    address = &b, copy = NULL;
    setenv("ADDRESS", (char *)&address, 1);
    char *text = getenv("ADDRESS");
    if (strlen(text) == 6) memcpy(&copy, text, 6), *copy = 1;
    else b = 1;
    //@ assert named: b == 1;

    union { struct timespec times[2]; int *words[4]; } given = {0};
    union { struct stat status; int *words[sizeof(struct stat) / 8]; } found;
    given.words[2] = &c;
    int file = memfd_create("times", 0);
    futimens(file, given.times);
    fstat(file, &found.status);
    *found.words[__builtin_offsetof(struct stat, st_mtim) / 8] = 1;
    //@ assert dated: c == 1;

    struct { char path[8]; int *link; } entry = {"/", &after_text};
    struct { struct timespec pause; int *link; } timer = {{0, 1}, &after_record};
    access(entry.path, F_OK);
    nanosleep(&timer.pause, NULL);
    *found.words[__builtin_offsetof(struct stat, st_mtim) / 8] = 2;
    //@ assert beside_text: after_text == 0;
    //@ assert beside_record: after_record == 0;
}
