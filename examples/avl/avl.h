// A set of numbers in an AVL tree.
#pragma once

struct node {
    int key;
    int height; // 0 for a leaf
    struct node *left, *right;
};

struct tree {
    struct node *root;
    int size;
};

// Inserts the key if the action is '+', and deletes it otherwise.
void update(struct tree *tree, char action, int key);
