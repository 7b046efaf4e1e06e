// Clang keeps compound literals, and variables that a jump may pass over, until their function returns.
// RUN => given=holds inside=holds later=holds ended=~violated read=~violated head=holds after_head=~violated
// RUN => last_round=~violated labelled=holds passed=~violated leak=~violated
//@ requires given: \valid(number);
static int take(int *number) { return *number; }

//@ ensures leak: \valid(\result);
static int *leak(int value) {
    int *own = &(int){value};
    return own;
}

int main(int argc, char **argv) {
    int *kept = 0, sum = 0;
    {
        kept = (int[]){argc, 2};
        //@ assert inside: \valid(kept + 1);
        for (int i = 0; i < 3; i++) sum += take(&(int){i});
        if (sum) {
            //@ assert later: \valid(kept);
            sum++;
        }
    }
    //@ assert ended: \valid(kept);
    //@ assert read: kept[1] == 2;
    if ((kept = &(int){argc})) {
        //@ assert head: \valid(kept);
        sum++;
    }
    //@ assert after_head: \valid(kept);
    kept = &sum;
    for (int round = 0;; round++) {
        //@ assert last_round: \valid(kept);
        kept = &(int){round};
        if (round) break;
    }
    if (argc > 5) goto within;
    {
        int passed;
    within:
        kept = &passed;
        //@ assert labelled: \valid(kept);
    }
    //@ assert passed: \valid(kept);
    leak(argc);
}
