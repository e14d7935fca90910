// Follows LLVM's "Bitcode File Format" as far as the module's triple, which comes before any
// abbreviated record.
#include "tenon/toolchain/bitcode.h"

#include <cstdint>

#include "tenon/ir/support/bits.h"

namespace tenon {
namespace {

constexpr uint64_t kEnterBlock = 1;
constexpr uint64_t kPlainRecord = 3;
constexpr uint64_t kModuleBlock = 8;
constexpr uint64_t kTripleRecord = 2;

/// Reads zeros past the end.
class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  bool isAtEnd() const { return position_ / 8 >= bytes_.size(); }
  uint64_t fixed(unsigned bits) {
    uint64_t value = 0;
    for (unsigned i = 0; i < bits && !isAtEnd(); ++i, ++position_) {
      value |= static_cast<uint64_t>(bytes_[position_ / 8] >> position_ % 8 & 1) << i % 64;
    }
    return value;
  }
  /// The top bit of each chunk says whether another follows.
  uint64_t variable(unsigned chunkBits) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += chunkBits - 1) {
      value |= fixed(chunkBits - 1) << shift % 64;
      if (fixed(1) == 0) return value;
    }
  }
  /// Moves to the start of a word, and then that many further.
  void skipWords(uint64_t count) { position_ = alignUp(position_, 32) + count * 32; }

 private:
  std::string_view bytes_;
  uint64_t position_ = 0;
};

}  // namespace

std::string bitcodeTripleOf(std::string_view bytes) {
  BitReader in(bytes);
  in.skipWords(1);
  unsigned kindBits = 2;
  for (;;) {
    const uint64_t kind = in.fixed(kindBits);
    if (kind == kEnterBlock) {
      const uint64_t block = in.variable(8);
      const uint64_t innerKindBits = in.variable(4);
      in.skipWords(0);
      const uint64_t words = in.fixed(32);
      if (block == kModuleBlock) kindBits = innerKindBits;
      if (block != kModuleBlock) in.skipWords(words);
      continue;
    }
    if (kind != kPlainRecord) return "";
    const uint64_t code = in.variable(6);
    std::string operands;
    for (uint64_t left = in.variable(6); left != 0 && !in.isAtEnd(); --left) {
      operands += static_cast<char>(in.variable(6));
    }
    if (code == kTripleRecord) return operands;
  }
}

}  // namespace tenon
