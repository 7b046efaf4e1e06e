// Reads and writes at indices that the path leaves open, in small and large objects.
// RUN 2 700 => other_field=holds one_changed=holds read_back=holds same_twice=holds blurred=possible/violated beyond=holds copied=holds slot=holds through=holds
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct item { int price, stock, sold; };
static struct item items[4] = {{10, 1}, {20, 2}, {30, 3}, {40, 4}};
static struct { short counts[1024]; int total; } large = {.total = 9};

int main(int argc, char **argv) {
    int i = atoi(argv[1]) & 3, j = atoi(argv[2]) & 1023;
    items[i].sold = 1;
    //@ assert other_field: items[1].price == 20 && items[3].stock == 4;
    //@ assert one_changed: items[0].sold + items[1].sold + items[2].sold + items[3].sold == 1;
    struct item copy = items[i];
    //@ assert copied: copy.price == 10 * copy.stock && copy.sold == 1;

    large.counts[j] = 5;
    //@ assert read_back: large.counts[j] == 5;
    //@ assert blurred: large.counts[700] == 0;
    //@ assert beyond: large.total == 9;
    if (large.counts[j ^ 1] > 3) return 1;
    //@ assert same_twice: large.counts[j ^ 1] <= 3;

    int x = 0, y = 0, *targets[] = {&x, &y, &x, &y};
    *targets[i] = 6;
    //@ assert slot: i == 2;
    //@ assert through: x == 6 && y == 0;
    printf("%d %d %d\n", copy.price, x, y);
    return 0;
}
