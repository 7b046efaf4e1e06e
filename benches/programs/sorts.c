// Each run sorts LENGTH numbers that follow from its seed, so few share a path. With -DLAUNCHER this is the unrecorded
// main, which makes the runs from argv[1] up to argv[2]: as processes if there is an argv[3], or else as calls.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int job(int seed);

#ifdef LAUNCHER
int main(int argc, char **argv) {
    for (int seed = atoi(argv[1]); seed < atoi(argv[2]); seed++) {
        if (argc <= 3) job(seed);
        else if (fork() == 0) exit(job(seed) < 0);
        else wait(NULL);
    }
    return 0;
}
#else
int job(int seed) {
    int a[LENGTH];
    srand(seed);
    for (int i = 0; i < LENGTH; i++) {
        int value = rand(), j = i;
        for (; j > 0 && a[j - 1] > value; j--) a[j] = a[j - 1];
        a[j] = value;
    }
    //@ assert spans: \forall integer i; 0 <= i < LENGTH ==> a[0] <= a[i] <= a[LENGTH - 1];
    return a[0];
}
#endif
