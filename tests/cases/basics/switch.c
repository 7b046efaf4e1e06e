// A case label pins the value. The default only rules the labels out.
// RUN 2 => february=holds valid=holds
// RUN 4 => february=holds valid=holds
// RUN 7 => february=holds valid=possible/holds
// RUN 13 => february=holds valid=possible/violated
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int month = atoi(argv[1]), days;
    switch (month) {
    case 2: days = 28; break;
    case 4: case 6: case 9: case 11: days = 30; break;
    default: days = 31;
    }
    //@ assert february: (days == 28) == (month == 2);
    //@ assert valid: 1 <= month <= 12;
    printf("%d\n", days);
    return 0;
}
