/* Atomic operations of every size, while several threads compete for the same variables. */
#include <pthread.h>
#include <sys/mman.h>

#include "check.h"

enum { kThreads = 4, kTurns = 5000 };

#ifdef __SIZEOF_INT128__
#define EACH_TYPE(X) X(uint8_t) X(uint16_t) X(uint32_t) X(uint64_t) X(__uint128_t)
#else
#define EACH_TYPE(X) X(uint8_t) X(uint16_t) X(uint32_t) X(uint64_t)
#endif

/* Every byte of `pattern` always equals the others, unless an access is torn. */
#define DEFINE(T)                                                                              \
  static struct { T before, sum, swapped, toggled, pattern, after; } T##s;                     \
  static NOINLINE void T##Compete(int turn) {                                                  \
    const T ones = (T)-1 / 0xff;                                                               \
    __atomic_fetch_add(&T##s.sum, 3 * ones, __ATOMIC_RELAXED);                                 \
    __atomic_fetch_sub(&T##s.sum, 2 * ones, __ATOMIC_ACQ_REL);                                 \
    __atomic_fetch_xor(&T##s.toggled, turn * ones, __ATOMIC_RELEASE);                          \
    T old = __atomic_load_n(&T##s.swapped, __ATOMIC_RELAXED);                                  \
    while (!__atomic_compare_exchange_n(&T##s.swapped, &old, old + ones, 1, __ATOMIC_SEQ_CST,  \
                                        __ATOMIC_ACQUIRE)) {}                                  \
    __atomic_store_n(&T##s.pattern, (uint8_t)turn * ones, __ATOMIC_RELEASE);                   \
    old = __atomic_load_n(&T##s.pattern, __ATOMIC_ACQUIRE);                                    \
    CHECK(old == (T)((uint8_t)old * ones));                                                    \
  }                                                                                            \
  static NOINLINE void T##Check(void) {                                                        \
    const T total = (T)-1 / 0xff * kThreads * kTurns, top = (T)1 << (8 * sizeof(T) - 1);       \
    CHECK(T##s.sum == total && T##s.swapped == total && T##s.toggled == 0);                    \
    T* const cell = &T##s.sum;                                                                 \
    CHECK(__atomic_exchange_n(cell, top | 6, __ATOMIC_SEQ_CST) == total);                      \
    CHECK(__atomic_fetch_and(cell, top | 3, __ATOMIC_SEQ_CST) == (top | 6));                   \
    CHECK(__atomic_or_fetch(cell, 8, __ATOMIC_ACQUIRE) == (top | 10));                         \
    CHECK(__sync_val_compare_and_swap(cell, 10, 1) == (top | 10));                             \
    CHECK(__sync_bool_compare_and_swap(cell, top | 10, 7));                                    \
    CHECK(__atomic_nand_fetch(cell, 5, __ATOMIC_SEQ_CST) == (T)~(T)5);                         \
    CHECK(T##s.before == 0 && T##s.after == 0);                                                \
  }
EACH_TYPE(DEFINE)

static _Atomic float singles;
static _Atomic double doubles;
static int16_t lowest;
static uint64_t highest;
static _Bool lock;
static long guarded;
static _Thread_local int turnsTaken;

static void* compete(void* unused) {
  for (int turn = 0; turn < kTurns; ++turn) {
#define COMPETE(T) T##Compete(turn);
    EACH_TYPE(COMPETE)
    singles += 1;
    doubles -= 0.5;
    __atomic_fetch_min(&lowest, 10 - turn, __ATOMIC_RELAXED);
    __atomic_fetch_max(&highest, (uint64_t)turn << 40, __ATOMIC_RELAXED);
    while (__atomic_test_and_set(&lock, __ATOMIC_ACQUIRE)) sched_yield();
    ++guarded;
    __atomic_clear(&lock, __ATOMIC_RELEASE);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    ++turnsTaken;
  }
  CHECK(turnsTaken == kTurns);
  return unused;
}

static NOINLINE void loadsDoNotWrite(void) {
  struct { int64_t whole; double real; }* page =
      mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  page[1].whole = 0x100000002;
  page[1].real = 2.5;
  CHECK(mprotect(page, 4096, PROT_READ) == 0);
  double real;
  __atomic_load(&page[1].real, &real, __ATOMIC_ACQUIRE);
  CHECK(__atomic_load_n(&page[0].whole, __ATOMIC_RELAXED) == 0 && real == 2.5);
  CHECK(__atomic_load_n(&page[1].whole, __ATOMIC_SEQ_CST) == 0x100000002);
}

int main(void) {
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) CHECK(pthread_create(&threads[i], 0, compete, 0) == 0);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], 0);
#define CHECK_TYPE(T) T##Check();
  EACH_TYPE(CHECK_TYPE)
  CHECK(singles == kThreads * kTurns && doubles == -0.5 * kThreads * kTurns);
  CHECK(lowest == 11 - kTurns && highest == (uint64_t)(kTurns - 1) << 40);
  CHECK(guarded == kThreads * kTurns && turnsTaken == 0);
  loadsDoNotWrite();
  puts("ok");
}
