#include "tenon/ir/support/vector.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "tenon/ir/support/id.h"
#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

TEST(Vector, BehavesLikeTheStandardOne) {
  std::mt19937 random(1);
  Vector<std::string> ours;
  std::vector<std::string> standard;
  for (int step = 0; step < 3000; ++step) {
    const std::string text(random() % 40, static_cast<char>('a' + step % 26));
    const size_t place = random() % (ours.size() + 1);
    const auto edit = [&, choice = random() % 8](auto& list) {
      if (choice == 0) list.resize(place + 9, text);
      if (choice == 1) list.insert(list.begin() + place, text);
      if (choice == 2) list.erase(list.begin() + place / 2, list.begin() + place);
      if (choice == 3) list = std::remove_reference_t<decltype(list)>(list);
      if (choice > 3) list.push_back(list.empty() ? text : list.front());
    };
    edit(ours);
    edit(standard);
    ASSERT_TRUE(std::ranges::equal(ours, standard)) << "step " << step;
  }
}

TEST(Vector, OutlivesTheThreadThatFilledIt) {
  Vector<int> numbers;
  std::thread([&] { numbers.assign(100, 7); }).join();
  numbers.resize(5000, 1);
  EXPECT_EQ(std::accumulate(numbers.begin(), numbers.end(), 0), 700 + 4900);
}

TEST(SparedVector, GivesNoneAnElementOfItsOwn) {
  using Key = Id<struct Tag>;
  SparedVector<Key, int> counts(2);
  ++counts[Key()];
  EXPECT_EQ(counts[Key()], 1);
  EXPECT_EQ(std::accumulate(counts.begin(), counts.end(), 0), 0);
}

TEST(SortBy, IsStableAtEveryLength) {
  std::mt19937 random(2);
  for (size_t length = 0; length < 300; length += 1 + length / 8) {
    std::vector<std::pair<uint32_t, size_t>> pairs(length);
    for (size_t i = 0; i < length; ++i) pairs[i] = {random() % 50 << random() % 27, i};
    auto expected = pairs;
    std::ranges::sort(expected);
    sortBy(pairs, [](const auto& pair) { return pair.first; });
    EXPECT_EQ(pairs, expected);
  }
}

TEST(CountLeading, FindsEveryBoundary) {
  const std::vector<size_t> numbers{0, 1, 2, 3, 4, 5, 6};
  for (size_t length = 0; length <= numbers.size(); ++length) {
    for (size_t bound = 0; bound <= length; ++bound) {
      const auto isBelow = [&](size_t number) { return number < bound; };
      EXPECT_EQ(countLeading(std::span(numbers).first(length), isBelow), bound);
    }
  }
}

}  // namespace
}  // namespace tenon
