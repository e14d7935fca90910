#include "tenon/tests/fuzz/mutate.h"

#include <algorithm>
#include <cctype>
#include <random>
#include <vector>

namespace tenon::fuzz {
namespace {

using Words = std::vector<std::string_view>;

bool isInWord(unsigned char character) {
  return std::isalnum(character) != 0 || std::string_view("_.%@-").contains(character);
}

bool isInLine(char character) { return character != '\n'; }

template <class IsPart>
Words runsIn(std::string_view text, IsPart isPart) {
  Words runs;
  for (auto at = text.begin(); (at = std::find_if(at, text.end(), isPart)) != text.end();) {
    const auto end = std::find_if_not(at, text.end(), isPart);
    runs.emplace_back(std::exchange(at, end), end);
  }
  return runs;
}

constexpr const char* kEdgeNumbers =
    "0 1 -1 2 3 7 8 16 31 32 63 64 127 -128 255 256 2047 2048 -2049 4095 4096 32760 65535 "
    "65536 1048576 16777216 2147483647 -2147483648 4294967295 4294967296 "
    "9223372036854775807 -9223372036854775808 18446744073709551615";

/// Each is a list of words that may stand for one another.
const std::vector<Words>& families() {
  static const std::vector<Words> all = [] {
    std::vector<Words> lists;
    for (const char* list :
         {"i1 i2 i7 i8 i16 i24 i32 i33 i48 i63 i64 i65 i96 i128 i129 i256 ptr",
          "half float double x86_fp80 fp128",
          "f16 f32 f64 f80 f128",
          "add sub mul sdiv udiv srem urem and or xor shl lshr ashr",
          "fadd fsub fmul fdiv frem",
          "eq ne slt sge sgt sle ult uge ugt ule",
          "oeq ogt oge olt ole one ord uno ueq une",
          "zext sext trunc bitcast",
          "sitofp uitofp",
          "fptosi fptoui",
          "undef poison null zeroinitializer true false",
          "internal private weak common external hidden",
          "call tail musttail maytail tailcall",
          "noundef signext zeroext",
          "unordered monotonic acquire release acq_rel seq_cst",
          "plain relaxed acquire release acqrel seqcst",
          "fastcc win64cc preserve_mostcc preserve_allcc preserve_nonecc arm_aapcscc",
          "noinline cold framepointer stackprotector noredzone once checks",
          "softfloat win64 preservemost preserveall preservenone",
          "popcount clz ctz bswap bitreverse opaque",
          "smulhigh umulhigh rotr mul",
          kEdgeNumbers}) {
      lists.push_back(runsIn(list, isInWord));
    }
    return lists;
  }();
  return all;
}

class Mutator {
 public:
  Mutator(const Sample& sample, std::string_view donor, unsigned seed)
      : text_(sample.text), donor_(donor), knobs_(sample.knobs), random_(seed) {}

  std::string run() {
    const Words words = runsIn(text_, isInWord);
    const auto anyLine = [&](std::string_view text) { return any(runsIn(text, isInLine)); };
    const auto anyDonated = [&] { return std::string(any(runsIn(donor_, isInWord))); };
    const std::string_view word = any(words);
    switch (words.empty() ? 0 : random_() % 11) {
      case 0: knobs_ = randomKnobs(); return std::string(text_) + knobs_;
      case 1: return replaced(anyLine(text_), "");
      case 2: return replaced(anyLine(text_).substr(0, 0), std::string(anyLine(donor_)) + '\n');
      case 3: return replaced(word, anyDonated());
      case 4: return replaced(word.substr(0, 0), anyDonated() + ' ');
      case 5:
      case 6: return replacedEverywhere(words, word, relativeOf(word, words));
      default: return replaced(word, relativeOf(word, words));
    }
  }

 private:
  std::string_view any(const Words& words) {
    return words.empty() ? text_ : words[random_() % words.size()];
  }

  std::string randomKnobs() {
    std::string knobs(Sample::kKnobBytes, 0);
    for (char& knob : knobs) knob = static_cast<char>(random_());
    return knobs;
  }

  /// One of its family; or else, one of the text's own words that starts alike.
  std::string_view relativeOf(std::string_view word, const Words& words) {
    const bool isNumber = word.find_first_not_of("-0123456789") == std::string_view::npos;
    if (isNumber) return any(families().back());
    for (const Words& family : families()) {
      if (std::ranges::count(family, word) != 0) return any(family);
    }
    Words alike;
    std::ranges::copy_if(words, std::back_inserter(alike),
                         [&](std::string_view other) { return other[0] == word[0]; });
    return any(alike);
  }

  std::string replaced(std::string_view part, std::string_view with) const {
    return std::string(text_.begin(), part.begin()).append(with).append(part.end(), text_.end()) +
           knobs_;
  }

  std::string replacedEverywhere(const Words& words, std::string_view old, std::string_view with) {
    std::string text;
    const char* copied = text_.begin();
    for (const std::string_view word : words) {
      if (word == old) text.append(std::exchange(copied, word.end()), word.begin()).append(with);
    }
    return text.append(copied, text_.end()) + knobs_;
  }

  std::string_view text_;
  std::string_view donor_;
  std::string knobs_;
  std::minstd_rand random_;
};

}  // namespace

std::string mutate(const Sample& sample, std::string_view donor, unsigned seed) {
  return Mutator(sample, donor, seed).run();
}

}  // namespace tenon::fuzz
