/* Under -fexceptions, a thread that exits or is cancelled runs the cleanups of C. */
#include <pthread.h>
#include <unistd.h>

#include "check.h"

static int total;
static void add(int* amount) { total = total * 10 + *amount; }
static void handler(void* amount) { add(amount); }

static NOINLINE void stop(void* waits) {
  __attribute__((cleanup(add))) int inner = 1;
  if (!waits) pthread_exit(0);
  for (;;) pthread_testcancel(), usleep(100);
}

static void* work(void* waits) {
  __attribute__((cleanup(add))) int outer = 3;
  int middle = 2;
  pthread_cleanup_push(handler, &middle);
  stop(waits);
  pthread_cleanup_pop(0);
  return 0;
}

int main(void) {
  for (int waits = 0; waits < 2; ++waits) {
    pthread_t thread;
    total = 0;
    pthread_create(&thread, 0, work, waits ? &total : 0);
    if (waits) pthread_cancel(thread);
    pthread_join(thread, 0);
    CHECK(total == 123);
  }
  puts("ok");
}
