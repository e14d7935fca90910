// Vectors of 32 bytes as arguments and results, under AVX. Compile with -DCALLER or -DCALLEE.
#include <stdarg.h>
#include <stdio.h>

#ifndef __clang__
#pragma GCC target("avx")
#endif

typedef float Wide __attribute__((vector_size(32)));
typedef struct {
  Wide only;
} One;
typedef struct {
  Wide first, second;
} Two;

Wide many(Wide a, Wide b, Wide c, Wide d, double x, Wide e, Wide f, Wide g, Wide h, int n, Wide i);
One members(One one, Two two);
Wide unnamed(int count, ...);

#ifdef CALLEE
Wide many(Wide a, Wide b, Wide c, Wide d, double x, Wide e, Wide f, Wide g, Wide h, int n, Wide i) {
  return a + 2 * b + 3 * c + 4 * d + (float)x + 5 * e + 6 * f + 7 * g + 8 * h + (float)n + 9 * i;
}

One members(One one, Two two) { return (One){one.only * two.first - two.second}; }

Wide unnamed(int count, ...) {
  va_list list;
  va_start(list, count);
  Wide sum = {0};
  while (count-- > 0) sum = 2 * sum + va_arg(list, Wide);
  va_end(list);
  return sum;
}
#else
__attribute__((noinline)) static int areRight(void) {
  const Wide v = {1, 2, 3, 4, 5, 6, 7, 8};
  const Wide sum = many(v, v + 1, v + 2, v + 3, 0.5, v + 4, v + 5, v + 6, v + 7, 3, v + 8);
  const Wide product = members((One){v}, (Two){v + 1, 7 * v}).only;
  const Wide weighted = unnamed(3, v, v + 1, v + 5);
  for (int i = 0; i < 8; ++i) {
    if (sum[i] != 45 * v[i] + 243.5F || product[i] != v[i] * (v[i] - 6) || weighted[i] != 7 * v[i] + 7)
      return 0;
  }
  return 1;
}

int main(void) {
  // The stack starts on either boundary of 16 bytes, so try both.
  for (volatile int bytes = 16; bytes <= 32; bytes += 16) {
    char room[bytes];
    __asm__ volatile("" : : "r"(room) : "memory");
    if (!areRight()) return 1;
  }
  puts("ok");
  return 0;
}
#endif
