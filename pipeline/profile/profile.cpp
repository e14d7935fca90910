#include "tenon/pipeline/profile/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

namespace tenon {
namespace {

constexpr std::string_view kProfileMark = "tenon-profile";
constexpr uint64_t kProfileVersion = 1;

uint64_t saturatingSum(uint64_t first, uint64_t second) {
  return first > UINT64_MAX - second ? UINT64_MAX : first + second;
}

/// As one word, with %XX for each byte that is not a visible ASCII character.
std::string escapedName(std::string_view name) {
  std::string word = "@";
  for (const unsigned char byte : name) {
    if (byte > ' ' && byte < 0x7F && byte != '%') {
      word += static_cast<char>(byte);
    } else {
      word += fmt::format("%{:02X}", byte);
    }
  }
  return word;
}

class ProfileReader {
 public:
  explicit ProfileReader(const SourceText& source) : source_(source), rest_(source.text()) {
    nextLine();
  }

  void readInto(Profile& profile) {
    if (word_ != kProfileMark) fail("not a profile; `tenon stats --profile-out` writes one");
    nextWord();
    if (word_ != std::to_string(kProfileVersion)) {
      fail(fmt::format("this Tenon reads profiles of version {}; train again", kProfileVersion));
    }
    endLine();
    while (word_ == "function") readFunction(profile);
    if (word_ != "end") fail(word_.empty() ? "the profile is cut short" : "expected 'function'");
    endLine();
    if (!word_.empty()) fail("text after the end; `tenon merge --profile-out` joins profiles");
  }

 private:
  void readFunction(Profile& profile) {
    const char* start = word_.data();
    nextWord();
    const std::string name = takeName();
    FunctionProfile function{.shape = FlowShape{takeNumber("a shape", 16)},
                             .entries = takeNumber("a count")};
    nextLine();
    while (!word_.empty() && word_.front() <= '9') readBranch(function);
    if (!profile.add(name, std::move(function))) {
      throw source_.errorAt(start, "an earlier record of this function has other edges");
    }
  }

  void readBranch(FunctionProfile& function) {
    const char* start = word_.data();
    const uint64_t block = takeNumber("a block's number");
    if (block >= BlockId::kNone ||
        (!function.branches.empty() && block <= function.branches.back().block.index)) {
      throw source_.errorAt(start, "this block's number is out of order");
    }
    counts_.clear();
    while (!word_.empty() || counts_.size() < 2) counts_.push_back(takeNumber("a count"));
    function.addBranch(BlockId(block), counts_);
    nextLine();
  }

  std::string takeName() {
    if (!word_.starts_with('@')) fail("expected a function's name");
    std::string name;
    for (size_t i = 1; i < word_.size(); ++i) {
      auto byte = static_cast<uint8_t>(word_[i]);
      if (byte == '%') {
        const std::string_view digits = word_.substr(i + 1, 2);
        if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.begin() + 2) {
          fail("expected two hexadecimal digits after each % in this name");
        }
        i += 2;
      }
      name += static_cast<char>(byte);
    }
    nextWord();
    return name;
  }

  uint64_t takeNumber(std::string_view what, int base = 10) {
    uint64_t number = 0;
    const auto [end, fault] = std::from_chars(word_.begin(), word_.end(), number, base);
    if (fault != std::errc() || end != word_.end()) fail(fmt::format("expected {}", what));
    nextWord();
    return number;
  }

  static bool isBlank(char c) { return c == ' ' || c == '\t'; }
  static bool endsLine(char c) { return c == '\n' || c == '\r'; }

  /// The word is empty at the end of a line.
  void nextWord() {
    while (!rest_.empty() && isBlank(rest_.front())) rest_.remove_prefix(1);
    size_t size = 0;
    while (size < rest_.size() && !isBlank(rest_[size]) && !endsLine(rest_[size])) ++size;
    word_ = rest_.substr(0, size);
    rest_.remove_prefix(size);
  }
  /// The word is empty at the end of the text.
  void nextLine() {
    if (!word_.empty()) fail("expected the end of the line");
    for (nextWord(); word_.empty() && !rest_.empty(); nextWord()) rest_.remove_prefix(1);
  }
  void endLine() {
    nextWord();
    nextLine();
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw source_.errorAt(word_.begin(), cause);
  }

  const SourceText& source_;
  std::string_view rest_;
  std::string_view word_;
  std::vector<uint64_t> counts_;
};

std::optional<FunctionProfile> sumOf(const FunctionProfile& first, const FunctionProfile& second) {
  FunctionProfile sum{first.shape, saturatingSum(first.entries, second.entries)};
  auto other = second.branches.begin();
  const auto takeOthersBefore = [&](BlockId block) {
    for (; other != second.branches.end() && other->block < block; ++other) {
      sum.addBranch(other->block, second.countsOf(*other));
    }
  };
  for (const FunctionProfile::Branch& branch : first.branches) {
    takeOthersBefore(branch.block);
    sum.addBranch(branch.block, first.countsOf(branch));
    if (other == second.branches.end() || other->block != branch.block) continue;
    if (other->counts.count != branch.counts.count) return {};
    const auto counts = sum.branches.back().counts.in(sum.counts);
    std::ranges::transform(counts, second.countsOf(*other++), counts.begin(), saturatingSum);
  }
  takeOthersBefore(BlockId());
  return sum;
}

}  // namespace

FlowShape flowShapeOf(const Function& function) {
  uint64_t digest = 0;
  const auto mix = [&](uint64_t word) {
    digest = std::rotl((digest + word + 1) * kGoldenRatio, 29);
  };
  for (const BlockId block : function.blocks.ids()) {
    const Value last = function.blocks[block].last;
    mix(function.edges(block).size());
    for (const Edge& edge : function.edges(block)) mix(edge.target.index);
    for (const Value value : function.instructionsOf(block)) {
      if (function[value].is(Opcode::Call)) mix(function.operands(value).size());
    }
    if (last && function[last].is(Opcode::Switch)) {
      for (const uint64_t number : function.words(last)) mix(number);
    } else if (last && function[last].is(Opcode::Branch)) {
      const Instruction& condition = function[function.resolve(function[last].operands[0])];
      if (condition.is(Opcode::Compare) || condition.is(Opcode::FCompare)) mix(condition.detail);
    }
  }
  const auto isVector = [](const Instruction& each) { return each.type.isVector(); };
  return FlowShape{std::ranges::any_of(function.instructions, isVector) ? digest | kOfVectors
                                                                        : digest};
}

void Profile::read(const SourceText& source) { ProfileReader(source).readInto(*this); }

bool Profile::add(std::string_view name, FunctionProfile function) {
  std::vector<FunctionProfile>& known = functions_[std::string(name)];
  const auto place = std::ranges::lower_bound(known, function.shape, {}, &FunctionProfile::shape);
  if (place == known.end() || place->shape != function.shape) {
    known.insert(place, std::move(function));
    return true;
  }
  std::optional<FunctionProfile> sum = sumOf(*place, function);
  if (sum) *place = std::move(*sum);
  return sum.has_value();
}

std::string Profile::text() const {
  std::string text = fmt::format("{} {}\n", kProfileMark, kProfileVersion);
  for (const auto& [name, shapes] : functions_) {
    for (const FunctionProfile& function : shapes) {
      text += fmt::format("function {} {:016x} {}\n", escapedName(name),
                          static_cast<uint64_t>(function.shape), function.entries);
      for (const FunctionProfile::Branch& branch : function.branches) {
        text += fmt::format("  {}", branch.block.index);
        for (const uint64_t count : function.countsOf(branch)) text += fmt::format(" {}", count);
        text += '\n';
      }
    }
  }
  return text + "end\n";
}

}  // namespace tenon
