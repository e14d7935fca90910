/* A program that brings its own versions of the C library's functions. For -fno-builtin. */
#include "check.h"

#ifdef LIBRARY
int bcmp(const void *left, const void *right, size_t count) { return 17; }
double sqrt(double x) { return -x; }
#else
int bcmp(const void *, const void *, size_t);
double sqrt(double);

enum { kBlock = 301 };
static int depth, deepest;

NOINLINE void *memcpy(void *to, const void *from, size_t count) {
  if (++depth > deepest) deepest = depth;
  if (count == kBlock && depth == 1) {
    __builtin_memcpy_inline(to, from, kBlock);
  } else {
    for (size_t i = 0; i < count; i++) ((volatile char *)to)[i] = ((const char *)from)[i];
  }
  --depth;
  return to;
}

NOINLINE void *memset(void *to, int byte, size_t count) {
  if (++depth > deepest) deepest = depth;
  if (count == kBlock && depth == 1) {
    __builtin_memset_inline(to, byte, kBlock);
  } else {
    for (size_t i = 0; i < count; i++) ((volatile char *)to)[i] = byte;
  }
  --depth;
  return to;
}

char first[kBlock + 2], second[kBlock + 2];
double nine = 9;

int main(void) {
  CHECK(bcmp(first, second, 4) == 17);
  CHECK(sqrt(nine) == -9);
  memset(first + 1, 5, kBlock);
  first[kBlock] = 6;
  memcpy(second + 1, first + 1, kBlock);
  for (int i = 1; i < kBlock; i++) CHECK(second[i] == 5);
  CHECK(second[0] == 0 && second[kBlock] == 6 && second[kBlock + 1] == 0 && first[kBlock + 1] == 0);
  CHECK(deepest == 1);
  puts("ok");
}
#endif
