// Addresses that come from words which the linker fills: of another module's symbols, of absent
// ones, and of thread-local variables. Also symbol offsets too large for a relocation's addend.
#include <pthread.h>
#include <stdio.h>
#include <string.h>

extern int absent __attribute__((weak));
__thread int counters[4] = {1, 2, 3, 4};
static __thread int own = 5;
static volatile char large[200000];
size_t (*volatile measure)(const char*);

static void* work(void* unused) { return (void*)(long)(++counters[2] + ++own); }

int main(void) {
  pthread_t thread;
  void* result;
  counters[2] = own = 100;
  pthread_create(&thread, 0, work, 0);
  pthread_join(thread, &result);
  large[32760] = 1;
  large[150001] = 2;
  volatile char* volatile start = large;
  measure = strlen;
  return (long)result != 10 || counters[2] + own != 200 || &absent || fileno(stderr) != 2 ||
         measure("thumb") != 5 || start[32760] != 1 || start[150001] != 2;
}
