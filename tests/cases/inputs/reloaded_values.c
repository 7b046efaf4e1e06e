// A value that was loaded before a call at which replay forgets is known when it is loaded again.
// RUN => first=possible/holds unmapped=possible/holds after_read=~holds/holds user=possible/holds dropped=possible/holds
#include <fcntl.h>
#include <netdb.h>
#include <pwd.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char buffer[4096];

int main(void) {
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST}, *found;
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (getaddrinfo("127.0.0.1", "80", &hints, &found)) return 1;
    int seen = found->ai_addr->sa_family;
    //@ assert first: seen == AF_INET;
    munmap(pages, 8192);
    seen = found->ai_addr->sa_family;
    //@ assert unmapped: seen == AF_INET;

    int ends[2];
    if (pipe(ends) || dup2(ends[0], 20) < 0 || write(ends[1], "x", 1) < 0) return 1;
    memset(buffer, 5, sizeof buffer);
    seen = buffer[4000];
    if (read(20, buffer, sizeof buffer) != 1) return 1;
    seen = buffer[4000];
    //@ assert after_read: seen == 5;

    struct passwd *user = getpwnam("root");
    endpwent();
    seen = user->pw_dir[0];
    //@ assert user: seen == '/';

    pages = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages[0] = 4;
    madvise(pages, 4096, MADV_DONTNEED);
    seen = pages[0];
    //@ assert dropped: seen == 0;
    return 0;
}
