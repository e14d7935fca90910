// trees.tig in C, which frees each tree where Tiger drops it.
#include "checks.h"

struct tree {
  struct tree* left;
  long key;
  struct tree* right;
};

static struct tree* build(long depth, long key) {
  if (depth == 0) return NULL;
  struct tree* t = allocate(sizeof *t);
  t->left = build(depth - 1, 2 * key);
  t->key = key;
  t->right = build(depth - 1, 2 * key + 1);
  return t;
}

static long sum(struct tree* t) { return t ? sum(OF(t)->left) + OF(t)->key + sum(OF(t)->right) : 0; }

static void drop(struct tree* t) {
  if (!t) return;
  drop(t->left);
  drop(t->right);
  free(t);
}

int main(void) {
  struct tree* kept = build(16, 1);
  long total = 0;
  for (long round = 1; round <= ROUNDS; ++round) {
    for (long depth = 4; depth <= 15; ++depth) {
      for (long copy = 1, copies = divide(200, depth); copy <= copies; ++copy) {
        struct tree* t = build(depth, copy);
        total += sum(t);
        drop(t);
      }
    }
    total -= sum(kept);
  }
  printf("%ld\n", total);
}
