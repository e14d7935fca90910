/* What a program may ask of the machine itself: registers, the frame, breakpoints, odd atomics. */
#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include "check.h"

#if defined __x86_64__
#define SAVED "r13"
#define STACK "rsp"
#elif defined __aarch64__
#define SAVED "x21"
#define STACK "sp"
#elif defined __arm__
#define SAVED "r5"
#define STACK "sp"
#else
#define SAVED "s3"
#define STACK "sp"
#endif

static volatile long seven = 7;
register uintptr_t stack_pointer __asm__(STACK);

static NOINLINE void empty_assembly_keeps_values(void) {
  register long named __asm__(SAVED) = seven;
  __asm__ volatile("/* a comment */ ; \n # and another" : "+r"(named));
  CHECK(named == 7);
  long copied = 0;
  __asm__("" : "=g"(copied) : "0"(seven + 1));
  CHECK(copied == 8);
  int narrow[3] = {1, 2, 3};
  __asm__("" : "=g"(narrow[1]) : "0"(-seven));
  CHECK(narrow[0] == 1 && narrow[1] == -7 && narrow[2] == 3);
  long wide = -1;
  __asm__("" : "=g"(wide) : "0"((unsigned char)seven));
  CHECK(wide == 7);
  register uintptr_t top __asm__(STACK);
  __asm__ volatile("" : "=r"(top));
  CHECK(top == stack_pointer);
}

static NOINLINE void *own_cfa(void) { return __builtin_dwarf_cfa(); }
static _Thread_local int in_thread;

static NOINLINE void builtins_read_the_machine(void) {
  CHECK((uintptr_t)own_cfa() == stack_pointer);
  CHECK((uintptr_t)__builtin_thread_pointer() - (uintptr_t)&in_thread + 4096 < 8192);
  const uint64_t before = __builtin_readcyclecounter();
  CHECK(__builtin_readcyclecounter() - before < 1ULL << 40);
#ifndef __riscv /* Clang has no such builtin there. */
  static const int modes[] = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  for (int i = 0; i < 4; i++) {
    __builtin_set_flt_rounds(i);
    CHECK(fegetround() == modes[i]);
  }
  fesetround(FE_TONEAREST);
#endif
}

/* A conservative collector finds a pointer that its mutator holds only in a register. */
static char cell;
static uintptr_t *bottom;
static volatile uintptr_t disguised;
static NOINLINE int is_on_stack(void) {
  for (volatile uintptr_t *p = (uintptr_t *)stack_pointer; p < bottom; p++) {
    if (~*p == disguised) return 1;
  }
  return 0;
}
static NOINLINE int collect(void) {
  __builtin_unwind_init();
  volatile int found = is_on_stack();
  return found;
}
static NOINLINE void registers_reach_the_stack(void) {
  char *root = (char *)~disguised;
  HIDE(root);
  CHECK(collect());
  *root = 1;
}

static sigjmp_buf escape;
static void leave(int signal) { siglongjmp(escape, signal); }

static void a_breakpoint_is_no_crash(void) {
  signal(SIGTRAP, leave);
  signal(SIGILL, leave);
  const int raised = sigsetjmp(escape, 1);
  if (raised == 0) __builtin_debugtrap();
  CHECK(raised == SIGTRAP);
}

/* Under the thread's stack lies one guard page, and under that memory that must stay untouched. */
enum { kPage = 4096, kBelow = 1 << 20, kStack = 1 << 18 };
static NOINLINE void overflow(void) {
  volatile char array[kStack + kBelow / 2 + seven];
  array[0] = 1;
}
static void *run_over_guard(void *unused) {
  static char room[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, 0);
  if (sigsetjmp(escape, 1)) return &cell;
  overflow();
  return 0;
}
static void a_dynamic_allocation_hits_the_guard(void) {
  char *memory = mmap(0, kBelow + kStack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory + kBelow - kPage, kPage, PROT_NONE);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, memory + kBelow, kStack);
  pthread_t thread;
  void *hit = 0;
  pthread_create(&thread, &attributes, run_over_guard, 0);
  pthread_join(thread, &hit);
  CHECK(hit);
}

/* Each lies across two cache lines. */
static _Alignas(64) char lines[128];
#define ODD_ATOMIC(Type)                                                                  \
  do {                                                                                    \
    typedef Type Odd __attribute__((aligned(1)));                                         \
    Odd *p = (Odd *)(lines + 56 + seven);                                                 \
    Type expected = 9;                                                                    \
    __atomic_store_n(p, 3, __ATOMIC_RELEASE);                                             \
    CHECK(__atomic_fetch_add(p, 2, __ATOMIC_RELAXED) == 3);                               \
    CHECK(__atomic_fetch_nand(p, 6, __ATOMIC_SEQ_CST) == 5);                              \
    CHECK(__atomic_exchange_n(p, 8, __ATOMIC_SEQ_CST) == ~4);                             \
    CHECK(!__atomic_compare_exchange_n(p, &expected, 1, 0, 5, 5) && expected == 8);       \
    CHECK(__atomic_compare_exchange_n(p, &expected, 1, 0, 5, 5));                         \
    CHECK(__atomic_load_n(p, __ATOMIC_ACQUIRE) == 1);                                     \
  } while (0)

static void under_aligned_atomics_work(void) {
  ODD_ATOMIC(int16_t);
  ODD_ATOMIC(int32_t);
  ODD_ATOMIC(int64_t);
#ifdef __SIZEOF_INT128__
  ODD_ATOMIC(__int128);
#endif
}

int main(void) {
  uintptr_t here = 0;
  bottom = &here;
  disguised = ~(uintptr_t)&cell;
  registers_reach_the_stack();
  empty_assembly_keeps_values();
  builtins_read_the_machine();
  a_breakpoint_is_no_crash();
  a_dynamic_allocation_hits_the_guard();
  under_aligned_atomics_work();
  puts("ok");
}
