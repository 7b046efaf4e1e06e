// `complete` and `disjoint` claim nothing of a call that breaks the `requires`.
// RUN => sign.requires=violated sign.complete=holds sign.disjoint=holds first.complete=holds
// RUN => parity.complete=violated fresh.complete=unknown fresh.disjoint=holds
/*@ requires x != 0 && x != 5;
    behavior positive: assumes x > 0;
    behavior other: assumes x < 0 || x == 5;
    complete behaviors;
    disjoint behaviors; */
int sign(int x) { return x > 0; }

/*@ requires *p >= 0;
    behavior any: assumes *p >= 0;
    complete behaviors; */
int first(int *p) { return p ? *p : 0; }

/*@ requires x >= 0;
    behavior even: assumes x % 2 == 0; requires x < 0;
    complete behaviors; */
int parity(int x) { return x & 1; }

/*@ requires !\dangling(p);
    behavior some: assumes p != \null;
    complete behaviors;
    disjoint behaviors; */
void fresh(int *p) {}

int main(void) {
    sign(0), sign(5), sign(1), first(0), parity(1), fresh(0);
    return 0;
}
