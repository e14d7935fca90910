// Exceptions that stop at once, pass cleanups, and skip frames. All its code lies in one section,
// so that a trace of that section is an outside count.
#include <stdio.h>

#define COUNTED __attribute__((noinline, section("counted")))

volatile int sink;

struct Guard {
  COUNTED ~Guard() { sink = sink + 1; }
};

COUNTED void fail(int n) {
  if (n % 3 == 0) throw n;
  if (n % 5 == 0) throw 0.5;
}

COUNTED void skipped(int n) {
  for (int i = 0; i < 2; ++i) fail(n + i * sink);
  sink = sink + 2;
}

COUNTED void guarded(int n) {
  Guard guard;
  skipped(n);
}

COUNTED int main() {
  int caught = 0;
  for (int n = 1; n < 20; ++n) {
    try {
      guarded(n);
      fail(n + 1);
    } catch (int code) {
      caught += code;
    } catch (double) {
      --caught;
    }
  }
  printf("%d %d\n", caught, sink);
  return 3;
}
