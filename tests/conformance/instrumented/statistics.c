#include <stdlib.h>

#include "table.h"

int sum(const struct Table* table, int count) {
  int total = 0;
  for (int i = 0; i < count; ++i) total += table->counts[i];
  return total;
}

static int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

int median(const struct Table* table, int count) {
  int sorted[5];
  for (int i = 0; i < count; ++i) ((volatile int*)sorted)[i] = table->counts[i];
  qsort(sorted, 5, sizeof *sorted, compare);
  return sorted[2];
}

int weigh(const struct Table* table, int shift, int (*filter)(int)) {
  return table->size > 0 && filter ? filter(table->counts[0]) * (1 << (shift - 1)) : -1;
}

int identity(int number) { return number; }
