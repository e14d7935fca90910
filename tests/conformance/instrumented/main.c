// A small project for sanitizers and coverage. Its argument plants a fault in another file.
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "table.h"

static const char* fault = "";
static int is_planted(const char* name) { return strcmp(fault, name) == 0; }

static void* fill(void* table) {
  for (int key = 0; key < 200; ++key) add(table, key, !is_planted("race"));
  return NULL;
}

int main(int count, char** arguments) {
  if (count > 1) fault = arguments[1];
  struct Table* table = make_table(8);
  pthread_t other;
  pthread_create(&other, NULL, fill, table);
  if (!is_planted("race")) pthread_join(other, NULL);
  fill(table);
  if (is_planted("race")) pthread_join(other, NULL);

  printf("%d\n", sum(table, 8 + is_planted("heap")));
  printf("%d\n", median(table, 5 + is_planted("stack")));
  printf("%d\n", weigh(table, 1 + is_planted("overflow") * 30, identity));
  drop_table(table);
  if (is_planted("freed")) printf("%d\n", sum(table, 1));
  return 0;
}
