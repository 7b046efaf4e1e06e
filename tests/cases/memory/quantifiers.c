// One pass of a bubble sort puts the largest last, but does not always sort.
// RUN 1 2 3 => largest_last=holds sorted=holds has_two=possible/holds
// RUN 5 9 1 => largest_last=holds sorted=possible/violated has_two=possible/violated
// RUN 1 9 5 => largest_last=holds sorted=possible/holds has_two=possible/violated
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int items[8], count = argc - 1;
    for (int i = 0; i < count; i++) items[i] = atoi(argv[i + 1]);
    for (int i = 0; i + 1 < count; i++) {
        if (items[i] > items[i + 1]) {
            int larger = items[i];
            items[i] = items[i + 1];
            items[i + 1] = larger;
        }
    }
    //@ assert largest_last: \forall integer i; 0 <= i < count ==> items[i] <= items[count - 1];
    //@ assert sorted: \forall integer i; 0 <= i < count - 1 ==> items[i] <= items[i + 1];
    //@ assert has_two: \exists integer i; 0 <= i < count && items[i] == 2;
    printf("%d\n", items[count - 1]);
    return 0;
}
