/* Arguments that are easy to misplace. One compiler builds this with -DCALLER, another without. */
#include <stdarg.h>
#include <stdbool.h>

#include "check.h"

struct Aligned { _Alignas(16) long first; long second; };
struct Floats { float a, b, c, d; };
struct Words { int word[5]; };
struct __attribute__((packed)) Straddling { int head; long long tail; };
struct Large { long word[200]; };
struct Mixed { double real; long whole; };
#ifdef __SIZEOF_INT128__
typedef __int128 Wide;
#else
typedef long long Wide;
#endif
#define WIDE ((Wide)0x1122334455667788 << (sizeof(Wide) * 8 - 64) | 9)

void alignedAfterOneInteger(int one, struct Aligned aligned);
void pairAfterOnePointer(void* pointer, long long pair);
void wideWithOneRegisterLeft(long a, long b, long c, long d, long e, Wide wide, long long last);
void floatsThatPartlyFit(double a, double b, double c, double d, double e, double f, double g,
                         struct Floats floats, float last);
void splitAcrossTheStack(int one, int two, struct Words words, int last);
void packedAcrossEightbytes(struct Straddling packed, int last);
void copiedAfterOthersAreInPlace(long a, double b, struct Large large, long c, long d, long e,
                                 long f, long g, long h, long i);
void variadic(struct Mixed named, int count, ...);
int boolean(bool truth);

#ifdef CALLER
static void (*volatile indirect)(struct Mixed, int, ...) = variadic;

int main(int argc, char** argv) {
  static struct Large large = {{[0] = 1, [199] = 2}};
  const struct Mixed mixed = {1.5, 2};
  alignedAfterOneInteger(1, (struct Aligned){2, 3});
  pairAfterOnePointer(0, 0x100000002);
  wideWithOneRegisterLeft(1, 2, 3, 4, 5, WIDE, 6);
  floatsThatPartlyFit(1, 2, 3, 4, 5, 6, 7, (struct Floats){8, 9, 10, 11}, 12);
  splitAcrossTheStack(1, 2, (struct Words){{3, 4, 5, 6, 7}}, 8);
  packedAcrossEightbytes((struct Straddling){1, 0x200000003}, 4);
  copiedAfterOthersAreInPlace(argc, 2, large, 3, 4, 5, 6, 7, 8, 9);
  variadic(mixed, 9, mixed, 0.L, 1.L, 2.L, 3.L, 4.L, 5.L, 6.L, 7.L, 8.L, mixed);
  indirect(mixed, 1, mixed, 0.L, mixed);
  CHECK(boolean(argv[0] != 0) == 1 && boolean(argc > 0x7700) == 0);
  puts("ok");
}
#else
void alignedAfterOneInteger(int one, struct Aligned aligned) {
  CHECK(one == 1 && aligned.first == 2 && aligned.second == 3);
}

void pairAfterOnePointer(void* pointer, long long pair) { CHECK(!pointer && pair == 0x100000002); }

void wideWithOneRegisterLeft(long a, long b, long c, long d, long e, Wide wide, long long last) {
  CHECK(a + b + c + d + e == 15 && wide == WIDE && last == 6);
}

void floatsThatPartlyFit(double a, double b, double c, double d, double e, double f, double g,
                         struct Floats floats, float last) {
  CHECK(a + b + c + d + e + f + g == 28 && floats.a == 8 && floats.d == 11 && last == 12);
}

void splitAcrossTheStack(int one, int two, struct Words words, int last) {
  for (int i = 0; i < 5; ++i) CHECK(words.word[i] == i + 3);
  CHECK(one == 1 && two == 2 && last == 8);
}

void packedAcrossEightbytes(struct Straddling packed, int last) {
  CHECK(packed.head == 1 && packed.tail == 0x200000003 && last == 4);
}

void copiedAfterOthersAreInPlace(long a, double b, struct Large large, long c, long d, long e,
                                 long f, long g, long h, long i) {
  CHECK(a == 1 && b == 2 && large.word[0] == 1 && large.word[199] == 2);
  CHECK(c == 3 && d == 4 && e == 5 && f == 6 && g == 7 && h == 8 && i == 9);
}

void variadic(struct Mixed named, int count, ...) {
  va_list list;
  va_start(list, count);
  const struct Mixed first = va_arg(list, struct Mixed);
  for (int i = 0; i < count; ++i) CHECK(va_arg(list, long double) == i);
  const struct Mixed last = va_arg(list, struct Mixed);
  va_end(list);
  CHECK(named.real == 1.5 && named.whole == 2 && first.real == 1.5 && first.whole == 2);
  CHECK(last.real == 1.5 && last.whole == 2);
}

int boolean(bool truth) { return truth; }
#endif
