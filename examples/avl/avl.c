#include "avl.h"

#include <stdlib.h>

static int height(const struct node *node) {
    return node ? node->height : -1;
}

static struct node *measured(struct node *node) {
    int left = height(node->left), right = height(node->right);
    node->height = 1 + (left > right ? left : right);
    return node;
}

static struct node *rotate_right(struct node *node) {
    struct node *top = node->left;
    node->left = top->right;
    top->right = measured(node);
    return measured(top);
}

static struct node *rotate_left(struct node *node) {
    struct node *top = node->right;
    node->right = top->left;
    top->left = measured(node);
    return measured(top);
}

static int lean(const struct node *node) {
    return height(node->right) - height(node->left);
}

static struct node *rebalance(struct node *node) {
    if (lean(node) < -1) {
        if (lean(node->left) > 0) node->left = rotate_left(node->left);
        return rotate_right(node);
    }
    if (lean(node) > 1) {
        if (lean(node->right) < 0) node->right = rotate_right(node->right);
        return rotate_left(node);
    }
    return measured(node);
}

static struct node *insert(struct tree *tree, struct node *node, int key) {
    if (!node) {
        node = calloc(1, sizeof *node);
        if (!node) abort();
        node->key = key;
        tree->size++;
    } else if (key < node->key) {
        node->left = insert(tree, node->left, key);
    } else if (key > node->key) {
        node->right = insert(tree, node->right, key);
    }
    return rebalance(node);
}

static struct node *take_least(struct node *node, struct node **least) {
    if (!node->left) {
        *least = node;
        return node->right;
    }
    node->left = take_least(node->left, least);
    return rebalance(node);
}

static struct node *delete(struct tree *tree, struct node *node, int key) {
    if (!node) return NULL;
    if (key < node->key) {
        node->left = delete(tree, node->left, key);
    } else if (key > node->key) {
        node->right = delete(tree, node->right, key);
    } else {
        struct node *left = node->left, *right = node->right;
        free(node);
        tree->size--;
        if (!right) return left;
        right = take_least(right, &node);
        node->left = left;
        node->right = right;
    }
    return rebalance(node);
}

void update(struct tree *tree, char action, int key) {
    tree->root = action == '+' ? insert(tree, tree->root, key) : delete(tree, tree->root, key);
}
