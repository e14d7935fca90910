// What RV64GC and its libgcc both lack: conversions of _Float16, and atomics on bytes.
#include <stdlib.h>
#include <string.h>

#define CHECK(test) ((test) ? (void)0 : exit(__LINE__))

static unsigned short bitsOf(_Float16 half) {
  unsigned short bits;
  memcpy(&bits, &half, sizeof bits);
  return bits;
}

static double meaningOf(int bits) {
  const int exponent = bits >> 10, fraction = bits & 1023;
  return exponent == 0 ? fraction * 0x1p-24 : (1024 + fraction) * 0x1p-25 * (1L << exponent);
}

static void checkHalves(void) {
  for (unsigned short bits = 0; bits < 0x7C00; ++bits) {
    _Float16 half;
    memcpy(&half, &bits, sizeof half);
    const double exact = meaningOf(bits), tie = (exact + meaningOf(bits + 1)) / 2;
    CHECK((float)half == exact && bitsOf((_Float16)-exact) == (bits | 0x8000));
    CHECK(bitsOf((_Float16)tie) == bits + (bits & 1) && bitsOf((float)tie) == bits + (bits & 1));
    CHECK(bitsOf(tie * (1 + 0x1p-52)) == bits + 1 && bitsOf(tie * (1 - 0x1p-52)) == bits);
    CHECK(bitsOf(tie * (1 + 0x1p-100L)) == bits + 1);
  }
  volatile double huge = 1e300, zero = 0;
  volatile _Float16 infinity = huge, undefined = zero / zero;
  CHECK(bitsOf(infinity) == 0x7C00 && infinity > huge && undefined != undefined);
}

static void checkAtomics(void) {
  static _Alignas(4) unsigned char bytes[8] = {1, 2, 255, 4, 5, 6, 7, 8};
  static _Alignas(4) short shorts[2] = {-1, -2};
  unsigned char expected = 3;
  CHECK(__atomic_fetch_add(&bytes[2], 2, __ATOMIC_SEQ_CST) == 255);
  CHECK(__atomic_exchange_n(&bytes[7], 200, __ATOMIC_ACQUIRE) == 8);
  CHECK(!__atomic_compare_exchange_n(&bytes[1], &expected, 9, 0, 5, 5) && expected == 2);
  CHECK(__atomic_compare_exchange_n(&bytes[1], &expected, 9, 0, 5, 5));
  CHECK(memcmp(bytes, (unsigned char[]){1, 9, 1, 4, 5, 6, 7, 200}, sizeof bytes) == 0);
  CHECK(__atomic_fetch_sub(&shorts[1], 5, __ATOMIC_RELEASE) == -2);
  CHECK(shorts[0] == -1 && shorts[1] == -7);
}

int main(void) {
  checkHalves();
  checkAtomics();
}
