// Past a budget the verdict is unknown, but concrete visits use none of it up.
// RUN 1 => many_visits=holds huge_number=unknown huge_range=unknown early_exit=violated spared=holds
#include <stdio.h>

int main(int argc, char **argv) {
    long sum = 0;
    for (int i = 0; i < 200000; i++) {
        //@ assert many_visits: sum == i * (i - 1) / 2;
        sum += i;
    }
    //@ assert huge_number: 1 << sum > 0;
    //@ assert huge_range: \forall integer i; 0 <= i < sum ==> (i << 60000) * (i << 5000) >= 0;
    //@ assert early_exit: \forall integer i; 0 <= i < sum ==> i != 1000;
    //@ assert spared: sum > 0 || 1 << sum > 0;
    printf("%ld\n", sum);
    return 0;
}
