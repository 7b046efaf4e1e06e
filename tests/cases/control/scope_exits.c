// Each way out of nested scopes ends the lives of just the variables that it leaves.
// RUN b => inner_gone=holds outer_gone=holds visits=holds outer_alive=unreached
// RUN c => inner_gone=holds outer_gone=holds visits=holds outer_alive=unreached
// RUN g => inner_gone=holds outer_gone=holds visits=holds outer_alive=holds
// RUN r => inner_gone=holds outer_gone=unreached visits=holds outer_alive=unreached
// RUN x => inner_gone=holds outer_gone=holds visits=holds outer_alive=holds
static int *inner_at, *outer_at;

static int laps(char how) {
    int count = 0;
    for (int i = 0; i < 3; i++) {
        int outer = ++count;
        outer_at = &outer;
        {
            int inner = 0;
            inner_at = &inner;
            if (how == 'b') break;
            if (how == 'c') continue;
            if (how == 'g') goto next;
            if (how == 'r') return -1;
        }
    next:
        //@ assert outer_alive: \valid(outer_at) && !\valid(inner_at);
        count += 10;
    }
    //@ assert outer_gone: !\valid(outer_at);
    return count;
}

int main(int argc, char **argv) {
    char how = argv[1][0];
    int count = laps(how);
    //@ assert inner_gone: !\valid(inner_at) && !\valid(outer_at);
    //@ assert visits: count == (how == 'b' ? 1 : how == 'c' ? 3 : how == 'r' ? -1 : 33);
    return 0;
}
