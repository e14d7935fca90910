/* Arithmetic in the types that no target has registers for. Operands are volatile, so that nothing
   is folded; each answer is a constant expression, which clang works out by itself. */
#include "check.h"

#define SAME(T, expression, left, right)                                     \
  do {                                                                       \
    static volatile T x = (left), y = (right);                               \
    static const __typeof__(expression(x, y)) wanted =                       \
        expression((T)(left), (T)(right));                                   \
    if (expression(x, y) != wanted) printf("%s: %s\n", #T, #expression);     \
  } while (0)

#define ADD(x, y) ((x) + (y))
#define SUBTRACT(x, y) ((x) - (y))
#define MULTIPLY(x, y) ((x) * (y))
#define DIVIDE(x, y) ((x) / (y))
#define REMAINDER(x, y) ((x) % (y))
#define SHIFT(x, y) ((x) >> (int)((y) & 3) ^ (y) << 1)
#define LESS(x, y) ((x) < (y))
#define TO_DOUBLE(x, y) ((double)(x))
#define TO_INTEGER(x, y) ((long long)(x))

#define ARITHMETIC(T, x, y) \
  SAME(T, ADD, x, y); SAME(T, SUBTRACT, x, y); SAME(T, MULTIPLY, x, y); SAME(T, DIVIDE, x, y)
#define REAL(T, x, y) \
  ARITHMETIC(T, x, y); SAME(T, LESS, x, y); SAME(T, TO_DOUBLE, x, y); SAME(T, TO_INTEGER, x, y)
#define WHOLE(T, x, y) REAL(T, x, y); SAME(T, REMAINDER, x, y); SAME(T, SHIFT, x, y)
#define BITS(n)                                                                    \
  WHOLE(_BitInt(n), -((_BitInt(n))1 << (n - 5)) / 3 * 2, 7);                       \
  WHOLE(unsigned _BitInt(n), (unsigned _BitInt(n))-1 / 5 * 4, (unsigned _BitInt(n))-1 >> n / 2)

static NOINLINE void oddWidths(void) {
  BITS(9); BITS(24); BITS(33); BITS(63); BITS(65); BITS(128);
#if __BITINT_MAXWIDTH__ > 128
  BITS(129); BITS(300);
#endif
}

static NOINLINE void doubleWords(void) {
#ifdef __SIZEOF_INT128__
  WHOLE(__int128, -((__int128)0x123456789abcdef << 30), 0x1fffffffd);
  WHOLE(unsigned __int128, ~(unsigned __int128)12345, (unsigned __int128)77 << 64 | 2);
#endif
}

static NOINLINE void floats(void) {
  REAL(_Float16, -100.5, 0.375 * 4);
  REAL(long double, 1e15L / 3, -7.0L);
  ARITHMETIC(_Complex float, 6 + 8.0fi, 2.0fi);
  ARITHMETIC(_Complex double, 1.5 - 4.0i, 1 + 1.0i);
  ARITHMETIC(_Complex long double, 3 + 5.0Li, 1 - 1.0Li);
  ARITHMETIC(_Complex int, 10 + 20i, 1 + 2i);
  static volatile double justOverHalfway = 2049.0000001;
  CHECK((_Float16)justOverHalfway == 2050);
}

int main(void) {
  oddWidths();
  doubleWords();
  floats();
  puts("ok");
}
