// What is declared `extern const` may be changed by the unrecorded code that defines it.
// RUN => stepped=~holds writable=possible
#ifdef UNRECORDED_UNIT
int count;
void step(int by) { count += by; }
#else
extern const int count;
void step(int by);

int main(void) {
    int before = count;
    step(3);
    int change = count - before;
    //@ assert stepped: change == 3;
    //@ assert writable: \valid((int *)&count);
}
#endif
