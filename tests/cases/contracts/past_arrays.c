// A pointer to a parameter leads to its value on entry. One to another array of the past must not lead to the present.
// RUN => decayed=holds element=holds moved=holds whole=holds called=holds scalar=holds inside=holds kept=holds
// RUN => changed=~violated length=~holds by_value=~holds member=~holds address=holds unchanged=holds contents=holds
#include <string.h>

struct item {
    char name[4];
    int sizes[2];
};
struct item current = {"ab", {1, 2}};
char title[4] = "xyz";

/*@ predicate starts_with(int *sizes, integer size) = sizes[0] == size;
    predicate is_named(struct item item) = strlen(item.name) == 2;
    predicate ends_with(int sizes[2], integer size) = sizes[1] == size;
*/
int first(const int *sizes) { return sizes[0]; }

/*@ ensures decayed: strcmp(item.name, "ab") == 0;
    ensures element: starts_with(&item.sizes[0], 1);
    ensures moved: *(item.sizes + 1) == 2;
    ensures whole: (&item)->sizes[1] == 2;
    ensures called: first(item.sizes) == 1;
    ensures scalar: starts_with(&count, 4);
    ensures inside: is_named(item);
    ensures changed: strcmp(\old(current.name), current.name) == 0;
    ensures length: strlen(\old(current.name)) == 2;
    ensures by_value: is_named(\old(current));
    ensures member: starts_with(&\old(current).sizes[0], 1);
    ensures address: \result == \old(current.name);
    ensures unchanged: strlen(\old(title)) == 3;
    ensures contents: \old(current.sizes)[1] == 2 && ends_with(\old(current.sizes), 2);
*/
char *clear(struct item item, int count) {
    memset(&item, 0, sizeof item);
    memset(&current, 0, sizeof current);
    count = 0;
    return current.name;
}

//@ ensures kept: strlen(item.name) == 2;
void keep(struct item item) {}

int main(void) {
    keep(current);
    clear(current, 4);
}
