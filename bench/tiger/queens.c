// queens.tig in C.
#include "checks.h"

struct board {
  long n, count;
  struct ints *rows, *rising, *falling;
};

static void place(struct board* b, long column) {
  const long n = b->n;
  if (column == n) {
    ++b->count;
    return;
  }
  for (long row = 0; row < n; ++row) {
    if (AT(b->rows, row) || AT(b->rising, row + column) || AT(b->falling, row + n - column)) continue;
    AT(b->rows, row) = 1, AT(b->rising, row + column) = 1, AT(b->falling, row + n - column) = 1;
    place(b, column + 1);
    AT(b->rows, row) = 0, AT(b->rising, row + column) = 0, AT(b->falling, row + n - column) = 0;
  }
}

static long solutions(long n) {
  struct board b = {n, 0, new_ints(n, 0), new_ints(2 * n, 0), new_ints(2 * n, 0)};
  place(&b, 0);
  free(b.rows), free(b.rising), free(b.falling);
  return b.count;
}

int main(void) {
  long total = 0;
  for (long round = 1; round <= ROUNDS; ++round) {
    for (long n = 1; n <= 11; ++n) total += solutions(n);
  }
  printf("%ld\n", total);
}
