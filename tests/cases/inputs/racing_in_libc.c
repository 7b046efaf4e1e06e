// Two threads share the struct of `gmtime` and the position of `strtok`.
// RUN => year=~holds token=~holds untouched=~holds
#include <dawdle.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

#define GET(flag) __atomic_load_n(&(flag), __ATOMIC_RELAXED)
#define SET(flag) __atomic_store_n(&(flag), 1, __ATOMIC_RELAXED)

static int begun, disturbed;
static char mine[] = "a,b,c", theirs[] = "xx,yy,zz";

static void *disturb(void *unused) {
    while (!GET(begun)) DAWDLE();
    gmtime(&(time_t){1000000000});
    strtok(theirs, ",");
    SET(disturbed);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, disturb, NULL);
    struct tm *date = gmtime(&(time_t){0});
    strtok(mine, ",");
    SET(begun);
    while (!GET(disturbed)) DAWDLE();
    int year = date->tm_year;
    char *token = strtok(NULL, ",");
    //@ assert year: year == 101;
    //@ assert token: token[0] == 'y';
    //@ assert untouched: mine[3] == ',';
    return pthread_join(thread, NULL);
}
