/* Locals of inner scopes, which share their room unless they are live together. */
#include <setjmp.h>

#include "check.h"

static NOINLINE void fill(char* bytes, int size, int mark) {
  HIDE(bytes);
  memset(bytes, mark, size);
}

static NOINLINE int holds(const char* bytes, int size, int mark) {
  HIDE(bytes);
  while (size > 0 && bytes[size - 1] == (char)mark) --size;
  return size == 0;
}

#define FILL(array, mark) fill(array, sizeof array, mark)
#define HOLDS(array, mark) holds(array, sizeof array, mark)
#define SCOPE(size, mark)      \
  do {                         \
    char inner[size];          \
    FILL(inner, mark);         \
    CHECK(HOLDS(inner, mark)); \
  } while (0)

/* Without sharing this takes 32 MB of stack. Clang marks no lifetimes unless it optimises. */
#ifdef __OPTIMIZE__
#define DEPTH 1000
#else
#define DEPTH 10
#endif
#define CASE(n) \
  case n: SCOPE(4096 + n, n); break
static NOINLINE int recurse(int depth) {
  switch (depth % 8) {
    CASE(0);
    CASE(1);
    CASE(2);
    CASE(3);
    CASE(4);
    CASE(5);
    CASE(6);
    CASE(7);
  }
  int below = depth == 0 ? 0 : recurse(depth - 1);
  HIDE(below);
  return below + 1;
}

static NOINLINE void nested(int trips) {
  char outer[200];
  FILL(outer, 1);
  for (int i = 0; i < trips; ++i) {
    char middle[200];
    FILL(middle, 2);
    SCOPE(200, 3);
    if (i % 2) continue;
    SCOPE(150, 4);
    CHECK(HOLDS(middle, 2));
  }
  SCOPE(200, 5);
  CHECK(HOLDS(outer, 1));
}

static NOINLINE void jumpIntoScope(int jumps) {
  SCOPE(100, 1);
  if (jumps) goto inside;
  {
    char bypassed[100];
    FILL(bypassed, 2);
  inside:
    FILL(bypassed, 3);
    SCOPE(100, 4);
    CHECK(HOLDS(bypassed, 3));
  }
}

static NOINLINE void chosenByPointer(int which) {
  char first[100], second[100];
  char* chosen = which ? first : second;
  fill(chosen, 100, 1);
  SCOPE(100, 2);
  fill(which ? second : first, 100, 3);
  CHECK(holds(chosen, 100, 1));
}

static NOINLINE void overAligned(void) {
  SCOPE(1000, 1);
  {
    _Alignas(256) char aligned[512];
    uintptr_t address = (uintptr_t)aligned;
    HIDE(address);
    FILL(aligned, 2);
    SCOPE(600, 3);
    CHECK(address % 256 == 0 && HOLDS(aligned, 2));
  }
}

static jmp_buf back;
static NOINLINE void leave(void) { longjmp(back, 1); }
static NOINLINE void returnsTwice(void) {
  char kept[100];
  if (setjmp(back) != 0) {
    SCOPE(100, 2);
    CHECK(HOLDS(kept, 1));
    return;
  }
  FILL(kept, 1);
  leave();
}

int main(void) {
  CHECK(recurse(DEPTH) == DEPTH + 1);
  for (int i = 0; i < 2; ++i) {
    int choice = i;
    HIDE(choice);
    nested(3 + choice);
    jumpIntoScope(choice);
    chosenByPointer(choice);
  }
  overAligned();
  returnsTwice();
  puts("ok");
}
