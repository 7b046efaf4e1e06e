// What `\valid` makes of the protection of pages, and of `const`.
// RUN => fresh=holds sealed=holds straddles=holds opened=holds was_sealed=holds none=holds variable=holds
// RUN => constant=holds aliased=holds parameter=holds pointer=holds lent=~violated hole=~violated stray=~violated
// RUN => literal=~violated copied=~violated returned=~violated building=~holds built=~violated
#include <stdint.h>
#include <sys/mman.h>

#ifdef UNRECORDED_UNIT
void seal(void *page) { mprotect(page, 4096, PROT_READ); }
#else
void seal(void *page);

enum { PAGE = 4096 };
typedef const short fixed;
static _Alignas(PAGE) char table[2 * PAGE], other[3 * PAGE];

static char *map(int pages, int protection) {
    return mmap(0, pages * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

//@ ensures was_sealed: !\old(\valid(page)) && \valid(page);
static void open_up(char *page) { mprotect(page, PAGE, PROT_READ | PROT_WRITE); }

static int constants(const int given) {
    const int limit = given + 1;
    fixed steps[2] = {1, given};
    const short *step = steps;
    //@ assert constant: !\valid(&limit) && \valid_read(&limit);
    //@ assert aliased: !\valid(step + 1) && \valid_read(step + 1);
    //@ assert parameter: !\valid(&given);
    //@ assert pointer: \valid(&step);
    const int *nameless = &(const int){given};
    //@ assert literal: \valid(nameless);
    return limit + *step + *nameless;
}

struct wide { long words[9]; };

static struct wide build(void) {
    struct wide made = {{1}};
    long *word = made.words;
    //@ assert building: \valid(word);
    return made;
}

static struct wide pass_on(const struct wide given) {
    const struct wide made = given;
    const long *from = given.words, *to = made.words;
    //@ assert copied: \valid(from);
    //@ assert returned: \valid(to);
    return made;
}

int main(int argc, char **argv) {
    constants(argc);
    const struct wide whole = build();
    //@ assert built: \valid(&whole);
    pass_on(whole);
    char *pages = map(3, PROT_READ | PROT_WRITE), *reserved = map(1, PROT_NONE);
    //@ assert fresh: \valid(pages + (0 .. 3 * PAGE - 1));
    mprotect(pages + PAGE, 1, PROT_READ);
    //@ assert sealed: !\valid(pages + 2 * PAGE - 1) && \valid_read(pages + PAGE) && \valid(pages + 2 * PAGE);
    //@ assert straddles: !\valid(pages + (PAGE - 1 .. PAGE)) && \valid(pages + PAGE - 1);
    open_up(pages + PAGE);
    //@ assert opened: \valid(pages + (0 .. 3 * PAGE - 1));
    //@ assert none: !\valid_read(reserved);
    mprotect(table, PAGE, PROT_READ);
    //@ assert variable: !\valid(&table[0]) && \valid(&table[PAGE]);

    char *lent = map(1, PROT_READ | PROT_WRITE);
    seal(lent);
    //@ assert lent: \valid(lent);
    munmap(pages + PAGE, PAGE);
    //@ assert hole: \valid_read(pages + PAGE);
    mprotect((void *)((uintptr_t)&other[PAGE + 5] / PAGE * PAGE), PAGE, PROT_READ);
    //@ assert stray: \valid(&other[PAGE]);
}
#endif
