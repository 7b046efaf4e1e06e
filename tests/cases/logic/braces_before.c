#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int n = atoi(argv[1]), fee = 0, sum = 0;
    if (n > 2) fee = 10;
    if (n > 3)
        if (n > 7) fee++;
    for (int i = 0; i < n; i++) sum += i;
    do sum--;
    while (sum > 0);
    if (n == 5) puts("five");
    else if (n == 9) return 0;
    printf("%d\n", fee);
    return 0;
}
