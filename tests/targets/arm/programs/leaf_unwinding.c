// A signal's handler unwinds through a leaf that has a frame but has not saved its return address.
#include <signal.h>
#include <stdlib.h>
#include <unwind.h>

static void* inMain;
static volatile int* volatile nowhere;
static volatile int v[9];

static _Unwind_Reason_Code visit(struct _Unwind_Context* context, void* unused) {
  if ((void*)_Unwind_GetIP(context) == inMain) exit(0);
  return _URC_NO_REASON;
}

static void handle(int signal) {
  _Unwind_Backtrace(visit, 0);
  exit(1);
}

__attribute__((noinline)) void leaf(void) {
  volatile int local[40];
  const int a = v[0], b = v[1], c = v[2], d = v[3], e = v[4], f = v[5], g = v[6];
  local[a] = *nowhere;
  v[0] = a, v[1] = b, v[2] = c, v[3] = d, v[4] = e, v[5] = f, v[6] = g;
}

__attribute__((noinline)) void caller(void) {
  inMain = __builtin_return_address(0);
  leaf();
  v[8] = 1;
}

int main(void) {
  signal(SIGSEGV, handle);
  caller();
  return 2;
}
