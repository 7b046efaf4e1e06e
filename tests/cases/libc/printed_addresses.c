// An address that is put out in any form may be read back and written through.
// RUN => number=~violated computed_format=~violated listed=~violated numbered=~violated text=~violated
// RUN => offset=~violated string=holds listed_string=holds neighbour=holds
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char line[200];

static void compose(const char *format, ...) {
    va_list list;
    va_start(list, format);
    vsnprintf(line, sizeof line, format, list);
    va_end(list);
}

static void write_back(void) { *(int *)strtoul(line, NULL, 16) = 1; }

int main(void) {
    int a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, hidden = 0;
    char name[] = "name", other[] = "other", format[] = "%lx";
    struct { char label[8]; int *link; } record = {"label", &hidden};
    snprintf(line, sizeof line, "%lx %s %s", (unsigned long)&a, name, record.label);
    write_back();
    //@ assert number: a == 0;
    snprintf(line, sizeof line, format, (unsigned long)&b);
    write_back();
    //@ assert computed_format: b == 0;
    compose("%.0s%.0s%.0s%.0s%.0s%.0s%p %g", other, other, other, other, other, other, (void *)&c, 1.5);
    write_back();
    //@ assert listed: c == 0;
    compose("%2$p %1$d", 1, (void *)&d);
    write_back();
    //@ assert numbered: d == 0;

    // The bytes of a pointer as a string. One that has a NUL among them is passed on as it is.
    int *address = &e, *copy = NULL;
    if (snprintf(line, sizeof line, "%.6s", (char *)&address) == 6) memcpy(&copy, line, 6);
    else copy = address;
    *copy = 1;
    //@ assert text: e == 0;
    int file = memfd_create("offsets", 0);
    lseek(file, (off_t)&f, SEEK_SET);
    *(int *)lseek(file, 0, SEEK_CUR) = 1;
    //@ assert offset: f == 0;

    //@ assert string: name[0] == 'n';
    //@ assert listed_string: other[0] == 'o';
    //@ assert neighbour: hidden == 0;
}
