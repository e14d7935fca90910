#include <pthread.h>

struct Table {
  pthread_mutex_t lock;
  int size;
  int counts[];
};

struct Table* make_table(int size);
void drop_table(struct Table* table);
void add(struct Table* table, int key, int locks);

int sum(const struct Table* table, int count);
int median(const struct Table* table, int count);
int weigh(const struct Table* table, int shift, int (*filter)(int));
int identity(int number);
