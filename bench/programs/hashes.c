// Hashes short and long keys with each algorithm of xxHash: 64-bit multiplies and rotations.
// Arguments: rounds, and perhaps a text, whose lines and paragraphs are then the keys.

#define XXH_STATIC_LINKING_ONLY
#define XXH_IMPLEMENTATION
#define XXH_VECTOR 0  // The same source on every target.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum { kLongestKey = 1 << 16, kKeys = 30000 };

// From `key` to the end of its line, or now and then of its paragraph.
static size_t sizeInText(const unsigned char* key, int number) {
  const char* end = strstr((const char*)key, number % 8 == 0 ? "\n\n\n" : "\n");
  return end ? end - (const char*)key : 0;
}

int main(int count, char** arguments) {
  static unsigned char data[kLongestKey + 8];
  for (size_t i = 0; i < sizeof data; ++i) data[i] = i * i >> 3;
  FILE* text = count > 2 ? fopen(arguments[2], "r") : NULL;
  if (text) data[fread(data, 1, kLongestKey, text)] = 0;

  uint64_t hash = 0;
  for (int round = count > 1 ? atoi(arguments[1]) : 1; round > 0; --round) {
    for (int i = 0; i < kKeys; ++i) {
      const unsigned char* key = data + (text ? i * 2 : i % 8);
      size_t size = text ? sizeInText(key, i) : i % 200 == 0 ? hash % kLongestKey : hash % 300;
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
