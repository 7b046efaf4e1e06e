// What cannot be evaluated is unknown, and stops nothing else. Unicode symbols and leading `@` read.
// RUN => unbounded=unknown axiomatic=unknown defined=holds symbols=holds lines=holds still=violated
/*@ axiomatic Sizes {
  @   logic integer abstract(integer n);
  @   logic integer doubled(integer n) = 2 * n;
  @   axiom positive: \forall integer n; abstract(n) > 0;
  @ }
  @ lemma trivial: \true;
  @*/

/*@ terminates \true;
  @ ensures still: \result == 1;
  @*/
int main(void) {
    int a[] = {1, 2};
    //@ assert unbounded: \forall integer n; n * n >= 0;
    //@ assert axiomatic: abstract(1) > 0;
    //@ assert defined: doubled(a[1]) == 4;
    //@ assert symbols: ∀ ℤ i; 0 ≤ i ∧ i < 2 ⇒ a[i] ≢ 0;
    //@ assert lines: a[0] == 1
    //@     && a[1] == 2;
    return 0;
}
