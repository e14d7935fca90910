// Gives LLVM's words their meanings. Bitcode has a number for each word, so it shares the tables.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tenon::ll {

enum CharacterClass : uint8_t { kBlank = 1, kInName = 2, kStructural = 4, kStartsSuffix = 8 };

inline constexpr auto kCharacterClasses = [] {
  std::array<uint8_t, 256> classes{};
  const auto mark = [&](std::string_view characters, CharacterClass kind) {
    for (const unsigned char character : characters) classes[character] |= kind;
  };
  mark(" \t\r", kBlank);
  mark("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789$._-", kInName);
  mark("()[]{}<>\";,\n", kStructural);
  classes[0] = kStructural;
  mark("*(a", kStartsSuffix);  // Of a type: a pointer, parameters or `addrspace`.
  return classes;
}();

inline bool isOfClass(char character, CharacterClass kind) {
  return (kCharacterClasses[static_cast<unsigned char>(character)] & kind) != 0;
}

template <class Meaning>
struct Keyword {
  std::string_view text;
  Meaning meaning;
};

/// Finds the keyword at a position without first measuring the word there: two characters choose a
/// chain, and one masked load tests each keyword on it. Earlier keywords are tried first.
template <class Meaning, size_t kCount>
class KeywordTable {
 public:
  constexpr explicit KeywordTable(const Keyword<Meaning> (&keywords)[kCount]) {
    for (size_t index = kCount; index-- > 0;) {
      const std::string_view text = keywords[index].text;
      std::array<char, kPrefix> prefix{};
      std::array<char, kPrefix> mask{};
      for (size_t i = 0; i < text.size() && i < kPrefix; ++i) {
        prefix[i] = text[i];
        mask[i] = ~0;
      }
      uint8_t& chain = chains_[chainOf(prefix.data())];
      entries_[index] = {std::bit_cast<uint64_t>(prefix), std::bit_cast<uint64_t>(mask),
                         keywords[index], chain};
      chain = index + 1;
    }
  }

  [[gnu::always_inline]] const Keyword<Meaning>* match(const char* at) const {
    uint64_t prefix = 0;
    std::memcpy(&prefix, at, kPrefix);
    for (unsigned link = chains_[chainOf(at)]; link != 0; link = entries_[link - 1].next) {
      const Entry& entry = entries_[link - 1];
      const std::string_view text = entry.keyword.text;
      if ((prefix & entry.mask) != entry.prefix || isOfClass(at[text.size()], kInName)) continue;
      if (text.size() <= kPrefix || endsAlike(text, at)) return &entry.keyword;
    }
    return nullptr;
  }

  /// For a word that stands by itself. Null if it is no keyword.
  constexpr const Meaning* find(std::string_view word) const {
    for (const Entry& entry : entries_) {
      if (entry.keyword.text == word) return &entry.keyword.meaning;
    }
    return nullptr;
  }
  constexpr bool hasMeaning(Meaning meaning) const {
    return std::ranges::any_of(entries_,
                               [&](const Entry& each) { return each.keyword.meaning == meaning; });
  }

 private:
  static constexpr size_t kPrefix = sizeof(uint64_t);
  struct Entry {
    uint64_t prefix;
    uint64_t mask;
    Keyword<Meaning> keyword;
    uint8_t next;
  };
  /// Compares the last word of a long keyword; the few of over two words differ there too.
  static bool endsAlike(std::string_view text, const char* at) {
    const size_t last = text.size() - kPrefix;
    return std::memcmp(text.data() + last, at + last, kPrefix) == 0;
  }
  static constexpr uint8_t chainOf(const char* at) { return at[0] * 9 + at[1] * 2; }

  std::array<uint8_t, 256> chains_{};
  std::array<Entry, kCount> entries_{};
};

template <class Meaning, size_t kCount>
constexpr KeywordTable<Meaning, kCount> keywords(const Keyword<Meaning> (&list)[kCount]) {
  return KeywordTable<Meaning, kCount>(list);
}

/// For an enumeration whose members have these names, in order.
template <class Meaning, size_t kCount>
constexpr auto keywordsInOrder(const std::string_view (&names)[kCount]) {
  Keyword<Meaning> list[kCount]{};
  for (size_t i = 0; i < kCount; ++i) list[i] = {names[i], static_cast<Meaning>(i)};
  return keywords(list);
}

}  // namespace tenon::ll
