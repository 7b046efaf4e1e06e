// Positions, slots, lengths, sizes and signs that a private function finds in a secret stay out of the trace.
// FLAGS --private=load_key
// SAME-TRACE
// RUN <<< 5e:c2e7 12\n => key=possible length=possible short=holds kept=holds after=holds
// RUN <<< f0a1,b:99d3 4567x\n => key=possible length=possible short=holds kept=holds after=holds
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

long measure(const char *text);

#ifdef SECOND_UNIT
static const char *names[16] = {"zero", "one", "two", "three"};
static volatile long sink;

// This unit is where most of the work is, and nothing in it is private by name.
long measure(const char *text) {
    char copy[64], words[64], *end, *place;
    size_t length = strlen(text);
    //@ assert length: length == 11;
    long sum = strcspn(text, ":") + strspn(text, "0123456789") + strnlen(text, 40);
    sum += (char *)memchr(text, ':', 32) - text;
    sum += strstr(text, " ") - text + (strrchr(text, ':') - text) + (strpbrk(text, ",:") - text);
    sum += (strchr(text, 'e') != NULL) + (strcmp(text, "a") < 0) + (memcmp(text, "5e", 2) == 0);
    sum += strtol(strchr(text, ' '), &end, 10) + (end - text);
    sum += snprintf(copy, sizeof copy, "%ld", sum * text[0] * text[0]);
    sum += stpcpy(copy, text) - copy;
    strcat(copy, text);
    strncpy(words, text, sizeof words);
    sum += strtok(words, ":") - words;
    sum += strtok(NULL, " ") - words;
    strcpy(words, text);
    sum += strtok_r(words, ":", &place) - place;
    sum += strsep(&place, " ") - words;

    int slot = text[0] & 15;
    sum += (names[slot] != NULL) + (names[text[1] & 3][0]);
    // A branch on an index is followed though the index is withheld.
    if (slot < 16) sum++;

    char room[length + 1], *block = malloc(length), *twin = strdup(text);
    memcpy(room, text, length);
    memset(block, 1, length);
    block = realloc(block, length * 2);
    sink = (uintptr_t)(text + length) & 63;
    sum += sink + room[0] + block[0] + twin[0];
    free(block);
    free(twin);
    errno = text[0];
    fflush(stdout);
    return sum;
}
#else
static const char digits[] = "0123456789abcdef";

static long load_key(void) {
    struct { char text[32]; int uses; } line = {"", 3};
    if (!fgets(line.text, sizeof line.text, stdin)) return 0;
    int key = (strchr(digits, line.text[0]) - digits) << 4 | (strchr(digits, line.text[1]) - digits);
    //@ assert key: key == 0x5e;
    //@ assert kept: line.uses == 3;
    size_t length = strnlen(line.text, 20);
    //@ assert short: length <= 20;
    return key + length + measure(line.text);
}

int main(void) {
    int steps = 1;
    printf("%ld\n", load_key() & 0);
    steps++;
    //@ assert after: steps == 2;
    return 0;
}
#endif
