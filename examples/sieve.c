// Counts the primes below a limit:  tenon run examples/sieve.c -- 1000000
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  const size_t limit = argc > 1 ? strtoul(argv[1], NULL, 10) : 100000;
  bool* isComposite = calloc(limit, sizeof *isComposite);
  if (isComposite == NULL) return 1;
  size_t count = 0;
  for (size_t n = 2; n < limit; ++n) {
    if (isComposite[n]) continue;
    ++count;
    for (size_t multiple = 2 * n; multiple < limit; multiple += n) isComposite[multiple] = true;
  }
  printf("%zu primes below %zu\n", count, limit);
  free(isComposite);
  return 0;
}
