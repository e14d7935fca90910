#include "tenon/ir/support/uint128.h"

#include <gtest/gtest.h>

#include <random>

namespace tenon {
namespace {

TEST(PortableUint128, AgreesWithTheCompilersOwnType) {
  const auto results = []<class T>(T /*type*/, uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto any = [&] {
      const T high = T(random()) << 64;
      const T bits = seed % 5 == 0 ? ~T(0) : high | random();
      return bits >> random() % 128;
    };
    const T x = any(), y = any() | 1;
    const unsigned n = random() % 128;
    std::vector<uint64_t> words;
    for (const T each : {x + y, x - y, x * y, x / y, x % y, x & y, -x, x << n, x >> n, T(x < y),
                         T(x == y), T(int64_t(random())), T(int32_t(random()))})
      words.insert(words.end(), {uint64_t(each), uint64_t(each >> 64)});
    return words;
  };
  for (uint64_t seed = 0; seed < 2000; ++seed)
    ASSERT_EQ(results(PortableUint128(), seed), results(Uint128(), seed)) << seed;
}

}  // namespace
}  // namespace tenon
