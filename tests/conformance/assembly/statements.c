// Each kind of operand, and each form of GNU assembly, on every target. Prints what fails.
#include <stdint.h>
#include <stdio.h>

#define CHECK(holds) \
  if (!(holds)) printf("line %d: %s\n", __LINE__, #holds)
#define NOINLINE static __attribute__((noinline))

typedef int32_t Lanes __attribute__((vector_size(16)));
long counter = 40;
long from_top_level(void);

// Only assembly calls it, and as the platform would.
static __attribute__((used, noinline)) long difference(long a, long b) { return a - b; }

#if defined(__x86_64__)
#define JUMP "jmp "
#define IF_ZERO(operand, label) "test " operand ", " operand "; jz " label "\n"
#define ADD(to, from) "add " from ", " to "\n"
#define RETURN_SEVEN "mov $7, %eax; ret"

register long stack __asm__("rsp");

NOINLINE void check_target(long one) {
  unsigned char carry;
  unsigned long sum = -one;
  __asm__("add %2, %0" : "+r"(sum), "=@ccc"(carry) : "erm"(one));
  CHECK(sum == 0 && carry);

  uint16_t swapped = 0x1200 + one;
  __asm__("xchg %b0, %h0" : "+Q"(swapped));
  CHECK(swapped == 0x0112);

  unsigned __int128 product;
  __asm__("mulq %2" : "=A"(product) : "a"(one << 62), "rm"(one << 3));
  CHECK(product == (unsigned __int128)2 << 64);

  long pair[2] = {one, 5}, second, address;
  __asm__("{mov %H1, %0|wrong}; add $%c2, %0" : "=&r"(second) : "o"(pair), "n"(-3));
  __asm__("lea %a1, %0" : "=r"(address) : "r"(pair + 1));
  CHECK(second == 2 && address == (long)&pair[1]);

  Lanes lanes = {one, 2, 3, 4};
  __asm__("paddd %1, %0" : "+x"(lanes) : "x"(lanes));
  CHECK(lanes[0] == 2 && lanes[3] == 8);

  // Nine rounds would overflow the x87 stack, were anything left on it.
  for (int round = 0; round < 9; ++round) {
    long double rest = 16 + one, sine, cosine, scaled;
    double kept;
    long rounded;
    __asm__("fprem" : "+t"(rest) : "u"(5.0L));
    __asm__("fsincos" : "=t"(cosine), "=u"(sine) : "0"(rest - 2));
    __asm__("fyl2x" : "=t"(scaled) : "0"(rest * 4), "u"(3.0L) : "st(1)");
    __asm__("fistpll %0" : "=m"(rounded) : "t"(scaled) : "st");
    __asm__("fld %1; fadd %%st, %%st" : "=&t"(kept) : "f"((double)rest));
    CHECK(rest == 2 && cosine == 1 && sine == 0 && rounded == 9 && kept == 4);
  }

  long a = 50, b = 7 + one, result;
  __asm__ volatile("sub $128, %%rsp; call %P[callee]; add $128, %%rsp"
                   : "=a"(result), "+D"(a), "+S"(b), "+r"(stack)
                   : [callee] "X"(difference)
                   : "rcx", "rdx", "r8", "r9", "r10", "r11", "memory");
  CHECK(result == 42);
}
#elif defined(__aarch64__)
#define JUMP "b "
#define IF_ZERO(operand, label) "cbz " operand ", " label "\n"
#define ADD(to, from) "add " to ", " to ", " from "\n"
#define RETURN_SEVEN "mov x0, 7; ret"

NOINLINE void check_target(long one) {
  int is_lower, word = one;
  __asm__("cmp %w1, %2" : "=@cclo"(is_lower) : "r"(word), "I"(4096));
  __asm__("str %w1, %0" : "=Q"(word) : "rZ"(0));
  CHECK(is_lower && word == 0);

  Lanes lanes = {one, 2, 3, 4};
  float half = one;
  __asm__("add %0.4s, %1.4s, %1.4s" : "=w"(lanes) : "x"(lanes));
  __asm__("fmul %s0, %s0, %s1" : "+w"(half) : "w"(0.5F));
  CHECK(lanes[0] == 2 && lanes[3] == 8 && half == 0.5);

  register long scratch __asm__("x16") = one;
  long pooled;
  __asm__("ldr %1, =0x123456789; lsl x16, x16, 4" : "+r"(scratch), "=r"(pooled));
  CHECK(scratch == 16 && pooled == 0x123456789);
}
#elif defined(__arm__)
#define JUMP "b "
#define IF_ZERO(operand, label) "cmp " operand ", #0; beq " label "\n"
#define ADD(to, from) "add " to ", " to ", " from "\n"
#define RETURN_SEVEN "mov r0, #7; bx lr"

NOINLINE void check_target(long one) {
  _Alignas(8) uint64_t stored = 0xFFFFFFFF, wide;
  __asm__("ldrexd %0, %H0, %1; clrex" : "=&r"(wide) : "Q"(stored));
  __asm__("adds %Q0, %Q0, %1; adc %R0, %R0, %2" : "+&r"(wide) : "r"(one), "I"(0x100) : "cc");
  CHECK(wide == 0x10100000000);

#ifdef __ARM_NEON
  Lanes lanes = {one, 2, 3, 4};
  __asm__("vadd.i32 %q0, %q0, %q1; vmov.f64 %e0, %f0" : "+w"(lanes) : "w"(lanes));
  CHECK(lanes[0] == 6 && lanes[3] == 8);
#endif

  float single = one;
  double twice;
  __asm__("vadd.f32 %1, %1, %1; vcvt.f64.f32 %P0, %1" : "=w"(twice), "+t"(single));
  CHECK(twice == 2);

  register long scratch __asm__("ip") = one;
  long pooled;
  __asm__("ldr %1, =0x12345678; lsl ip, ip, #4" : "+r"(scratch), "=r"(pooled));
  CHECK(scratch == 16 && pooled == 0x12345678);
}
#else
#define JUMP "j "
#define IF_ZERO(operand, label) "beqz " operand ", " label "\n"
#define ADD(to, from) "add " to ", " to ", " from "\n"
#define RETURN_SEVEN "li a0, 7; ret"

NOINLINE void check_target(long one) {
  int word = 5, old;
  __asm__("amoswap.w %0, %z2, %1" : "=r"(old), "+A"(word) : "rJ"(0));
  __asm__("add%i1 %0, %0, %1; add%i2 %0, %0, %2" : "+&r"(old) : "rI"(-9), "rI"(one));
  CHECK(word == 0 && old == -3);

  // An int is compared as a whole register, which the text has left with its upper half clear.
  __asm__("li %0, 0xFFFFFFFF" : "=r"(word));
  CHECK(word < one);

  float single = one;
  double twice;
  __asm__("fadd.s %1, %1, %1; fcvt.d.s %0, %1" : "=f"(twice), "+f"(single));
  CHECK(twice == 2);

  register long scratch __asm__("t1") = one;
  __asm__("slli t1, t1, 4" : "+r"(scratch));
  CHECK(scratch == 16);
}
#endif

__asm__(".pushsection .text\n.p2align 2\n.type from_top_level, %function\n"
        "from_top_level: " RETURN_SEVEN "\n.popsection");

__attribute__((naked, noinline)) static long naked_difference(long a, long b) {
  __asm__(JUMP "difference");
}

NOINLINE long classify(long a, long b) {
  long sum = 10;
  __asm__ goto(ADD("%0", "%[b]") IF_ZERO("%[a]", "%l[first]") IF_ZERO("%[b]", "%l[second]")
               : "+&r"(sum)
               : [a] "r"(a), [b] "r"(b)
               : "cc"
               : first, second);
  return sum;
first:
  return -sum;
second:
  return 100 + sum;
}

// Each copy has a label of its own, and the branch around it has far to go.
static inline __attribute__((always_inline)) void skip_padding(void) {
  __asm__ volatile(JUMP "over%=\n.space 40000\nover%=:" :);
}

int main(int count, char** arguments) {
  check_target(count);
  CHECK(from_top_level() == 7);
  CHECK(naked_difference(counter, count) == 39);
  CHECK(classify(count, 2) == 12 && classify(0, count) == -11 && classify(count, 0) == 110);
  if (count & 2) skip_padding();
  skip_padding();
  puts("done");
}
