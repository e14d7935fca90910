/* Values that are easy for an allocator to lose. */
#include <setjmp.h>
#include <stdlib.h>

#include "check.h"

#define TWENTY(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) \
  X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19)

static volatile long source = 1;
static jmp_buf again;

static NOINLINE void opaque(void) { __asm__ volatile("" ::: "memory"); }

/* The first values seem dead on the way to longjmp, where as many others need slots. */
static NOINLINE void slotsAcrossLongjmp(void) {
#define BEFORE(n) const long before##n = source + n;
#define AFTER(n) CHECK(before##n == 1 + n);
#define OTHER(n) const long other##n = source + 100 + n;
#define SPEND(n) CHECK(other##n == 101 + n);
  TWENTY(BEFORE)
  if (setjmp(again)) {
    TWENTY(AFTER)
    return;
  }
  TWENTY(OTHER)
  opaque();
  TWENTY(SPEND)
  longjmp(again, 1);
}

/* More values rotate than any target has registers, and two trade register classes. */
static NOINLINE void cycleAmongSpilledValues(long turns) {
#define START(n) long a##n = source * n, b##n = source * (20 + n);
#define SHIFT(x) x##0 = x##1, x##1 = x##2, x##2 = x##3, x##3 = x##4, x##4 = x##5, x##5 = x##6,       \
  x##6 = x##7, x##7 = x##8, x##8 = x##9, x##9 = x##10, x##10 = x##11, x##11 = x##12, x##12 = x##13, \
  x##13 = x##14, x##14 = x##15, x##15 = x##16, x##16 = x##17, x##17 = x##18, x##18 = x##19
#define ROTATED(n) CHECK(a##n == (n + turns) % 40 && b##n == (20 + n + turns) % 40);
  TWENTY(START)
  float real = source;
  uint32_t bits = 0x40000000 * source;
#pragma nounroll
  for (long i = 0; i < turns; ++i) {
    const long first = a0;
    SHIFT(a), a19 = b0, SHIFT(b), b19 = first;
    const uint32_t old = bits;
    memcpy(&bits, &real, 4);
    memcpy(&real, &old, 4);
    opaque();
  }
  TWENTY(ROTATED)
  CHECK(real * 3 == 6 && bits == 0x3F800000);
}

static NOINLINE long selfLoopKeepsTheOldValue(long i) {
  long last = -1;
  while (i-- > source) last = i;
  return last * 100 + i;
}

/* The linker may put a stub or a veneer in the way of these calls, or bind another function. */
__attribute__((weak)) long replaceable(long value) { return value; }

static NOINLINE void valuesAcrossTheLinkersCalls(void) {
  TWENTY(BEFORE)
  CHECK(replaceable(source) == 1);
  CHECK(strtol("2", 0, 9 + source) == 2);
  TWENTY(AFTER)
}

static NOINLINE uint64_t lowHalf(uint64_t value) { return value & 0xffffffff; }

int main(void) {
  slotsAcrossLongjmp();
  cycleAmongSpilledValues(source * 7);
  CHECK(selfLoopKeepsTheOldValue(source * 5) == 100);
  valuesAcrossTheLinkersCalls();
  CHECK(lowHalf(source * 0x1234567887654321) == 0x87654321);
  puts("ok");
}
