// Once the trace withholds what libc computes, replay works it out from the bytes that it knows.
// FLAGS --private=load_key -D_GNU_SOURCE
// RUN <<< stop now,42\n => lengths=holds found=holds found_too=holds missed=holds order=holds copies=holds tokens=holds numerals=holds printed=holds listed=holds scanned=holds cut=holds command=holds line=possible/holds
#include <see.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void load_key(void) {}

static void search(const char *text) {
    size_t length = strlen(text), span = strspn(text, "abc"), gap = strcspn(text, "="), part = strnlen(text, 2);
    //@ assert lengths: length == 9 && span == 3 && gap == 4 && part == 2;
    const char *first = strchr(text, 'b'), *last = strrchr(text, 'b'), *end = strchr(text, 0), *word = strstr(text, "b;");
    const char *any = strpbrk(text, ";="), *back = memrchr(text, 'a', 9), *stop = strchrnul(text, '?');
    //@ assert found: first == text + 1 && last == text + 6 && end == text + 9 && word == last;
    //@ assert found_too: any == text + 4 && back == text + 5 && stop == end;
    const char *none = strchr(text, '?'), *beyond = memchr(text, '=', 4), *absent = strstr(text, "cc");
    //@ assert missed: !none && !beyond && !absent;
    int less = strcmp(text, "abd"), same = strncasecmp(text, "ABC?", 3), more = memcmp(text, "aa", 2);
    //@ assert order: less < 0 && same == 0 && more > 0;
}

static void copy(const char *text) {
    char joined[32], *twin = strndup(text, 4), *end = stpcpy(joined, twin);
    strncat(strcat(joined, "-"), text, 2);
    //@ assert copies: end == joined + 4 && joined[4] == '-' && joined[6] == 'b' && joined[7] == 0;
    free(twin);
}

static void split(char *list, char *first) {
    char *second = strtok(NULL, ", "), *third = strtok(NULL, ", "), pair[] = "k::v", *rest = pair;
    char *name = strsep(&rest, ":"), *empty = strsep(&rest, ":"), *value = strsep(&rest, ":");
    //@ assert tokens: first == list && second == list + 4 && !third && !*empty && value == name + 3 && !rest;
}

static int format(char *text, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    int length = vsprintf(text, pattern, values);
    va_end(values);
    return length;
}

// With `is_seen`, a wrong text contradicts the trace. Without it, the assertions have only the model to go by.
static void convert(int is_seen) {
    char *end, *float_end, text[96], cut[4];
    const char *numeral = " -0x1fz";
    long number = strtol(numeral, &end, 0);
    double real = strtod("2.5e1;", &float_end);
    //@ assert numerals: number == -31 && end == numeral + 6 && real == 25 && *float_end == ';';

    memset(text, 0, sizeof text);
    int length = snprintf(text, sizeof text, "%5d|%-4u|%+.3ld|%04x|%hhd|%.0d|% d|%%|%c|%6.2s|%08.2f|%.0f|%llX|%o", -12, 7u,
                          5L, 255, 200, 0, 3, 'q', "abc", -2.675, 0.5, -1ULL, 8);
    int needed = snprintf(cut, sizeof cut, "%s", "abcdef");
    if (is_seen) SEE(length), SEE(text);
    //@ assert printed: length == 70 && text[2] == '-' && needed == 6 && cut[2] == 'c' && cut[3] == 0;

    length = format(text, "%d %s %.1f %ld %c %u %d", -1, "two", 3.25, 4L, '5', 6u, 7);
    if (is_seen) SEE(text);
    //@ assert listed: length == 18 && text[17] == '7';

    struct { int a, b, used, unset; short c; char letter, word[8], set[8]; double real; } got;
    memset(&got, 0, sizeof got);
    int count = sscanf("12345 0x1f,-7 word;a-c9 1.5 !", "%2d%*d %i,%hd %4s%c%[a-c-]%*c%lf%n %d", &got.a, &got.b, &got.c,
                       got.word, &got.letter, got.set, &got.real, &got.used, &got.unset);
    int at_end = sscanf(" ", "%d", &got.unset);
    if (is_seen) SEE(count), SEE(got);
    //@ assert scanned: count == 7 && at_end == -1 && got.a == 12 && got.b == 31 && got.used == 27 && got.set[2] == 'c';
}

int main(void) {
    char list[] = "a,, b", line[32], *first = strtok(list, ", ");
    load_key();
    split(list, first);
    search("abcd=ab;c");
    copy("abcdef");
    convert(0);
    convert(1);
    if (!fgets(line, sizeof line, stdin) || strncmp(line, "stop", 4) != 0) return 1;
    //@ assert command: line[3] == 'p';
    char *comma = strchr(line, ',');
    if (!comma) return 1;
    *comma = 0;
    //@ assert cut: *comma == 0 && line[0] == 's';
    int amount = atoi(comma + 1);
    //@ assert line: amount == 42;
    return 0;
}
