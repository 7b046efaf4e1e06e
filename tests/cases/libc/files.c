// Descriptors, directories and mappings. A call that fails leaves its buffer alone.
// RUN => short_read=holds untouched=holds missing=holds size=holds mapped=holds end=holds
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <see.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
    char folder[] = "folderXXXXXX", buffer[16] = "###############", place[256] = "";
    SEE_PLACE(mkdtemp(folder), folder);
    if (chdir(folder) != 0) return 1;
    SEE_PLACE(getcwd(buffer, 2), buffer);
    SEE_PLACE(getcwd(place, sizeof place), place);

    int file = open("data", O_RDWR | O_CREAT, 0600);
    if (write(file, "content", 7) != 7) return 1;
    ssize_t count = pread(file, buffer, sizeof buffer, 2);
    //@ assert short_read: count == 5 && buffer[5] == '#';
    SEE(buffer);
    SEE_VALUE(read(-1, buffer, sizeof buffer));
    SEE(buffer);

    struct stat status = {.st_size = -1};
    int failed = stat("absent", &status);
    //@ assert untouched: status.st_size == -1;
    //@ assert missing: failed == -1 && errno == ENOENT;
    SEE_VALUE(fstat(file, &status));
    //@ assert size: status.st_size == 7;
    SEE(status);
    struct flock lock = {.l_type = F_WRLCK};
    SEE_VALUE(fcntl(file, F_GETLK, &lock));
    SEE(lock);

    SEE_VALUE(symlink("data", "link"));
    SEE_VALUE(readlink("link", buffer, 3));
    SEE(buffer);
    char *real = realpath("link", NULL);
    see(real, strlen(real));
    free(real);
    DIR *directory = opendir(".");
    for (struct dirent *entry; (entry = readdir(directory));) see(entry->d_name, strlen(entry->d_name) + 1);
    closedir(directory);

    char *zeros = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    zeros[1] = 5;
    //@ assert mapped: zeros[1] == 5 && zeros[8191] == 0;
    SEE_VALUE(madvise(zeros, 4096, MADV_DONTNEED));
    see(zeros, 4);
    char *view = mmap(NULL, 7, PROT_READ, MAP_SHARED, file, 0);
    see(view, 7);
    if (pwrite(file, "C", 1, 0) != 1) return 1;
    see(view, 7);
    SEE_VALUE(munmap(view, 7) + munmap(zeros, 8192));
    //@ assert end: file > 2;
    return 0;
}
