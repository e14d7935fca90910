// Throws through, and lands in, frames of every shape. With -DOUTSIDE it is only `throughOutside`.
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <exception>

#include "check.h"

static volatile int one = 1;

/// Keeps a value of its own in each preserved register while `call` throws past it.
long throughOutside(void (*call)(int), int code);

#ifdef OUTSIDE
long throughOutside(void (*call)(int), int code) {
  const long a = one * 3, b = one * 5, c = one * 7, d = one * 11, e = one * 13, f = one * 17;
  const double x = one * 0.5, y = one * 0.25;
  call(code);
  return a + b * c + d * e + f + long(x / y);
}
#else
namespace {

struct Base {
  virtual ~Base() = default;
  int code = 0;
};
struct Derived : Base {
  explicit Derived(int given) { code = given; }
};

char trail[32];
struct Marks {
  char letter;
  NOINLINE ~Marks() { trail[strlen(trail)] = letter; }
};
bool trailWas(const char* expected) {
  const bool isSame = strcmp(trail, expected) == 0;
  memset(trail, 0, sizeof trail);
  return isSame;
}

/// Its fast path writes next to no register, and so has no frame.
NOINLINE void throwIf(int code) {
  if (code == 1) throw 1;
  if (code == 2) throw Derived(2);
  if (code == 3) throw 3.5;
}

/// Overwrites preserved registers, but only on the way to the throw.
NOINLINE int busy(int code) {
  if (code == 0) return 0;
  const int a = one + 1, b = one + 2, c = one + 3, d = one + 4, e = one + 5, f = one + 6;
  const double x = one * 1.5, y = one * 2.5;
  throwIf(code);
  return a * b + c * d + e * f + int(x * y);
}

NOINLINE void manyValuesSurvive(void (*call)(int)) {
  long a = one, b = one * 2, c = one * 3, d = one * 4, e = one * 5, f = one * 6, g = one * 7;
  double x = one * 0.5, y = one * 1.5, z = one * 2.5;
  int caught = 0;
  for (int code = 0; code < 4 * one; ++code) {
    try {
      a += b, c += d, x += y;
      busy(code & 1);
      e += f, z += x;
      throughOutside(call, code);
      g += a;
    } catch (int thrown) {
      caught += thrown, b += c;
    } catch (const Base& thrown) {
      caught += 10 * thrown.code, y += z;
    }
  }
  CHECK(caught == 22 && a == 31 && b == 32 && c == 19 && e == 17 && g == 10);
  CHECK(x == 16 && y == 11 && z == 9.5 && d == 4 && f == 6);
}

NOINLINE void cleansUp(int code) {
  const Marks a{'a'};
  throwIf(code - 4);
  const Marks b{'b'};
  try {
    const Marks c{'c'};
    throwIf(code);
  } catch (double) {
    const Marks d{'d'};
    throw;
  }
}

void destructorsRunInOrder() {
  const auto trailOf = [](int code, const char* expected) {
    try {
      cleansUp(code);
    } catch (...) {
      const Marks caught{'!'};
    }
    return trailWas(expected);
  };
  CHECK(trailOf(0, "cba") && trailOf(1, "cba!") && trailOf(3, "cdba!") && trailOf(5, "a!"));
}

struct Large {
  long parts[9];
};
NOINLINE Large withStackArguments(Large copy, long a, long b, long c, long d, long e, long f, long g,
                                  long h, int code, ...) {
  va_list rest;
  va_start(rest, code);
  copy.parts[0] = a + b + c + d + e + f + g + h + va_arg(rest, int);
  va_end(rest);
  throwIf(code);
  return copy;
}

NOINLINE void framesOfEveryShape(int size) {
  alignas(128) char aligned[8] = "aligned";
  char* variable = static_cast<char*>(__builtin_alloca(size));
  strcpy(variable, "variable");
  char* address = aligned;
  HIDE(address);
  Large result{{1, 2}};
  for (int code = 0; code < 2 * one; ++code) {
    try {
      result = withStackArguments(result, 1, 2, 3, 4, 5, 6, 7, 8, code, 9 + code);
    } catch (int) {
      result.parts[1] += 5;
    }
  }
  CHECK(result.parts[0] == 45 && result.parts[1] == 7 && uintptr_t(address) % 128 == 0);
  CHECK(strcmp(address, "aligned") == 0 && strcmp(variable, "variable") == 0);
}

void rethrowsLater() {
  std::exception_ptr kept;
  try {
    throwIf(2 * one);
  } catch (...) {
    kept = std::current_exception();
  }
  int code = 0;
  try {
    std::rethrow_exception(kept);
  } catch (Derived& thrown) {
    code = thrown.code;
  }
  CHECK(code == 2);
}

void* waitsToBeCancelled(void*) {
  const Marks cancelled{'x'};
  for (;;) pthread_testcancel(), usleep(100);
}

void cancellationUnwinds() {
  pthread_t thread;
  void* result = nullptr;
  pthread_create(&thread, nullptr, waitsToBeCancelled, nullptr);
  pthread_cancel(thread);
  pthread_join(thread, &result);
  CHECK(result == PTHREAD_CANCELED && trailWas("x"));
}

NOINLINE void promisesNotToThrow() noexcept { throwIf(one); }

}  // namespace

int main() {
#ifdef ASSEMBLY
  __asm__ volatile("nop");
#endif
  manyValuesSurvive(throwIf);
  destructorsRunInOrder();
  framesOfEveryShape(40 * one);
  rethrowsLater();
  cancellationUnwinds();
  std::set_terminate([] { puts("ok"), exit(0); });
  try {
    promisesNotToThrow();
  } catch (...) {
    CHECK(!"left a noexcept function");
  }
}
#endif
