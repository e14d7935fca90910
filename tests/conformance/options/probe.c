// A little of everything that an option of code generation can change. It includes no header, so
// that options which change the ABI leave it runnable.
int printf(const char*, ...);
void* memcpy(void*, const void*, __SIZE_TYPE__);
void* memset(void*, int, __SIZE_TYPE__);
__SIZE_TYPE__ strlen(const char*);
#define APART __attribute__((noinline))

enum colour { red, green, blue };
struct mixed {
  char tag;
  long long wide;
  unsigned low : 8, high : 16;
  enum colour colour;
};
struct block {
  long words[24];
};
struct __attribute__((packed)) odd {
  char tag;
  int value;
};

int tentative, zeroed[64] = {0}, one = 1;
const int table[] = {3, 1, 4, 1, 5, 9, 2, 6};
const char* const names[] = {"red", "green", "blue"};
static const int unusedConstant = 5;
static int unusedVariable = 6;
__thread int mine = 2;
extern __thread int absentMine __attribute__((weak));
extern char** environ;
_Atomic int shared;
volatile long many[30];
volatile double half = 0.5;
volatile long double third = 1.0L / 3;
__attribute__((section("named"))) int firstNamed = 7, secondNamed = 8;
const unsigned sizes[] = {sizeof(struct mixed), sizeof(enum colour), sizeof(L'x'),
                          sizeof(long double),  (char)-1 < 0,        __alignof__(struct mixed)};

__attribute__((constructor)) static void start(void) { tentative = printf("start\n"); }
__attribute__((destructor)) static void finish(void) { printf("finish\n"); }
__attribute__((cold)) APART void complain(int code) { printf("complaint %d\n", code); }
inline int twice(int x) { return 2 * x; }
extern int twice(int);

APART int leaf(int x) { return x * 3 + table[x & 7]; }
APART int tail(int x) { return leaf(x + 1); }
APART static int hidden(int x) { return leaf(x) + 1; }
int (*volatile pointer)(int) = hidden;
APART int indirect(int x) { return pointer(x) + twice(x); }
APART int theirs(void) { return absentMine; }

APART int choose(int x) {
  switch (x) {
    case 0: return leaf(4) + 2;
    case 1: return tail(x) * 5;
    case 2: return indirect(x) ^ 9;
    case 3: return leaf(leaf(x));
    case 4: return ++mine;
    case 5: return shared += 3;
    case 6: complain(x); return 1;
    case 99: __builtin_trap();
    default: return -1;
  }
}

APART void reverse(void) {
  long held[30];
#pragma clang loop unroll(full)
  for (int i = 0; i < 30; i++) held[i] = many[i];
#pragma clang loop unroll(full)
  for (int i = 0; i < 30; i++) many[i] = held[29 - i];
}

APART int buffers(int count) {
  char small[32], large[20000], sized[count];
  memset(large, 'a', count);
  large[count - 1] = 0;
  memcpy(sized, large, count);
  memcpy(small, sized, count);
  return printf("%s %s\n", small, sized) + strlen(large);
}

APART int scratch(int index) {
  volatile int slots[4];
  for (int i = 0; i < 4; ++i) slots[i] = i;
  return slots[index];
}

APART int sum(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  int total = 0;
  while (count-- > 0) total += __builtin_va_arg(list, int);
  __builtin_va_end(list);
  return total;
}

APART int total(const int* values, int count) {
  int result = 0;
  for (int i = 0; i < count; ++i) result += values[i] * i;
  return result;
}

APART void copy(struct block* to, const struct block* from) { *to = *from; }
APART int unaligned(const struct odd* odd) { return odd->value; }
APART struct mixed mix(struct mixed in) { return ++in.high, in.wide /= one + 2, in; }
APART int overflows(int x) { return x + 1 > x; }
APART int checksLate(int* p) { return *p + (p == 0); }
APART int aliases(int* i, float* f) { return *i = 1, *f = 2, *i; }
APART double polynomial(double x, double y) { return (x * y + 1.0) / 3.0 + 0.0 + (x != x); }
APART float root(float x) { return __builtin_sqrtf(x); }
APART int truncated(double x) { return x; }
APART _Complex double product(_Complex double a, _Complex double b) { return a * b / (a + b); }

int main(void) {
  struct block from = {{1, 2, 3}}, to;
  struct odd odd = {1, 77};
  int number = one, threads = 0;
  float other;
  many[0] = 11;
  reverse();
  copy(&to, &from);
  for (int i = 0; i < 8 * one; ++i) printf("%d ", choose(i));
#pragma omp parallel reduction(+ : threads) num_threads(2)
  ++threads;
  printf("%d %d %d %d\n", buffers(5 * one), scratch(one), sum(2, 3, 4), total(table, 8 * one));
  printf("%ld %ld %d %d\n", many[29], to.words[2], unaligned(&odd), threads);
  printf("%d %s %d\n", (int)mix((struct mixed){1, 90}).wide, names[one], environ != 0);
  printf("%d %d %d\n", overflows(one), checksLate(&number), aliases(&number, &other));
  printf("%.3f %.3f %d %.3f\n", polynomial(half, 3), root(half), truncated(third * 10),
         (double)product(half, 2));
  for (unsigned i = 0; i < 6; ++i) printf("%u ", sizes[i * one]);
  printf("%d %s\n", tentative + zeroed[one] + firstNamed, __FILE__);
}
