/* Guaranteed tail calls, stack protectors, frame and return addresses, and empty assembly. */
#include <alloca.h>
#include <setjmp.h>

#include "check.h"

static volatile long source = 1;

/* Deep enough to overflow the stack, unless each call replaces its caller. */
#define MANY long n, long a, long b, long c, long d, long e, long f, long g, long h, long i, double x
long pong(MANY);
static long (*volatile indirectPong)(MANY) = pong;
NOINLINE long ping(MANY) {
  if (n == 0) return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + (long)x;
  __attribute__((musttail)) return indirectPong(n - 1, i, a, b, c, d, e, f, g, h, x + 1);
}
NOINLINE long pong(MANY) {
  volatile long room[20];
  room[source] = n;
  __attribute__((musttail)) return ping(room[1], a, b, c, d, e, f, g, i, h, x);
}

static NOINLINE void guaranteedTailCalls(void) {
  /* Each round rotates eight of the arguments, so a multiple of eight leaves all in place. */
  CHECK(ping(400000 * source, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0) == 400285);
}

static jmp_buf afterSmashing;
void __stack_chk_fail(void) { longjmp(afterSmashing, 1); }

static NOINLINE void fill(char* bytes, long count) {
  HIDE(bytes);
  while (count-- > 0) ((volatile char*)bytes)[count] = 'x';
}
static NOINLINE void fillArray(long count) {
  char bytes[32];
  fill(bytes, count);
}
static NOINLINE void fillAllocation(long count) { fill(alloca(32 * source), count); }

static NOINLINE int isCaught(void (*overrun)(long), long count) {
  if (setjmp(afterSmashing)) return 1;
  fill(alloca(1024 * source), 1024); /* What an overrun reaches is then of no use to anyone. */
  overrun(count);
  return 0;
}

static NOINLINE void stackProtectors(void) {
  CHECK(!isCaught(fillArray, 32) && isCaught(fillArray, 48));
  CHECK(!isCaught(fillAllocation, 32) && isCaught(fillAllocation, 256));
}

static NOINLINE void* returnAddress(void) { return __builtin_return_address(0); }
static NOINLINE void* returnAddressAfterACall(void) {
  fillArray(source);
  return __builtin_return_address(0);
}
static NOINLINE char* frameAddress(void) { return __builtin_frame_address(0); }

static NOINLINE void addresses(void) {
  const uintptr_t first = (uintptr_t)returnAddress() - (uintptr_t)addresses;
  const uintptr_t second = (uintptr_t)returnAddressAfterACall() - (uintptr_t)addresses;
  CHECK(0 < first && first < second && second < 256);
  char local;
  char* const own = __builtin_frame_address(0);
  CHECK(frameAddress() < own && frameAddress() < &local && own - &local < 512 && &local - own < 512);
}

#ifdef __aarch64__ /* Where clang asks for frame pointers at every level. */
static NOINLINE void* callersReturnAddress(void) { return __builtin_return_address(1); }
static NOINLINE void walkUpTheStack(void) {
  CHECK(callersReturnAddress() == __builtin_return_address(0));
}
#else
static void walkUpTheStack(void) {}
#endif

static NOINLINE void emptyAssembly(void) {
  long tied, both = source + 1, memory = 3;
  long long pair = 0x100000002 * source;
  struct { short low, high; } small = {4, 5};
  __asm__("" : "=r"(tied) : "0"(source + 5), "i"(7), "g"(both) : "cc");
  __asm__ volatile("" : "+r"(both), "+m"(memory), "+r"(pair), "+r"(small) : "m"(tied) : "memory");
  __asm__("" : "=r"(tied), "=r"(both) : "1"(tied), "0"(both));
  CHECK(tied == 2 && both == 6 && memory == 3 && pair == 0x100000002 && small.high == 5);
  double real = source * 0.5;
#ifdef __x86_64__
  __asm__("" : "+x"(real), "+a"(tied) : : "rbx");
#elif defined __riscv
  __asm__("" : "+f"(real));
#else
  __asm__("" : "+w"(real));
#endif
  __asm__ goto("" : : "r"(tied) : : skipped);
  real += 1;
skipped:
  CHECK(real == 1.5);
}

int main(void) {
  guaranteedTailCalls();
  stackProtectors();
  addresses();
  walkUpTheStack();
  emptyAssembly();
  puts("ok");
}
