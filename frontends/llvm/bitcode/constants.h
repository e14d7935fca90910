// The globals and constants of a file, still as records.
//
// Values are numbered in one sequence: the module's globals and constants, and then, afresh for
// each function, its parameters, its own constants and its instructions.
#pragma once

#include "tenon/frontends/llvm/bitcode/bitstream.h"

namespace tenon::ll::bc {

struct Constant {
  ConstantCode code;
  uint32_t type;
  /// An integer's bits; a global's place in the file's `globals`; or else a
  /// Slice of the operands.
  uint64_t payload;

  bool isText() const { return code == ConstantCode::String || code == ConstantCode::CString; }
};

class ConstantPool {
 public:
  Slice read(Block block);
  std::span<const uint64_t> operandsOf(const Constant& constant) const {
    return std::bit_cast<Slice>(constant.payload).in(operands_);
  }
  /// Without the zero that ends a CString.
  std::string_view textOf(const Constant& constant) const {
    const auto [first, count] = std::bit_cast<Slice>(constant.payload);
    return {text_.data() + first, count};
  }

  /// The module's come first, so that their places are their numbers.
  Vector<Constant> all;
  uint32_t moduleCount = 0;

 private:
  Vector<uint64_t> operands_;
  Vector<char> text_;
};

/// The operands that follow the flags of a getelementptr: its type, and then pairs of a type and a
/// value.
std::pair<uint64_t, Operands<uint64_t>> elementPointerIn(ConstantCode code,
                                                         Operands<uint64_t> record);

}  // namespace tenon::ll::bc
