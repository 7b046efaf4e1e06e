// Takes two decisions in each of ROUNDS rounds of one loop, on values that are all known.
int main(void) {
    long odd = 0;
    for (long i = 0; i < ROUNDS; i++) {
        if (i % 2) odd++;
    }
}
