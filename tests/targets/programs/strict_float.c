/* Under FENV_ACCESS each operation raises just the exceptions that IEEE 754 gives it. */
#include <fenv.h>

#include "check.h"

#pragma STDC FENV_ACCESS ON

#define TOP (UINTPTR_MAX / 2 + 1)
#define RAISES(flags, action) \
  (feclearexcept(FE_ALL_EXCEPT), (void)(action), CHECK(fetestexcept(FE_ALL_EXCEPT) == (flags)))

#define TEST(Real, suffix)                                                                  \
  static void test_##suffix(void) {                                                         \
    static volatile Real zero = 0, one = 1, odd = 2.5, huge = 0x1p70, top = TOP;            \
    static volatile Real nan = __builtin_nan("");                                           \
    RAISES(FE_INVALID, CHECK(!(nan < one)));                                                \
    RAISES(FE_INVALID, CHECK(!(one >= nan)));                                               \
    RAISES(0, CHECK(zero < one && !(one <= zero)));                                         \
    RAISES(0, CHECK(nan != one && !(nan == nan)));                                          \
    RAISES(0, CHECK(!__builtin_isless(nan, one) && !__builtin_isgreaterequal(nan, nan)));   \
    RAISES(0, CHECK(!__builtin_islessgreater(one, nan) && __builtin_isless(zero, one)));    \
    RAISES(0, CHECK((uintptr_t)one == 1 && (uintptr_t)top == TOP));                         \
    RAISES(0, CHECK(__builtin_floor##suffix(odd) == 2 && __builtin_ceil##suffix(huge) > 0)); \
    RAISES(0, __builtin_trunc##suffix(nan));                                                \
    RAISES(0, CHECK(__builtin_nearbyint##suffix(odd) == 2));                                \
    RAISES(FE_INEXACT, CHECK(__builtin_rint##suffix(odd) == 2));                            \
    RAISES(FE_DIVBYZERO, one / zero);                                                       \
    RAISES(FE_INVALID, (int64_t)nan);                                                       \
  }

TEST(float, f)
TEST(double, )
TEST(long double, l)

/* ARM's helper always rounds to the nearest. */
static void test_directed_halves(void) {
#ifndef __arm__
  static volatile float odd = -1.0001f, huge = 1e6f, infinity = __builtin_inff();
  static volatile _Float16 half;
  fesetround(FE_UPWARD);
  CHECK((half = odd, half == -1));
  CHECK((half = -huge, half == -65504));
  CHECK((half = huge, half == infinity));
  CHECK((half = -infinity, half == -infinity));
  fesetround(FE_DOWNWARD);
  CHECK((half = odd, half == -0x1.004p0f));
  fesetround(FE_TONEAREST);
  CHECK((half = huge, half == infinity));
#endif
}

int main(void) {
  test_directed_halves();
  test_f();
  test_();
  test_l();
  puts("ok");
}
