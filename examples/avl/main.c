// Reads commands such as `+ 42` and `- 42`, and prints how many numbers are left. With an argument it also prints the
// whole tree after each command.
#include <stdio.h>

#include "avl.h"

static void print(const struct node *node) {
    if (!node) return;
    printf("(");
    print(node->left);
    printf(" %d:%d ", node->key, node->height);
    print(node->right);
    printf(")");
}

int main(int argc, char **argv) {
    struct tree tree = {NULL, 0};
    char action;
    int key;
    while (scanf(" %c %d", &action, &key) == 2) {
        update(&tree, action, key);
        if (argc > 1) {
            print(tree.root);
            printf(" %d\n", tree.size);
        }
    }
    printf("%d\n", tree.size);
    return 0;
}
