// An allocator unmaps the ends of a mapping to align a chunk. The rest keeps its contents, and the gap can be mapped again.
// RUN => kept=~holds/holds zero=~holds/holds stored=~holds/holds gap=~holds/holds
#include <sys/mman.h>

enum { PAGE = 4096, RIGHTS = PROT_READ | PROT_WRITE, OWN = MAP_PRIVATE | MAP_ANONYMOUS };

int main(void) {
    char *whole = mmap(0, 8 * PAGE, RIGHTS, OWN, -1, 0), *chunk = whole + 2 * PAGE;
    chunk[1] = 3;
    if (munmap(whole, 2 * PAGE) || munmap(chunk + 4 * PAGE, 2 * PAGE)) return 1;
    chunk[8] = 4;
    //@ assert kept: chunk[1] == 3;
    //@ assert zero: chunk[PAGE] == 0;
    //@ assert stored: chunk[8] == 4;
    char *again = mmap(whole, PAGE, RIGHTS, OWN, -1, 0);
    if (again != whole) return 1;
    whole[5] = 9;
    //@ assert gap: again[5] == 9 && chunk[8] == 4;
}
