// A descriptor may have got `O_DIRECT` out of replay's sight, and a buffer may be aligned for it by chance.
// RUN => filled=possible cleared=holds odd=holds
#include <string.h>
#include <unistd.h>

int main(void) {
    char filled[1024], cleared[1024] = "", odd[1000];
    int pipes[2], high = 20;
    memset(filled, '#', sizeof filled);
    memset(odd, '#', sizeof odd);
    pipe(pipes);
    dup2(pipes[0], high);
    write(pipes[1], "a", 1), read(high, filled, sizeof filled);
    //@ assert filled: filled[100] == '#';
    write(pipes[1], "a", 1), read(high, cleared, sizeof cleared);
    //@ assert cleared: cleared[100] == 0;
    write(pipes[1], "a", 1), read(high, odd, sizeof odd);
    //@ assert odd: odd[100] == '#';
}
