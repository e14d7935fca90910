// The container of bitcode (LLVM's "Bitcode File Format"): blocks, which hold records and blocks.
//
// A record is a code and some numbers. Either each is a VBR6, or an abbreviation gives their
// widths. A VBR6 is chunks of six bits, of which the highest says that another follows:
//
//   100011 000001   is 3 + (1 << 5)
//
// A block states its length, so one that nobody enters costs nothing.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <optional>

#include "tenon/frontends/llvm/bitcode/codes.h"
#include "tenon/frontends/llvm/bitcode/place.h"
#include "tenon/ir/support/bits.h"
#include "tenon/ir/support/id.h"

namespace tenon::ll::bc {

/// A cursor over bits. The zeros after a file's end let it check its bounds once for each number.
class Bits {
 public:
  /// Both are counted in bits from the start of the file.
  Bits(const Place& in, uint64_t position, uint64_t end)
      : in_(&in), bytes_(in.bytes().begin()), position_(position), end_(end) {}

  uint64_t position() const { return position_; }
  uint64_t left() const { return end_ - position_; }
  const char* byte() const { return bytes_ + position_ / 8; }

  /// Of up to 32 bits.
  [[gnu::always_inline]] uint64_t fixed(unsigned width) {
    const uint64_t value = window() & ((1ULL << width) - 1);
    skip(width);
    return value;
  }
  [[gnu::always_inline]] uint64_t vbr6() {
    constexpr uint64_t kMore = 0b100000, kChunk = 0b11111;
    const uint64_t bits = window();
    if ((bits & kMore) == 0) {
      skip(6);
      return bits & kChunk;
    }
    const uint64_t low = (bits & kChunk) | (bits >> 1 & kChunk << 5);
    if ((bits & kMore << 6) == 0) {
      skip(12);
      return low;
    }
    if ((bits & kMore << 12) != 0) return vbr(6);
    skip(18);
    return low | (bits >> 2 & kChunk << 10);
  }
  [[gnu::always_inline]] uint64_t vbr(unsigned width) {
    const uint64_t more = 1ULL << (width - 1);
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += width - 1) {
      const uint64_t chunk = fixed(width);
      value |= (chunk & (more - 1)) << shift % 64;
      if (chunk < more) return value;
    }
  }
  [[gnu::always_inline]] void skip(uint64_t bits) {
    position_ += bits;
    if (position_ > end_) in_->failDamaged("it ends too soon");
  }
  void moveTo(const Bits& copy) { position_ = copy.position_; }
  void alignToWord() { skip(-position_ % 32); }
  /// A number of things that each take at least a bit.
  [[gnu::always_inline]] uint64_t count() {
    const uint64_t number = vbr6();
    if (number > left()) in_->failDamaged("it ends too soon");
    return number;
  }

 private:
  [[gnu::always_inline]] uint64_t window() const {
    uint64_t word = 0;
    std::memcpy(&word, byte(), sizeof word);
    return word >> position_ % 8;
  }

  const Place* in_;
  const char* bytes_;
  uint64_t position_;
  uint64_t end_;
};

/// How one operand is written.
struct Encoding {
  enum class Kind : uint8_t { Fixed, Vbr6, Vbr, Char6 };
  Kind kind;
  uint8_t width = 0;
  uint64_t literal = 0;  ///< Of a fixed one without bits.
};
struct Abbreviation {
  Encoding code;
  Vector<Encoding> scalars;
  // An array or a blob may follow those.
  std::optional<Encoding> element;
  bool hasBlob = false;
};
/// The abbreviations that every block of each kind starts with.
using BlockInfo = std::array<Vector<Abbreviation>, 32>;

/// Where a block lies.
struct Extent {
  BlockCode code = BlockCode::None;
  unsigned width = 2;  ///< Of the number that starts each entry.
  uint64_t begin = 0;
  uint64_t end = 0;
};

class Block {
 public:
  Block(Place& in, const BlockInfo& info, Extent extent);

  /// Moves to the next record or block; false at the end. A record's operands must then be read.
  [[gnu::always_inline]] bool next() {
    const uint64_t id = bits_.fixed(width_);
    inner_.code = BlockCode::None;
    if (id < kPlainRecord) [[unlikely]]
      return readStructure(id);
    startRecord(id);
    return true;
  }
  /// Likewise, but passes over blocks, and tells errors where it is.
  bool nextRecord();

  /// The block that it has reached. Its code is None at a record.
  const Extent& inner() const { return inner_; }
  Block enter() const { return {in_, info_, inner_}; }
  /// What is left of it, which is enough to resume if it has defined no abbreviation.
  Extent rest() const;
  const char* position() const { return bits_.byte(); }

  template <class Codes = uint32_t>
  Codes code() const {
    return static_cast<Codes>(code_);
  }
  /// Adds them to `to`, each cut to the size of its elements.
  template <class Word>
  [[gnu::always_inline]] void readOperands(Vector<Word>& to) {
    Bits bits = bits_;  // A copy can stay in registers.
    const auto extend = [&](size_t count) {
      to.resizeUnset(to.size() + count);
      return std::span(to.end() - count, count);
    };
    if (abbreviation_ == nullptr) {
      for (Word& operand : extend(bits.count())) operand = bits.vbr6();
    } else {
      const Encoding* encoding = abbreviation_->scalars.begin();
      for (Word& operand : extend(abbreviation_->scalars.size()))
        operand = readScalar(bits, *encoding++);
      if (const std::optional<Encoding> element = abbreviation_->element) {
        for (Word& operand : extend(bits.count())) operand = readScalar(bits, *element);
      } else if (abbreviation_->hasBlob) {
        const uint64_t size = bits.count();
        bits.alignToWord();
        blob_ = {bits.byte(), size_t(size)};
        bits.skip(alignUp(8 * size, 32));
      }
    }
    bits_.moveTo(bits);
  }
  /// Good until the next record's are read.
  Operands<uint64_t> operands();
  std::string_view blob() const { return blob_; }

  /// For the block that holds the BlockInfo.
  BlockInfo readInfo();

 private:
  enum : uint64_t { kEnd, kInnerBlock, kAbbreviation, kPlainRecord, kFirstAbbreviated };

  [[gnu::always_inline]] static uint64_t readScalar(Bits& bits, const Encoding& encoding) {
    using enum Encoding::Kind;
    if (encoding.kind == Fixed) return bits.fixed(encoding.width) + encoding.literal;
    if (encoding.kind == Vbr6) return bits.vbr6();
    if (encoding.kind == Vbr) return bits.vbr(encoding.width);
    return "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"[bits.fixed(6)];
  }
  [[gnu::always_inline]] void startRecord(uint64_t id) {
    if (id == kPlainRecord) {
      abbreviation_ = nullptr;
      code_ = bits_.vbr6();
      return;
    }
    id -= kFirstAbbreviated;
    if (id >= inherited_.size() + own_.size()) in_.failDamaged("an abbreviation is not defined");
    abbreviation_ = id < inherited_.size() ? &inherited_[id] : &own_[id - inherited_.size()];
    code_ = readScalar(bits_, abbreviation_->code);
  }
  bool readStructure(uint64_t id);
  Abbreviation readAbbreviation();

  Place& in_;
  const BlockInfo& info_;
  Bits bits_;
  BlockCode kind_;
  unsigned width_;
  std::span<const Abbreviation> inherited_;
  Vector<Abbreviation> own_;

  Extent inner_;
  uint32_t code_ = 0;
  const Abbreviation* abbreviation_ = nullptr;
  Vector<uint64_t> operands_;
  std::string_view blob_;
};

}  // namespace tenon::ll::bc
