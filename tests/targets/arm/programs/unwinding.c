// libgcc's unwinder walks through one frame of each shape, and restores what each saved.
#include <stdarg.h>
#include <stdint.h>
#include <unwind.h>

#define FRAME __attribute__((noinline))

static void* returnAddresses[8];
static int depth, matched;
volatile double number = 1.5;
volatile int zero;
void* volatile sink;

static _Unwind_Reason_Code visit(struct _Unwind_Context* context, void* unused) {
  if (matched < depth && (void*)_Unwind_GetIP(context) == returnAddresses[depth - 1 - matched]) {
    ++matched;
  }
  return _URC_NO_REASON;
}

#define ENTER() (returnAddresses[depth++] = __builtin_return_address(0))

FRAME int plain(void) {
  ENTER();
  _Unwind_Backtrace(visit, 0);
  return zero;
}

FRAME int savesFloats(void) {
  const double a = number, b = number;
  ENTER();
  return plain() * a * b;
}

FRAME int middling(void) {
  char local[400];
  sink = local;
  ENTER();
  return savesFloats() + zero;
}

FRAME int probed(void) {
  char local[100000];
  sink = local;
  ENTER();
  return middling() + zero;
}

FRAME int dynamic(int size) {
  const double a = number;
  char local[size];
  sink = local;
  ENTER();
  return probed() * a;
}

FRAME int variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  ENTER();
  const int result = dynamic(va_arg(list, int));
  va_end(list);
  return result + zero;
}

int main(void) { return variadic(1, 9000) + (matched != 6); }
