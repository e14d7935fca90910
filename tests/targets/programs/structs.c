/* The other side of structs.tn. */
#include "check.h"

typedef struct { char c[3]; } Rgb;
typedef struct { double real; int whole; } Mixed;
typedef struct { float x, y, z; } Floats;
typedef struct { double d[4]; } Doubles;
typedef struct { Rgb rgb; float real; char* name; } Nested;
typedef struct { long long w[9]; } Large;
typedef union { float real; long long whole; } Either;
typedef struct __attribute__((packed)) { char c; long long w; } Packed;
typedef struct __attribute__((aligned(16))) { int i[3]; } Whole;
typedef struct { _Alignas(16) int i[3]; } Member;
typedef struct __attribute__((aligned(64))) { int i; } Line;

/* The type, a test of `v`, and an initialiser. */
#define EACH_STRUCT(X) \
  X(Rgb, v.c[0] == 1 && v.c[2] == 3, {{1, 2, 3}}) \
  X(Mixed, v.real == 1.5 && v.whole == 2, {1.5, 2}) \
  X(Floats, v.x == 1 && v.y == 2 && v.z == 3, {1, 2, 3}) \
  X(Doubles, v.d[0] == 1 && v.d[3] == 4, {{1, 2, 3, 4}}) \
  X(Nested, v.rgb.c[2] == 3 && v.real == 4 && !v.name, {{{1, 2, 3}}, 4, 0}) \
  X(Large, v.w[0] == 1 && v.w[8] == 2, {{1, [8] = 2}}) \
  X(Either, v.whole == -2, {.whole = -2}) \
  X(Packed, v.c == 1 && v.w == -2, {1, -2}) \
  X(Whole, v.i[0] == 1 && v.i[2] == 3, {{1, 2, 3}}) \
  X(Member, v.i[0] == 1 && v.i[2] == 3, {{1, 2, 3}}) \
  X(Line, v.i == 1, {1})

#define DEFINE(T, test, ...)                                  \
  T relay##T(int, T, T, T, float, T);                         \
  static int is##T(T v) { return test; }                      \
  T check##T(float x, T d, int n, T c, T b, T a) {            \
    CHECK(x == 0.5 && n == 7);                                \
    CHECK(is##T(a) && !is##T(b) && is##T(c) && is##T(d));     \
    return a;                                                 \
  }                                                           \
  static void exchange##T(void) {                             \
    static const T value = __VA_ARGS__, zero;                 \
    CHECK(is##T(relay##T(7, value, zero, value, 0.5, value))); \
  }
EACH_STRUCT(DEFINE)

int main(void) {
#define EXCHANGE(T, ...) exchange##T();
  EACH_STRUCT(EXCHANGE)
  puts("ok");
}
