// Where a reader of bitcode is, and the operands of the record that it has reached.
#pragma once

#include <span>
#include <utility>

#include "tenon/frontends/llvm/translate/cursor.h"
#include "tenon/ir/support/source_text.h"

namespace tenon::ll::bc {

/// Bitcode has no lines, so an error names the global that it is about, and gives a byte's offset.
class Place final : public Cursor {
 public:
  explicit Place(const SourceText& source) : Cursor(source.text().begin()), source_(source) {}

  void moveTo(const char* at) { at_ = at; }
  std::string_view bytes() const { return source_.text(); }
  std::string_view nameAt(const char* /*at*/) const override;
  [[noreturn, gnu::noinline]] void failDamaged(const char* what) const;

  std::string_view holder;  ///< The global that is being read.
  std::string_view named;   ///< The last that it has named.

 private:
  Error errorAt(const char* at, std::string_view cause) const override;

  const SourceText& source_;
  mutable std::string spelling_;
};

template <class Word>
class Operands {
 public:
  Operands(const Place& in, std::span<const Word> words)
      : in_(&in), next_(words.data()), end_(next_ + words.size()) {}

  size_t size() const { return end_ - next_; }
  bool empty() const { return next_ == end_; }
  [[gnu::always_inline]] Word take() {
    if (empty()) in_->failDamaged("a record is too short");
    return *next_++;
  }
  /// For one that older versions lack, or that is left out when it is 0.
  Word takeIfAny() { return empty() ? 0 : *next_++; }
  std::span<const Word> take(uint64_t count) {
    if (count > size()) in_->failDamaged("a record is too short");
    return {std::exchange(next_, next_ + count), size_t(count)};
  }
  std::string takeText(uint64_t count) {
    const std::span<const Word> characters = take(count);
    return {characters.begin(), characters.end()};
  }
  std::string takeRest() { return takeText(size()); }
  /// The element of `table` that the next operand chooses.
  [[gnu::always_inline]] const auto& takeFrom(const auto& table) {
    const Word index = take();
    if (index >= std::size(table)) in_->failDamaged("an operand is out of range");
    return table[index];
  }

 private:
  const Place* in_;
  const Word* next_;
  const Word* end_;
};

}  // namespace tenon::ll::bc
