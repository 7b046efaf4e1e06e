// Arrays and strings under an index that is not known.
// RUN 2 abc => table=holds exact=possible/holds literal=holds past=possible/holds stored=holds others=holds
// RUN 2 abc => ends=holds filled=holds grid=holds member=holds pinned=holds names=holds before=possible/holds copy=holds
// RUN 2 abc => pinned_wrong=violated found=holds digit=holds
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const int days[4] = {31, 28, 31, 30};
static const char *const names[4] = {"a", "bb", "cc", "d"};
struct point { char tag; int x; } points[4] = {{1, 10}, {2, 20}, {3, 30}, {4, 40}};

int main(int argc, char **argv) {
    int i = atoi(argv[1]), k = atoi(argv[1]), seen[4] = {0}, grid[4][2] = {{0, 1}, {1, 2}, {2, 3}, {3, 4}};
    if (i < 0 || i > 3) return 1;
    //@ assert table: 28 <= days[i] <= 31;
    //@ assert exact: days[i] == 31;
    //@ assert literal: "wxyz"[i] == 'w' + i;
    //@ assert past: days[i + 1] > 0;
    //@ assert before: days[i - 1] > 0;
    //@ assert grid: grid[i][1] == i + 1;
    //@ assert member: points[i].x == 10 * points[i].tag;
    //@ assert names: names[i][0] == 'a' + i;
    //@ assert pinned: days[k] == 31;
    //@ assert pinned_wrong: days[k + 2] == 31;
    seen[i] = 1;
    //@ assert stored: seen[i] == 1;
    //@ assert others: \forall integer j; 0 <= j < 4 && j != i ==> seen[j] == 0;
    //@ assert found: \exists integer j; 0 <= j < 4 && seen[j];
    char *text = argv[2], copy[16];
    size_t length = strlen(text);
    //@ assert ends: text[length] == 0;
    //@ assert filled: \forall size_t j; j < length ==> text[j] != 0;
    strcpy(copy, text);
    //@ assert copy: \forall integer j; 0 <= j <= length ==> copy[j] == text[j];
    char digit = "0123456789abcdef"[text[0] & 15];
    //@ assert digit: '0' <= digit <= 'f';
    if (k == 2) puts(copy);
    return digit + seen[0] == 1000;
}
