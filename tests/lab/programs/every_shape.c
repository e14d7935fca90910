// Each kind of control flow, and each sequence that no counter may split. All its code lies in one
// section, so that a trace of that section is an outside count.
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNTED __attribute__((noinline, section("counted")))

static jmp_buf escape;
_Thread_local int perThread;
_Atomic int shared;
volatile int sink;

COUNTED int byTable(int x) {
  switch (x) {
    case 0: sink += 3; break;
    case 1: return sink * 5;
    case 2: sink ^= 9;  // Falls through.
    case 3: sink -= 2; break;
    case 4: return byTable(x - 3) + 1;
    case 5: sink <<= 1; break;
  }
  return x;
}

COUNTED int byAddress(const char* program) {
  static const void* const handlers[] = {&&stop, &&add, &&call};
  int sum = 0;
  goto* handlers[*program++ - '0'];
add:
  sum += 7;
  goto* handlers[*program++ - '0'];
call:
  sum += byTable(sum % 8);
  goto* handlers[*program++ - '0'];
stop:
  return sum;
}

COUNTED double byFloats(double a, double b) {
  if (a == b) sink++;
  return a != b + 1 ? a : a < b ? b : -b;
}

COUNTED int atomically(int x) {
  int expected = x % 3;
  __c11_atomic_compare_exchange_strong(&shared, &expected, 1, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  if (x % 2) shared ^= 2;
  return perThread += shared++ % 2;
}

COUNTED int withAlloca(int n) {
  char bytes[n];
  memset(bytes, n, n);
  sink = strnlen(bytes, n);
  return sink;
}

COUNTED int withLargeFrame(int n) {
  volatile char bytes[30000];
  bytes[n] = 1;
  return bytes[n];
}

COUNTED int variadic(int n, ...) {
  va_list list;
  va_start(list, n);
  int sum = 0;
  while (n-- > 0) sum += va_arg(list, double);
  va_end(list);
  return sum;
}

#define TEN_TIMES(x) x x x x x x x x x x

// Beyond the reach of AArch64's shortest branches.
COUNTED void withFarBranch(int bits) {
  if (bits & 4) {
    TEN_TIMES(TEN_TIMES(TEN_TIMES(sink++; sink--; sink++; sink--;)))
  }
  if (bits & 8) sink++;
}

COUNTED void dive(int depth) {
  if (depth == 0) longjmp(escape, 1);
  if (depth > 0) dive(depth - 1);
  sink++;
}

COUNTED int compare(const void* a, const void* b) { return *(const char*)a - *(const char*)b; }

COUNTED void finish(int total) {
  printf("%d\n", total);
  if (total != 0) exit(3);
  sink++;
}

COUNTED int main(void) {
  volatile int total = 0;
  for (int i = 0; i < 40; i++) {
    total += byTable(i % 9) % 100 + (int)byFloats(i % 3, i % 4) + atomically(i);
    total += byAddress(i % 2 ? "11210" : "110") % 100 + variadic(i % 3, 1.0, 2.0);
    sink %= 1000;
  }
  total += withAlloca(10) + withAlloca(9000) + withLargeFrame(5);
  for (int bits = 0; bits < 5; bits++) withFarBranch(bits);
  if (setjmp(escape) == 0) dive(6);
  char text[] = "counted";
  qsort(text, strlen(text), 1, compare);
  finish(total + text[0]);
  return sink;
}
