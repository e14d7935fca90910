/* What the linkers do with each kind of symbol. With -DLIBRARY this is a shared library, and without
   it the program that uses that library. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>

#include "check.h"

extern _Thread_local int inLibrary, inProgram;
extern int sharedData, started, aliasedData;
int sumOfThreadLocals(void);
int* addressInLibrary(void);
int replaced(void), callReplaced(void), callProtected(void), aliased(void);
int (*addressOfReplaced(void))(void);
__attribute__((weak)) extern int absentData, absentFunction(void);

#ifdef LIBRARY
_Thread_local int inLibrary = 1;
static _Thread_local _Alignas(64) long zeroed[600];
__attribute__((tls_model("initial-exec"))) _Thread_local short initialExec = 20;
__attribute__((visibility("hidden"))) _Thread_local char hiddenThreadLocal = 40;
int sharedData = 5, started;
extern int aliasedData __attribute__((alias("sharedData")));

int sumOfThreadLocals(void) {
  long* array = zeroed;
  HIDE(array);
  CHECK((uintptr_t)array % 64 == 0 && array[599] == zeroed[599]);
  return inLibrary + inProgram + zeroed[599]++ + initialExec++ + hiddenThreadLocal++;
}
int* addressInLibrary(void) { return &inLibrary; }

__attribute__((weak)) int replaced(void) { return 1; }
__attribute__((visibility("hidden"))) NOINLINE int hidden(void) { return sharedData; }
__attribute__((visibility("protected"))) NOINLINE int protected(void) { return sharedData + 1; }
int aliased(void) __attribute__((alias("hidden")));
int callReplaced(void) { return replaced(); }
int callProtected(void) { return protected(); }
int (*addressOfReplaced(void))(void) { return replaced; }

__attribute__((constructor)) static void start(void) { started = &absentData ? 9 : 1; }
#else
_Thread_local int inProgram = 300;
static _Thread_local _Alignas(32) char large[70000];
static _Thread_local double afterLarge = 1.5;

int replaced(void) { return 2; }
int protected(void) { return -1; }

static void* useThreadLocals(void* unused) {
  char* array = large;
  HIDE(array);
  CHECK((uintptr_t)array % 32 == 0 && large[69999]++ == 0 && array[69999] == 1);
  CHECK(afterLarge++ == 1.5 && addressInLibrary() == &inLibrary && sumOfThreadLocals() == 361);
  inLibrary += 1000;
  inProgram += 2000;
  CHECK(sumOfThreadLocals() == 3364);
  return unused;
}

__attribute__((section("table"), used)) static const int firstEntry = 3, secondEntry = 4;
__attribute__((section("code"))) NOINLINE int inOwnSection(void) { return sharedData; }
extern const int __start_table[], __stop_table[];
extern const char __start_code[], __stop_code[];
static int weaklyNamed(void) __attribute__((weakref("absentFunction")));
__attribute__((common)) int tentative;

__attribute__((constructor)) static void last(void) { started = started * 10 + 4; }
__attribute__((constructor(2000))) static void second(void) { started = started * 10 + 3; }
__attribute__((constructor(300))) static void first(void) { started = started * 10 + 2; }
__attribute__((destructor(300))) static void endLast(void) { puts("k"); }
__attribute__((destructor)) static void endFirst(void) { putchar('o'); }

int main(void) {
  useThreadLocals(0);
  pthread_t thread;
  CHECK(pthread_create(&thread, 0, useThreadLocals, 0) == 0 && pthread_join(thread, 0) == 0);
  CHECK(inLibrary == 1001 && inProgram == 2300 && afterLarge == 2.5);

  CHECK(started == 1234 && tentative == 0);
  CHECK(!&absentData && !absentFunction && !weaklyNamed);
  CHECK(callReplaced() == 2 && addressOfReplaced() == replaced);
  ++sharedData;
  CHECK(aliased() == 6 && callProtected() == 7 && inOwnSection() == 6);
  CHECK(*(volatile int*)dlsym(RTLD_DEFAULT, "aliasedData") != 0 && !dlsym(RTLD_DEFAULT, "hidden"));
  CHECK(__stop_table - __start_table == 2 && __start_table[0] + __start_table[1] == 7);
  CHECK((uintptr_t)inOwnSection - (uintptr_t)__start_code < (uintptr_t)(__stop_code - __start_code));
}
#endif
