/* The idioms that optional instructions do at once, each beside a way that hides it. */
#include <math.h>

#include "check.h"

#define HIDDEN(value) ({ volatile __typeof__(value) copy = (value); copy; })

#define DEFINE_CHECKS(name, T, S, suffix)                                               \
  static NOINLINE void name(T x, T y, unsigned n) {                                     \
    const unsigned bits = 8 * sizeof(T);                                                \
    const T hx = HIDDEN(x), hy = HIDDEN(y);                                             \
    CHECK((x & ~y) == (hx & HIDDEN(~hy)) && (y | ~x) == (hy | HIDDEN(~hx)));            \
    CHECK(~(x ^ y) == ~HIDDEN(hx ^ hy));                                                \
    CHECK((x & (x - 1)) == (hx & HIDDEN(hx - 1)) && (y ^ (y - 1)) == (hy ^ HIDDEN(hy - 1))); \
    CHECK((x & -x) == (hx & HIDDEN(-hx)));                                              \
    CHECK((y & (((T)1 << n) - 1)) == hy % HIDDEN((T)1 << HIDDEN(n)));                   \
    CHECK((x << n | x >> (-n & (bits - 1))) == (HIDDEN(hx << n) | hx >> (-n & (bits - 1)))); \
    CHECK((y >> 7 | y << (bits - 7)) == (HIDDEN(hy >> 7) | hy << (bits - 7)));          \
    CHECK(((S)x >> n < 0) == ((S)hx < 0));                                              \
    CHECK((x < y ? x : y) == (HIDDEN(hx < hy) ? hx : hy));                              \
    CHECK(((S)x > (S)y ? x : y) == (HIDDEN((S)hx > (S)hy) ? hx : hy));                  \
    CHECK((uint64_t)(uint32_t)x * 8 + y == HIDDEN((uint64_t)(uint32_t)hx * 8) + hy);    \
    unsigned ones = 0, leading = bits, trailing = bits;                                 \
    for (unsigned bit = 0; bit < bits; ++bit) {                                         \
      if (!HIDDEN(hx >> bit & 1)) continue;                                             \
      ++ones, leading = bits - 1 - bit;                                                 \
      if (trailing == bits) trailing = bit;                                             \
    }                                                                                   \
    CHECK(__builtin_popcount##suffix(x) == ones);                                       \
    CHECK((x ? __builtin_clz##suffix(x) : bits) == leading);                            \
    CHECK((x ? __builtin_ctz##suffix(x) : bits) == trailing);                           \
  }
DEFINE_CHECKS(ofWords, uint32_t, int32_t, )
DEFINE_CHECKS(ofLongs, uint64_t, int64_t, ll)

static NOINLINE void ofFloats(double x, float y) {
  double (*volatile down)(double) = floor, (*volatile up)(double) = ceil;
  float (*volatile inward)(float) = truncf, (*volatile even)(float) = rintf;
  CHECK(floor(x) == down(x) && ceil(x) == up(x) && truncf(y) == inward(y) && rintf(y) == even(y));
  /* Rounded first, this square would lose its last term. */
  const double near = HIDDEN(1 + 0x1p-30), square = HIDDEN(1 + 0x1p-29);
  CHECK(fma(near, near, -square) == 0x1p-60 && fma(-near, HIDDEN(near), square) == -0x1p-60);
  CHECK(fma(x, 2, HIDDEN(x)) == 3 * x && fmaf(-y, 2, -HIDDEN(y)) == -3 * y);
}

int main(void) {
  static const uint64_t samples[] = {0, 1, 0x80, 0x80000000, 0xFFFFFFFF, 0x123456789ABCDEF0,
                                     0x8000000000000000, -1};
  for (unsigned i = 0; i < 64; ++i) {
    ofWords(samples[i / 8], samples[i % 8], i % 32);
    ofLongs(samples[i / 8], samples[i % 8], i);
    ofFloats(i * 0.25 - 8, i * 0.5F - 16);
  }
  puts("ok");
}
