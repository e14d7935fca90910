/* Frames that are easy to lay out, build or describe wrongly. Built with unwind tables. */
#include <unwind.h>

#include "check.h"

#define TEN(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)

static volatile long source = 1;

static NOINLINE int isAligned(void* pointer, uintptr_t alignment) {
  HIDE(pointer);
  return (uintptr_t)pointer % alignment == 0;
}

static NOINLINE void alignedSlotAfterAWord(void) {
  long long word;
  _Alignas(16) char aligned[16];
  CHECK(isAligned(&word, 8) && isAligned(aligned, 16));
}

NOINLINE long sumOfTen(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
  return a + b + c + d + e + f + g + h + i + j;
}

NOINLINE void overAlignedWithArrayAndStackArguments(long count, long b, long c, long d, long e, long f,
                                                    long g, long h, long i, long j) {
  _Alignas(64) char aligned[64];
  char array[count];
  memset(array, 7, count);
  memset(aligned, 8, sizeof aligned);
  CHECK(isAligned(aligned, 64) && isAligned(array, 1));
  CHECK(sumOfTen(count, b, c, d, e, f, g, h, i, j) == count + 45);
  CHECK(array[0] == 7 && array[count - 1] == 7 && aligned[0] == 8 && aligned[63] == 8 && j == 9);
}

#define AROUND(limit, type)                                                     \
  for (int pass = 0; pass < 2; ++pass) {                                        \
    volatile type* const at = (volatile type*)(room + limit / 8 * 8);           \
    if (pass == 0) at[-1] = 1, at[0] = 2, at[1] = 3, at[8] = 4;                 \
    CHECK(at[-1] == 1 && at[0] == 2 && at[1] == 3 && at[8] == 4);               \
    CHECK(memcmp(seen + limit / 8 * 8, &(type){2}, sizeof(type)) == 0);         \
  }
#define EACH_SIZE(limit)                                                        \
  AROUND(limit, char) AROUND(limit, short) AROUND(limit, int)                   \
  AROUND(limit, long long) AROUND(limit, float) AROUND(limit, double)

static NOINLINE void offsetsPastEachRange(void) {
  _Alignas(8) char room[100100];
  char* seen = room;
  HIDE(seen);
  EACH_SIZE(256) EACH_SIZE(1024) EACH_SIZE(4096) EACH_SIZE(32760) EACH_SIZE(100000)
}

static NOINLINE void everyRegisterSavedAboveALargeFrame(void) {
  char room[70000];
#define LOAD(n) const long whole##n = source + n; const double real##n = source * n;
#define USE(n) CHECK(whole##n == 1 + n && real##n == n);
  TEN(LOAD)
  CHECK(isAligned(room, 1));
  TEN(USE)
}

/* The prologue moves below the test, where it must keep every argument while it probes. */
NOINLINE long probesWithArgumentsLive(long a, long b, long c, long d, long e, long f) {
  if (__builtin_expect(a < b, 1)) return a > c ? d : e;
  char room[300000];
  return isAligned(room, 1) + a + b + c + d + e + f;
}

/* Its fast path is short of registers, but has not saved the return address. */
NOINLINE long pressureWithoutAFrame(int callsOut) {
  if (__builtin_expect(callsOut, 0)) return sumOfTen(1, 2, 3, 4, 5, 6, 7, 8, 9, source) + 1;
#define TAKE(n) const long x##n = source, y##n = source, z##n = source;
#define GIVE(n) sum = sum * source + x##n + y##n + z##n;
  TEN(TAKE)
  long sum = 0;
  TEN(GIVE)
  return sum;
}

/* The source makes no call, so its array may lie in the red zone; but its code may make one. */
static NOINLINE long long hiddenCallsAboveTheRedZone(long double real, long long whole) {
  static _Thread_local volatile long perThread = 2;
  volatile long kept[8];
  for (int i = 0; i < 8; ++i) kept[i] = i;
  long long sum = (long long)real + perThread + (long long)((_BitInt(128))whole * whole / (whole + 1));
  for (int i = 0; i < 8; ++i) sum += kept[i];
  return sum;
}

static _Unwind_Reason_Code countFrame(struct _Unwind_Context* context, void* count) {
  (void)context;
  ++*(int*)count;
  return _URC_NO_REASON;
}

static NOINLINE int depth(void) {
  int count = 0;
  _Unwind_Backtrace(countFrame, &count);
  return count;
}

/* Whichever exit is laid out first, the calls after it must still unwind. */
NOINLINE int depthAfterAnExit(int way) {
  char room[200];
  if (way == 0) return 0;
  if (way == 1) return depth() + isAligned(room, 1) - 1;
  const int first = depth();
  if (way == 2) return first * source;
  return first == depth() ? first * isAligned(room, 1) : -1;
}

int main(void) {
  alignedSlotAfterAWord();
  overAlignedWithArrayAndStackArguments(source * 1001, 1, 2, 3, 4, 5, 6, 7, 8, 9);
  offsetsPastEachRange();
  everyRegisterSavedAboveALargeFrame();
  CHECK(probesWithArgumentsLive(source, 2, 0, 4, 5, 6) == 4);
  CHECK(probesWithArgumentsLive(source, 2, 3, 4, 5, 6) == 5);
  CHECK(probesWithArgumentsLive(source + 8, 2, 3, 4, 5, 6) == 30);
  CHECK(pressureWithoutAFrame(source - 1) == 30 && pressureWithoutAFrame(source) == 47);
  CHECK(hiddenCallsAboveTheRedZone(source + 0.5L, source * 11) == 41);
  const int here = depth();
  CHECK(here >= 2);
  for (int way = source; way <= 3; ++way) CHECK(depthAfterAnExit(way) == here + 1);
  puts("ok");
}
