// Compiled twice, by clang with OTHER_SIDE defined and by the compiler under test. Each side calls
// the other's function of each convention that clang has an attribute for, with registers full.

#include <stdio.h>

#ifdef OTHER_SIDE
#define OUR(name) other_##name
#define THEIR(name) tested_##name
// On AArch64, LLVM miscompiles a preserve_all function that saves every register.
#define IN_CALLEE(X)
#else
#define IN_CALLEE(X) ALL(X)
#define OUR(name) tested_##name
#define THEIR(name) other_##name
#endif

#define SIX(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5)
#define ALL(X) SIX(X, 1) SIX(X, 2) SIX(X, 3) SIX(X, 4) SIX(X, 5)
#define LOAD(n)         \
  long a##n = longs[n]; \
  double x##n = doubles[n];
#define COMPARE(n) wrong += (a##n != longs[n]) + (x##n != doubles[n]);
#define FORMAL(n) , long p##n
#define ACTUAL(n) , n
#define CHECK(n) wrong += p##n != n;

static volatile long longs[60];
static volatile double doubles[60];

#define SIDE(convention)                                                     \
  __attribute__((convention)) long THEIR(convention)(double d ALL(FORMAL));  \
  __attribute__((convention)) long OUR(convention)(double d ALL(FORMAL)) {   \
    long wrong = d != 0.5;                                                   \
    ALL(CHECK)                                                               \
    IN_CALLEE(LOAD)                                                          \
    fflush(stdout);                                                          \
    IN_CALLEE(COMPARE)                                                       \
    return wrong;                                                            \
  }                                                                          \
  void OUR(try_##convention)(int seed) {                                     \
    for (int i = 0; i < 60; ++i) longs[i] = seed * i, doubles[i] = seed + i; \
    ALL(LOAD)                                                                \
    long wrong = THEIR(convention)(0.5 ALL(ACTUAL));                         \
    ALL(COMPARE)                                                             \
    printf("%ld", wrong);                                                    \
  }                                                                          \
  void THEIR(try_##convention)(int seed);
#define TRY(convention) OUR(try_##convention)(3), THEIR(try_##convention)(7);

#define CONVENTIONS(X) X(preserve_most) X(preserve_all) X(preserve_none)

CONVENTIONS(SIDE)

#ifndef OTHER_SIDE
int main(void) { CONVENTIONS(TRY) }
#endif
