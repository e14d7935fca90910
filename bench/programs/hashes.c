// Hashes short and long keys with each algorithm of xxHash: 64-bit multiplies and rotations.

#define XXH_STATIC_LINKING_ONLY
#define XXH_IMPLEMENTATION
#define XXH_VECTOR 0  // No SIMD intrinsics.
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

enum { kLongestKey = 1 << 16, kKeys = 30000 };

int main(int count, char** arguments) {
  static unsigned char data[kLongestKey + 8];
  for (size_t i = 0; i < sizeof data; ++i) data[i] = i * i >> 3;

  uint64_t hash = 0;
  for (int round = count > 1 ? atoi(arguments[1]) : 1; round > 0; --round) {
    for (int i = 0; i < kKeys; ++i) {
      const unsigned char* key = data + i % 8;
      size_t size = i % 200 == 0 ? hash % kLongestKey : hash % 300;
      hash ^= XXH32(key, size, (uint32_t)hash);
      hash += XXH64(key, size, hash);
      hash ^= XXH3_64bits_withSeed(key, size, hash);
      XXH128_hash_t wide = XXH3_128bits_withSeed(key, size, hash);
      hash += wide.low64 ^ wide.high64;
    }
    printf("%016" PRIx64 "\n", hash);
  }
  return 0;
}
