// A function that an annotation calls gets the sign of a zero, which a real number does not have.
// RUN => negative=holds positive=holds widened=~holds earlier=~holds computed=holds
static int has_sign(double x) {
    union { double real; long bits; } it = {x};
    return it.bits < 0;
}

//@ ensures earlier: has_sign(x);
static void take(double x) {}

int main(void) {
    double minus = -0.0, plus = 0;
    float narrow = -0.0f;
    take(minus);
    //@ assert negative: has_sign(minus);
    //@ assert positive: !has_sign(plus);
    //@ assert widened: has_sign(narrow);
    //@ assert computed: !has_sign(plus + plus);
}
