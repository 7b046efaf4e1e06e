// The optimiser does not take what it knows of `exp` to be true of the program's own, so the branch follows the result.
// FLAGS -fno-math-errno
// RUN => negative=~holds counted=~holds
double exp(double);

#ifdef SECOND_UNIT
double exp(double x) { return -3; }
#else
int main(int argc, char **argv) {
    double result = exp(argc);
    int negatives = 0;
    if (result < 0) negatives++;
    //@ assert negative: result < 0;
    //@ assert counted: negatives == 1;
    return 0;
}
#endif
