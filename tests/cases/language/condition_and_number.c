// C and Frama-C disagree on whether a true condition equals 4, and on nothing else here.
// RUN => one=holds zero=violated unmet=violated four=unknown unequal=unknown cast=violated equivalent=holds macro=violated
#define IS_WIDE (sizeof(long) > 4)

int main(void) {
    int zero = 0, one = 1, four = 4;
    //@ assert one: one == (four > 0);
    //@ assert zero: zero == (four > 0);
    //@ assert unmet: four == (four < 0);
    //@ assert four: 4 == (one > 0);
    //@ assert unequal: \true != four;
    //@ assert cast: four == (int)(one > 0);
    //@ assert equivalent: four <==> one > 0;
    //@ assert macro: four == IS_WIDE;
}
