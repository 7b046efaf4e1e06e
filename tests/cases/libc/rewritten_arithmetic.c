// The optimiser turns `cos(-x)` into `cos(x)`, so the program's own `cos` need not get what the source passes.
// RUN => agrees=holds
double cos(double);

#ifdef SECOND_UNIT
double cos(double x) { return x; }
#else
int main(int argc, char **argv) {
    double result = cos(-(double)argc);
    int sign = 0;
    if (result < 0) sign--;
    if (result > 0) sign++;
    //@ assert agrees: sign != 0;
    return 0;
}
#endif
