// Copies, comparisons and searches leave exactly the bytes that glibc does.
// RUN hello l => padded=holds joined=holds found=holds end=holds
// RUN a,b,,c , => padded=holds joined=violated found=holds end=holds
// RUN '' x => padded=holds joined=violated found=violated end=holds
// RUN abcdefghijkl ABC => padded=violated joined=violated found=violated end=holds
#define _GNU_SOURCE
#include <see.h>
#include <stdlib.h>
#include <string.h>

static char buffer[40];

static char *fresh(void) {
    return memset(buffer, '#', sizeof buffer - 1);
}

static void copy(const char *text) {
    SEE_PLACE(strcpy(fresh(), text), buffer);
    SEE_PLACE(stpcpy(fresh(), text), buffer);
    SEE_PLACE(stpncpy(fresh(), text, 3), buffer);
    SEE_PLACE(mempcpy(fresh(), text, strlen(text)), buffer);
    SEE_PLACE(memccpy(fresh(), text, 'c', strlen(text)), buffer);
    SEE_PLACE(strncpy(fresh(), text, 8), buffer);
    //@ assert padded: buffer[7] == 0 && buffer[8] == '#';
    SEE_PLACE(strncat(strcpy(fresh(), "ab"), text, 4), buffer);
    SEE_PLACE(strcat(strcpy(fresh(), "ab"), text), buffer);
    //@ assert joined: buffer[2] == 'h' && buffer[7] == 0;
    SEE_PLACE(memmove(buffer + 1, buffer, 6), buffer);
    explicit_bzero(buffer + 2, 3);
    SEE(buffer);
    char *whole = strdup(text), *start = strndup(text, 2);
    see(whole, strlen(text) + 1);
    see(start, strnlen(text, 2) + 1);
    free(whole);
    free(start);
}

static void search(const char *text, const char *other) {
    strcpy(fresh(), text);
    char *first = strchr(buffer, other[0]);
    //@ assert found: first != 0 && *first == other[0];
    SEE_PLACE(first, buffer);
    SEE_PLACE(strchr(buffer, 0), buffer);
    SEE_PLACE(strchr(buffer, other[0] + 256), buffer);
    SEE_PLACE(strrchr(buffer, other[0]), buffer);
    SEE_PLACE(strchrnul(buffer, other[0]), buffer);
    SEE_PLACE(memchr(buffer, other[0], 4), buffer);
    SEE_PLACE(memrchr(buffer, other[0], 4), buffer);
    SEE_PLACE(strpbrk(buffer, other), buffer);
    SEE_PLACE(strstr(buffer, other), buffer);
    SEE_PLACE(strstr(buffer, text + strlen(text)), buffer);
    SEE_PLACE(strcasestr(buffer, other), buffer);
    SEE_VALUE(strspn(buffer, "abhe"));
    SEE_VALUE(strcspn(buffer, other));
}

static void split(const char *text, const char *separators) {
    char *rest;
    for (char *token = strtok(strcpy(fresh(), text), separators); token; token = strtok(NULL, separators))
        SEE_PLACE(token, buffer);
    for (char *token = strtok_r(strcpy(fresh(), text), separators, &rest); token; token = strtok_r(NULL, separators, &rest)) {
        SEE_PLACE(token, buffer);
        SEE_PLACE(rest, buffer);
    }
    for (rest = strcpy(fresh(), text); rest;) SEE_PLACE(strsep(&rest, separators), buffer);
}

int main(int argc, char **argv) {
    const char *text = argv[1], *other = argv[2];
    SEE_VALUE(strcmp(text, other) < 0);
    SEE_VALUE(strcmp(text, "hello") == 0);
    SEE_VALUE(strncmp(text, "help", 3) == 0);
    SEE_VALUE(strncasecmp(text, other, 3) == 0);
    SEE_VALUE(strcasecmp(text, "HELLO") > 0);
    SEE_VALUE(memcmp(text, "\xe9", 1) < 0);
    copy(text);
    search(text, other);
    split(text, other);
    see(other, strlen(other));
    //@ assert end: argc == 3;
    return 0;
}
