// Crosses the boundary between a chosen convention and the platform's in every way that C can,
// while values wait in registers further up the stack. It prints the same under every convention.

#include <execinfo.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#define APART __attribute__((noinline))
#define EIGHT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)

static volatile long longs[24];
static volatile double doubles[24];
static volatile long double longest = 1.25L;
static volatile int zero, one = 1, three = 3;

// Keeps more values live across `action` than any target has registers.
#define LOAD(n)                                                    \
  long a##n = longs[n], b##n = longs[n + 8], c##n = longs[n + 16]; \
  double x##n = doubles[n], y##n = doubles[n + 8], z##n = doubles[n + 16];
#define COMPARE(n)                                                              \
  wrong += a##n != longs[n] || b##n != longs[n + 8] || c##n != longs[n + 16] || \
           x##n != doubles[n] || y##n != doubles[n + 8] || z##n != doubles[n + 16];
#define UNDER_PRESSURE(action)   \
  do {                           \
    EIGHT(LOAD)                  \
    long double wide = longest;  \
    action;                      \
    int wrong = wide != longest; \
    EIGHT(COMPARE)               \
    if (wrong) abort();          \
  } while (0)

// Overwrites every register that it is allowed to, with other values than its callers hold.
#define MIX(n) sum = sum * 3 + (a##n ^ b##n ^ c##n) + (long)(x##n - y##n * z##n);
APART static long churn(void) {
  EIGHT(LOAD)
  unsigned long sum = one;
  EIGHT(MIX)
  return sum % 1000;
}

static int compare(const void* left, const void* right) {
  churn();
  return *(const int*)left - *(const int*)right;
}

APART static long callbacks(void) {
  int numbers[] = {5, 3, 9, 1, 7};
  qsort(numbers, 5, sizeof(int), compare);
  return numbers[0] * 100 + numbers[2] * 10 + numbers[4] + compare(numbers + 1, numbers);
}

static int twice(int n) { return 2 * n + (int)churn(); }
static int square(int n) { return n * n; }
static double half(double x) { return x / 2; }
static int (*volatile on_integers[])(int) = {twice, abs, square};
static double (*volatile on_doubles[])(double) = {fabs, half};

APART static long pointers(void) {
  long sum = on_integers[2] == square && on_integers[1] == abs;
  for (int i = 0; i < three; ++i) sum += on_integers[i](-7);
  for (int i = 0; i <= one; ++i) sum += on_doubles[i](-64.0);
  ((void (*)(int))on_integers[0])(1);  // Common, although C does not define it.
  return sum;
}

struct Pair {
  double weight;
  long count;
};
struct Large {
  long words[7];
};

APART struct Large many(char a, double b, long long c, struct Pair d, float e, struct Large f,
                        int g, long double h, int i, int j, int k, float l, short m) {
  f.words[0] += a + b + c + d.weight + d.count + e + g + h + i + j + k + l + m + churn();
  return f;
}
APART struct Pair pair(float a, long long b, int c, int d, int e, int f, int g, int h, double i) {
  volatile char room[70000];  // The loop that probes it must leave every argument alone.
  room[c] = 0;
  return (struct Pair){a + i, b + c + d + e + f + g + h + room[c]};
}
static __typeof__(many)* volatile to_many = many;
static __typeof__(pair)* volatile to_pair = pair;

APART static long arguments(void) {
  struct Pair p = pair(one, 2, 3, 4, 5, 6, 7, 8, 9);
  struct Pair q = to_pair(one, 2, 3, 4, 5, 6, 7, 8, 9);
  struct Large f = many(one, 2, 3, p, 5, (struct Large){{6, [6] = 60}}, 7, 8, 9, 10, 11, 12, 13);
  f = to_many(one, 2, 3, q, 5, f, 7, 8, 9, 10, 11, 12, 13);
  return f.words[0] + f.words[6];
}

APART static long sum_of(int count, ...) {
  va_list rest;
  va_start(rest, count);
  long sum = 0;
  while (count--) sum += va_arg(rest, int) + churn(), sum += va_arg(rest, double);
  va_end(rest);
  return sum;
}
APART long describe(int first, const char* format, ...) {
  char text[200];
  va_list rest;
  va_start(rest, format);
  vsnprintf(text, sizeof text, format, rest);
  va_end(rest);
  unsigned hash = first;
  for (const char* c = text; *c; ++c) hash = hash * 31 + *c;
  return hash % 100000;
}
static __typeof__(describe)* volatile to_describe = describe;
static __typeof__(snprintf)* volatile to_snprintf = snprintf;
APART static long variadics(void) {
  char text[20];
  return sum_of(3, 1, 2.0, 3, 4.0, 5, 6.0) + to_snprintf(text, sizeof text, "%d %.1f", 123, 4.5) +
         describe(1, "%d %lld %Lg %d %lld %d %d %d %d %d %lld %s", 1, 2LL, 3.5L, 4, 5LL, 6, 7, 8, 9,
                  10, 11LL, "twelve") +
         to_describe(2, "%g %g %g %g %d %g %g %g %g %g %g", .1, .2, .3, .4, 5, .6, .7, .8, .9, 1., 2.);
}

static jmp_buf escape;
APART static void dive(int depth) {
  UNDER_PRESSURE(depth ? dive(depth - 1) : one ? longjmp(escape, 42) : (void)0);
}
APART static long jumps(void) {
  long before = churn();
  if (setjmp(escape) == 42) return before;
  dive(three);
  return -1;
}

static volatile long from_handler;
static void handle(int number) { from_handler = churn() + (number == SIGUSR1); }
APART static long signals(void) {
  signal(SIGUSR1, handle);
  raise(SIGUSR1);
  return from_handler;
}

// A timer's signal comes between any two instructions.
static volatile int ticks;
static void tick(int number) { ticks += churn() >= 0 && number == SIGALRM; }
APART static long interruptions(void) {
  const long right = churn();
  signal(SIGALRM, tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  long wrong = 0;
  while (ticks < 20) wrong += churn() != right;
  setitimer(ITIMER_REAL, &(struct itimerval){{0}}, NULL);
  return wrong;
}

static _Thread_local long own;
APART static void leave(int depth) {
  UNDER_PRESSURE(depth ? leave(depth - 1) : one ? pthread_exit((void*)own) : (void)0);
}
static void* work(void* leaves) {
  own = churn();
  if (leaves) leave(three);
  return (void*)(own + 1);
}
APART static long threads(void) {
  long sum = 0;
  for (long leaves = 0; leaves < 2; ++leaves) {
    pthread_t thread;
    void* result;
    const int error = pthread_create(&thread, NULL, work, (void*)leaves);
    if (error) {
      fprintf(stderr, "pthread_create: %s\n", strerror(error));
      exit(1);
    }
    pthread_join(thread, &result);
    sum += (long)result;
  }
  return sum;
}

APART static long frame_pointers(void) {
  volatile char buffer[three * 100];
  volatile long local = 5;
  buffer[299] = 7;
  long sum = churn() + on_integers[zero](1);
  return sum + buffer[299] + local;
}

static void* outermost;
APART static int unwinds(void) {
  void* frames[64];
  int count = backtrace(frames, 64);
  if (!outermost) outermost = frames[count - 1];
  return count > 2 && frames[count - 1] == outermost;
}
static int (*volatile to_unwinds)(void) = unwinds;
// Only its rare path needs many registers.
APART static long nest(int depth) {
  long result = churn();
  if (__builtin_expect(depth == 2, 0)) {
    UNDER_PRESSURE(result = nest(depth - 1));
    return result;
  }
  return (depth ? nest(depth - 1) : unwinds() + to_unwinds()) * 2 + result;
}
APART static long backtraces(void) {
  volatile char buffer[three];
  buffer[0] = 0;
  return nest(three) + buffer[0];
}

static long odd(long n);
APART static long even(long n) {
  if (n == 0) return churn();
  __attribute__((musttail)) return odd(n - 1);
}
APART static long odd(long n) { __attribute__((musttail)) return even(n - 1); }
APART static long tail_calls(void) { return even(2000000 * one); }

APART static long labels(void) {
  static void* const steps[] = {&&add, &&call, &&add, &&done};
  long sum = 0;
  int next = zero;
  goto* steps[next++];
add:
  sum += 5;
  goto* steps[next++];
call:
  sum += churn();
  goto* steps[next++];
done:
  return sum;
}

__attribute__((weak)) long replaceable(void) { return churn(); }
long aliased(void) { return churn() + 1; }
long alias(void) __attribute__((alias("aliased")));
APART static long other_names(void) { return replaceable() + alias(); }

__attribute__((constructor)) static void start(void) {
  for (int i = 0; i < 24; ++i) longs[i] = i * 1001 + 3, doubles[i] = i * 1.5 + one;
}
static void finish(void) { printf("finish %ld\n", churn()); }

#define TRY(name)                    \
  do {                               \
    long result;                     \
    UNDER_PRESSURE(result = name()); \
    printf(#name " %ld\n", result);  \
  } while (0)

int main(void) {
  atexit(finish);
  if (!unwinds()) abort();
  TRY(callbacks);
  TRY(pointers);
  TRY(arguments);
  TRY(variadics);
  TRY(jumps);
  TRY(signals);
  TRY(interruptions);
  TRY(threads);
  TRY(frame_pointers);
  TRY(backtraces);
  TRY(tail_calls);
  TRY(labels);
  TRY(other_names);
  return 0;
}
