// A call that is a run does not record a secret from its arguments or from memory, but does record what it reads.
// FLAGS --record-fn=handle --private=load_key
// SAME-TRACE
// RUN <<< 4711 k\n9\n => pin=possible stored=possible request=possible/holds
// RUN <<< 23 longer\n9\n => pin=possible stored=possible request=possible/holds
#include <stdio.h>
#include <string.h>

static struct key { int pin; char word[16]; } key;

static void load_key(void) { scanf("%d %15s", &key.pin, key.word); }

int handle(int pin, const char *word) {
    struct key copy = key;
    int request = 0;
    //@ assert pin: pin == 4711;
    //@ assert stored: key.pin == 4711;
    scanf("%d", &request);
    //@ assert request: request == 9;
    return pin + key.pin + copy.word[0] + strlen(word) + (strcmp(word, "l") < 0) + request;
}

int main(void) {
    load_key();
    printf("%d\n", handle(key.pin, key.word));
    return 0;
}
