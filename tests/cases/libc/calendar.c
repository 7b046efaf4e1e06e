// The calendar's functions share one result, and `mktime` mends its argument.
// RUN => overwritten=~holds mended=holds end=holds
#define _GNU_SOURCE
#include <see.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

static void see_date(const struct tm *date) {
    see(date, 9 * sizeof(int));
}

int main(void) {
    time_t epoch = 0, later = 86400 * 365, now = 0;
    struct tm *first = gmtime(&epoch);
    see_date(first);
    see_date(localtime(&later));
    see_date(first);
    //@ assert overwritten: first->tm_year == 71;
    char *text = ctime(&epoch);
    see(text, 26);
    see_date(first);

    struct tm date = {.tm_year = 100, .tm_mon = 1, .tm_mday = 30};
    SEE_VALUE(mktime(&date));
    //@ assert mended: date.tm_mon == 2 && date.tm_mday == 1;
    see_date(&date);
    char buffer[32];
    memset(buffer, '#', sizeof buffer);
    SEE_VALUE(strftime(buffer, 6, "%Y-%m-%d", &date));
    SEE(buffer);
    SEE_VALUE(strftime(buffer, sizeof buffer, "%Y-%m-%d", &date));
    SEE_PLACE(strptime(buffer, "%Y", &date), buffer);
    SEE_PLACE(asctime_r(gmtime_r(&later, &date), buffer), buffer);
    see_date(&date);

    SEE_VALUE(time(&now));
    SEE(now);
    struct timespec moment = {0};
    SEE_VALUE(clock_gettime(-100, &moment));
    SEE(moment);
    SEE_VALUE(clock_gettime(CLOCK_MONOTONIC, &moment));
    SEE(moment);
    struct timeval clock = {0};
    SEE_VALUE(gettimeofday(&clock, NULL));
    SEE(clock);
    //@ assert end: now > later;
    return 0;
}
