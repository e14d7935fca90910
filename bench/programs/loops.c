// Thirty small loops of different kinds, which clang may vectorise. None was used for tuning.
// Arguments: rounds, and the name of a loop.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kCount = 1000, kRoom = 8 * kCount, kTurns = 8000 };

// X(name, the type of `out`, the type of `a` and `b`, the work for each `i`)
// clang-format off
#define LOOPS(X) \
  X(adler, uint32_t, uint8_t, sum += (n - i) * a[i]) \
  X(hamming, uint8_t, uint8_t, sum += a[i] != b[i]) \
  X(energy, int16_t, int16_t, sum += (a[i] * a[i]) >> 4) \
  X(newlines, uint8_t, uint8_t, sum += a[i] == '\n' || a[i] == '\r') \
  X(characters, uint8_t, int8_t, sum += a[i] > -65) \
  X(checksum, uint16_t, uint16_t, sum += a[i]) \
  X(threshold, uint8_t, uint8_t, out[i] = a[i] > k ? 255 : 0) \
  X(darken, uint8_t, uint8_t, out[i] = a[i] > b[i] ? a[i] - b[i] : 0) \
  X(median, uint8_t, uint8_t, const int low = MIN(a[i], a[i + 1]), high = MAX(a[i], a[i + 1]); out[i] = MAX(low, MIN(high, a[i + 2]))) \
  X(sobel, int16_t, uint8_t, out[i] = a[i] + 2 * a[i + 64] + a[i + 128] - a[i + 2] - 2 * a[i + 66] - a[i + 130]) \
  X(halve, uint8_t, uint8_t, out[i] = (a[2 * i] + a[2 * i + 1] + b[2 * i] + b[2 * i + 1] + 2) >> 2) \
  X(premultiply, uint32_t, uint32_t, out[i] = ((a[i] & 0xFF00FF) * (a[i] >> 24) >> 8 & 0xFF00FF) | (a[i] & 0xFF000000)) \
  X(chroma, uint8_t, uint8_t, out[i] = (-38 * a[3 * i] - 74 * a[3 * i + 1] + 112 * a[3 * i + 2] + 32896) >> 8) \
  X(rot13, uint8_t, uint8_t, const uint8_t letter = (a[i] | 32) - 'a'; out[i] = a[i] + (letter < 13 ? 13 : letter < 26 ? -13 : 0)) \
  X(widen, uint32_t, uint8_t, out[i] = a[i]) \
  X(nibbles, uint8_t, uint8_t, out[i] = a[2 * i] << 4 | (a[2 * i + 1] & 15)) \
  X(zigzag, uint32_t, int32_t, out[i] = (uint32_t)a[i] << 1 ^ a[i] >> 31) \
  X(gain, int16_t, int16_t, const int louder = a[i] * k >> 3; out[i] = MAX(-32768, MIN(32767, louder))) \
  X(midSide, int32_t, int16_t, out[2 * i] = (a[i] + b[i]) >> 1; out[2 * i + 1] = a[i] - b[i]) \
  X(quarterRound, uint32_t, uint32_t, const uint32_t mixed = out[i] ^ (a[i] + b[i]); out[i] = mixed << 7 | mixed >> 25) \
  X(bitset, uint64_t, uint64_t, out[i] = (out[i] | a[i]) & ~b[i]) \
  X(residue, uint32_t, uint32_t, out[i] = a[i] % 65521) \
  X(shortest, int32_t, int32_t, out[i] = MIN(a[i], (b[i] >> 1) + k)) \
  X(quantise, int32_t, float, out[i] = (int32_t)(a[i] * 37.5F + (a[i] < 0 ? -0.5F : 0.5F))) \
  X(ratio, float, float, out[i] = a[i] / (1 + fabsf(b[i]))) \
  X(magnitude, float, float, out[i] = a[2 * i] * a[2 * i] + a[2 * i + 1] * a[2 * i + 1]) \
  X(smoothstep, float, float, const float t = MAX(0, MIN(1, a[i])); out[i] = t * t * (3 - 2 * t)) \
  X(heat, double, double, out[i] = a[i + 33] + 0.1 * (a[i + 1] + a[i + 32] + a[i + 34] + a[i + 65] - 4 * a[i + 33])) \
  X(butterfly, double, double, out[i] = a[i] + 0.7 * b[i]; out[i + kCount] = a[i] - 0.7 * b[i]) \
  X(promote, double, float, out[i] = copysign(a[i], b[i]) * 0.1)
// clang-format on
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define MAX(x, y) ((x) > (y) ? (x) : (y))

#define DEFINE(name, Out, In, ...)                                                                \
  __attribute__((noinline)) uint32_t name(Out* restrict out, const In* a, const In* b, int n, int k) { \
    uint32_t sum = 0;                                                                             \
    for (int i = 0; i < n; ++i) {                                                                 \
      __VA_ARGS__;                                                                                \
    }                                                                                             \
    return sum;                                                                                   \
  }                                                                                               \
  static uint32_t name##Turns(int turns) {                                                        \
    static _Alignas(64) Out out[kRoom];                                                           \
    static _Alignas(64) In in[2][kRoom];                                                          \
    uint32_t hash = 1;                                                                            \
    for (int i = 0; i < 2 * kRoom; ++i) {                                                         \
      hash = hash * 1664525 + 1013904223;                                                         \
      in[i % 2][i / 2] = (In)0.5 == 0 ? (In)hash : (In)((int32_t)hash / 1e9);                     \
    }                                                                                             \
    while (turns-- > 0) { \
 __asm__ volatile("" ::: "memory"); /* No turn may be left out. */ \
 hash += name(out, in[0], in[1], kCount, 9 + turns % 4); \
 } \
    for (size_t i = 0; i < 2 * kCount * sizeof *out; ++i) hash = hash * 33 + ((uint8_t*)out)[i];  \
    return hash;                                                                                  \
  }
LOOPS(DEFINE)

int main(int count, char** arguments) {
  if (count != 3) return 2;
#define RUN(name, ...) \
  if (strcmp(arguments[2], #name) == 0) return printf("%08x\n", name##Turns(kTurns * atoi(arguments[1]))) < 0;
  LOOPS(RUN)
  return 2;
}
