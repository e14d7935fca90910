#include "table.h"

#include <stdlib.h>

struct Table* make_table(int size) {
  struct Table* table = calloc(1, __builtin_offsetof(struct Table, counts) + size * sizeof(int));
  if (table == NULL) abort();
  pthread_mutex_init(&table->lock, NULL);
  table->size = size;
  return table;
}

void drop_table(struct Table* table) { free(table); }

void add(struct Table* table, int key, int locks) {
  if (locks) pthread_mutex_lock(&table->lock);
  switch (key % 5) {
    case 0: table->counts[0] += 2; break;
    case 3: __asm__ volatile("nop"); break;
    default: ++table->counts[key % table->size];
  }
  if (locks) pthread_mutex_unlock(&table->lock);
}
