// matrices.tig in C.
#include "checks.h"

ARRAY(matrix, struct ints*)

static struct matrix* make_matrix(long n, long seed) {
  struct matrix* m = new_matrix(n, NULL);
  for (long i = 0; i < n; ++i) {
    AT(m, i) = new_ints(n, 0);
    for (long j = 0; j < n; ++j) {
      AT(AT(m, i), j) = (i * 37 + j * 101 + seed) * (i + 3 * j + 1) % 1009 + 1;
    }
  }
  return m;
}

static void drop(struct matrix* m) {
  for (long i = 0; i < m->length; ++i) free(m->elements[i]);
  free(m);
}

static void multiply(struct matrix* a, struct matrix* b, struct matrix* product, long n) {
  for (long i = 0; i < n; ++i) {
    for (long j = 0; j < n; ++j) {
      long sum = 0;
      for (long k = 0; k < n; ++k) sum += AT(AT(a, i), k) * AT(AT(b, k), j);
      AT(AT(product, i), j) = sum;
    }
  }
}

static void shorten(struct matrix* d, long n) {
  for (long k = 0; k < n; ++k) {
    for (long i = 0; i < n; ++i) {
      for (long j = 0; j < n; ++j) {
        const long through = AT(AT(d, i), k) + AT(AT(d, k), j);
        if (through < AT(AT(d, i), j)) AT(AT(d, i), j) = through;
      }
    }
  }
}

int main(void) {
  long total = 0;
  for (long round = 1; round <= ROUNDS; ++round) {
    const long n = 200 + round;
    struct matrix *a = make_matrix(n, round), *b = make_matrix(n, 7), *c = make_matrix(n, 0);
    shorten(a, n);
    multiply(a, b, c, n);
    for (long i = 0; i < n; ++i) total += AT(AT(c, i), n - 1 - i);
    drop(a), drop(b), drop(c);
  }
  printf("%ld\n", total);
}
