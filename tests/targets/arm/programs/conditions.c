// Comparisons that selection merges must agree with the same ones made a step at a time.
#include <stdint.h>

#define COUNT(array) (sizeof array / sizeof array[0])

volatile int64_t pairs[] = {
    0, 1, -1, 128, 129, UINT32_MAX, 1LL << 32, -(1LL << 32), INT32_MIN, INT64_MAX, INT64_MIN};
volatile int32_t words[] = {0, -1, 127, 128, 255, 256, -128, -129, INT32_MIN, INT32_MAX};

/// No pattern survives the volatile accesses.
static int isLess(uint64_t x, uint64_t y, int isSigned) {
  const uint32_t sign = isSigned ? 1u << 31 : 0;
  volatile int highLess = ((uint32_t)(x >> 32) ^ sign) < ((uint32_t)(y >> 32) ^ sign);
  volatile int highSame = (uint32_t)(x >> 32) == (uint32_t)(y >> 32);
  volatile int lowLess = (uint32_t)x < (uint32_t)y;
  return highSame ? lowLess : highLess;
}

static int32_t clampSlowly(int32_t x, volatile int32_t least, volatile int32_t most) {
  return x < least ? least : x > most ? most : x;
}

#define ORDERS(Type, x, y, isSigned)                     \
  (((Type)(x) < (Type)(y)) != isLess(x, y, isSigned) ||  \
   ((Type)(x) > (Type)(y)) != isLess(y, x, isSigned) ||  \
   ((Type)(x) <= (Type)(y)) == isLess(y, x, isSigned) || \
   ((Type)(x) >= (Type)(y)) == isLess(x, y, isSigned))
#define MISORDERS(x, y) (ORDERS(int64_t, x, y, 1) || ORDERS(uint64_t, x, y, 0))
#define MISCLAMPS(x, least, most) \
  ((x < least ? least : x > most ? most : x) != clampSlowly(x, least, most))

int main(void) {
  for (unsigned i = 0; i < COUNT(pairs); ++i) {
    const int64_t x = pairs[i];
    if (MISORDERS(x, 129) || MISORDERS(x, -1000) || MISORDERS(x, 1LL << 32)) return 1;
    for (unsigned j = 0; j < COUNT(pairs); ++j) {
      const int64_t y = pairs[j];
      const uint32_t narrow = pairs[j];
      if (MISORDERS(x, y) || MISORDERS(x, (int64_t)narrow)) return 2;
    }
  }
  for (unsigned i = 0; i < COUNT(words); ++i) {
    const int32_t x = words[i];
    if (MISCLAMPS(x, 0, 255) || MISCLAMPS(x, -128, 127) || MISCLAMPS(x, -129, 127)) return 3;
  }
  return 0;
}
