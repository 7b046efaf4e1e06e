// `const` on a member, or behind a typedef, is not taken for writable.
// RUN => global=~violated local=~violated nested=~violated named=~violated plain=holds pointing=holds
struct entry { const int key; int value; };
struct label { const char *text; };
typedef const int fixed;

static struct entry global = {1, 2};
static struct label label;

int main(int argc, char **argv) {
    struct entry local = {1, 2};
    struct { int count; struct entry entries[2]; } nested = {0};
    const int *keys[] = {&global.key, &local.key, &nested.entries[1].key, &(fixed){argc}};
    //@ assert global: \valid(keys[0]);
    //@ assert local: \valid(keys[1]);
    //@ assert nested: \valid(keys[2]);
    //@ assert named: \valid(keys[3]);
    //@ assert plain: \valid(&keys);
    //@ assert pointing: \valid(&label);
    return label.text != 0;
}
