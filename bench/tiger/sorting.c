// sorting.tig in C.
#include "checks.h"

enum { kCount = 100000 };

static long state = 1;
static long next_random(void) { return state = state * 16807 % 2147483647; }

static void quicksort(struct ints* a, long low, long high) {
  if (low >= high) return;
  const long pivot = AT(a, low + (high - low) / 2);
  long i = low, j = high;
  while (i <= j) {
    while (AT(a, i) < pivot) ++i;
    while (AT(a, j) > pivot) --j;
    if (i > j) break;
    const long first = AT(a, i);
    AT(a, i) = AT(a, j);
    AT(a, j) = first;
    ++i, --j;
  }
  quicksort(a, low, j);
  quicksort(a, i, high);
}

static void sift(struct ints* a, long hole, long value, long size) {
  while (2 * hole + 1 < size) {
    long child = 2 * hole + 1;
    if (child + 1 < size && AT(a, child + 1) > AT(a, child)) ++child;
    if (AT(a, child) <= value) break;
    AT(a, hole) = AT(a, child);
    hole = child;
  }
  AT(a, hole) = value;
}

static void heapsort(struct ints* a, long n) {
  for (long i = 1; i <= n / 2; ++i) sift(a, n / 2 - i, AT(a, n / 2 - i), n);
  for (long i = 1; i < n; ++i) {
    const long last = AT(a, n - i);
    AT(a, n - i) = AT(a, 0);
    sift(a, 0, last, n - i);
  }
}

static long rank(struct ints* a, long n, long value) {
  long low = 0, high = n;
  while (low < high) {
    const long middle = (low + high) / 2;
    if (AT(a, middle) < value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

int main(void) {
  struct ints *first = new_ints(kCount, 0), *second = new_ints(kCount, 0);
  long total = 0;
  for (long round = 1; round <= ROUNDS; ++round) {
    for (long i = 0; i < kCount; ++i) AT(first, i) = next_random(), AT(second, i) = next_random();
    quicksort(first, 0, kCount - 1);
    heapsort(second, kCount);
    for (long i = 0; i < kCount; ++i) total += rank(first, kCount, AT(second, i));
  }
  printf("%ld\n", total);
}
