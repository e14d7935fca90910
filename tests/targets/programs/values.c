/* A value of each kind travels as an argument, a result and through `...`, in registers and on the
   stack. One compiler builds this with -DCALLER, another without. */
#include <stdarg.h>

#include "check.h"

typedef short Shorts __attribute__((vector_size(8)));
typedef float Floats __attribute__((vector_size(16)));
typedef signed char Bytes __attribute__((vector_size(16)));
typedef _Complex float SingleComplex;
typedef _Complex double DoubleComplex;
typedef _Complex long double LongComplex;
typedef struct { char letters[3]; } Odd;
typedef struct { float x, y, z; } Triple;
typedef struct { Floats first, second; } Vectors;
typedef struct { long words[9]; } Large;
typedef struct { _Alignas(64) long word; } OverAligned;
typedef union { double real; long long whole; } Either;

/* The type, an initialiser, and a test of `v`. */
#define EVERYWHERE(X)                                                         \
  X(Shorts, ((Shorts){1, 2, 3, -4}), v[0] == 1 && v[3] == -4)                 \
  X(Floats, ((Floats){1, 2, 3, 4}), v[0] == 1 && v[2] == 3 && v[3] == 4)      \
  X(Bytes, ((Bytes){1, 2, 3, 4, 5, 6, 7, 8, 9}), v[0] == 1 && v[8] == 9)      \
  X(SingleComplex, 1 + 2.0fi, v == 1 + 2.0fi)                                 \
  X(DoubleComplex, 3 + 4.0i, v == 3 + 4.0i)                                   \
  X(LongComplex, 5 + 6.0Li, v == 5 + 6.0Li)                                   \
  X(Odd, ((Odd){"abc"}), v.letters[0] == 'a' && v.letters[2] == 'c')          \
  X(Triple, ((Triple){1, 2, 3}), v.x == 1 && v.y == 2 && v.z == 3)            \
  X(Vectors, ((Vectors){{1}, {2, 3, 4, 5}}), v.first[0] == 1 && v.second[3] == 5) \
  X(Large, ((Large){{1, [8] = 2}}), v.words[0] == 1 && v.words[8] == 2)       \
  X(OverAligned, ((OverAligned){7}), v.word == 7)                             \
  X(Either, ((Either){2.5}), v.real == 2.5)
#ifdef __SIZEOF_INT128__
#ifdef __riscv /* Where gcc 12 has no _Float16. */
typedef struct { float low; signed char high; } Halves;
#else
typedef struct { _Float16 low, high; } Halves;
#endif
#define EACH_KIND(X)                                                          \
  EVERYWHERE(X)                                                               \
  X(__int128_t, (__int128)3 << 64 | 4, v >> 64 == 3 && (long)v == 4)          \
  X(Halves, ((Halves){1.5, -2}), v.low == 1.5 && v.high == -2)
#else
#define EACH_KIND EVERYWHERE
#endif

#define DECLARE(T, value, test)                           \
  T echo##T(int one, T first, T second, T third, T fourth, T fifth); \
  void variadic##T(int count, ...);                       \
  static void check##T(T v) { CHECK(test); }
EACH_KIND(DECLARE)

#ifdef CALLER
#define CALL(T, value, test)                            \
  {                                                     \
    const T v = value;                                  \
    check##T(echo##T(1, v, v, v, v, v));                \
    variadic##T(5, v, 0, v, 1, v, 2, v, 3, v, 4);       \
  }
/* The stack pointer differs by 16 from one depth to the next. */
static NOINLINE void callAtDepth(int depth) {
  char* room = __builtin_alloca(16 * depth);
  HIDE(room);
  EACH_KIND(CALL)
}

int main(void) {
  for (volatile int depth = 1; depth <= 4; ++depth) callAtDepth(depth);
  puts("ok");
}
#else
#define DEFINE(T, value, test)                                               \
  T echo##T(int one, T first, T second, T third, T fourth, T fifth) {        \
    CHECK(one == 1);                                                         \
    check##T(first), check##T(second), check##T(third), check##T(fourth);    \
    return fifth;                                                            \
  }                                                                          \
  void variadic##T(int count, ...) {                                         \
    va_list list, copy;                                                      \
    va_start(list, count);                                                   \
    va_copy(copy, list);                                                     \
    for (int i = 0; i < count; ++i) {                                        \
      check##T(va_arg(copy, T));                                             \
      CHECK(va_arg(copy, int) == i);                                         \
    }                                                                        \
    va_end(copy);                                                            \
    va_end(list);                                                            \
  }
EACH_KIND(DEFINE)
#endif
