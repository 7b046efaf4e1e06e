// What a call may write is not thereby initialised, and what it must write is.
// RUN => parsed=~holds skipped=~violated kept=holds assigned=holds broken_down=holds count=~violated passed=holds
// RUN => end=holds open_base=~holds room=~violated half=~holds
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

int main(void) {
    struct tm day, now;
    day.tm_sec = 0;
    strptime("2024", "%Y", &day);
    //@ assert parsed: \initialized(&day.tm_year);
    //@ assert skipped: \initialized(&day.tm_hour);
    //@ assert kept: \initialized(&day.tm_sec);
    day.tm_hour = 1;
    //@ assert assigned: \initialized(&day.tm_hour);
    gmtime_r(&(time_t){0}, &now);
    //@ assert broken_down: \initialized(&now.tm_isdst) && \initialized(&now.tm_gmtoff);
    int a, b, used, middle;
    sscanf("1;", "%d,%n", &a, &used);
    //@ assert count: \initialized(&used);
    sscanf("1,2", "%d,%n%d", &a, &middle, &b);
    //@ assert passed: \initialized(&middle);

    char text[] = "12", none[] = "", *end = none;
    strtol(text, &end, 37);
    //@ assert end: end == &none[0];
    strtol(text, &end, (rand() & 1) - 2);
    //@ assert open_base: end == &none[0];
    int ends[2];
    socklen_t room = 0;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    getpeername(ends[0], NULL, &room);
    //@ assert room: room == 0;
    // Through a pointer, replay does not learn how much was read.
    _Alignas(8) char line[8];
    ssize_t (*reader)(int, void *, size_t) = read;
    write(ends[1], "four", 4);
    reader(ends[0], line, sizeof line);
    long word = *(long *)line;
    //@ assert half: \initialized(&line[3]) && !\initialized(&line[7]);
}
