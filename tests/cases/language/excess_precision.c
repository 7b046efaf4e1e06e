// Without SSE2, a `double` has more bits until it is stored.
// FLAGS -mno-sse2
// RUN => absorbed=~violated
double large = 1e16, one = 1;

int main(void) {
    int rest = large + one - large;
    //@ assert absorbed: rest == 0;
    return rest;
}
