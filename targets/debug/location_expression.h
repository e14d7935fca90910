// Writes DWARF's expressions for what a cell holds (DWARF 4, section 2.6).
#pragma once

#include "tenon/targets/debug/function_description.h"

namespace tenon {

class ExpressionWriter {
 public:
  ExpressionWriter(FunctionDescription& out, const RegisterFile& registers)
      : out_(out), bytes_(out.expressions), registers_(registers) {}

  /// Gives all that was written since the last call.
  Slice take();

  void putRegister(Register reg);
  /// Leaves the value of `cell` on the stack.
  void push(const Thing& cell);
  /// Where a piece of `bytes` bytes is, which `steps` compute from `cell`.
  void putLocation(const Thing& cell, std::span<const ExpressionStep> steps, bool isAddress,
                   unsigned bytes);
  /// Ends the location of part of a variable. If that is empty, the part is nowhere.
  void endPiece(uint32_t bytes);

 private:
  void putStep(ExpressionStep step);
  void putNumbered(dwarf::Op first, dwarf::Op extended, Register reg);

  FunctionDescription& out_;
  ByteBuffer& bytes_;
  const RegisterFile& registers_;
  uint32_t taken_ = 0;
};

}  // namespace tenon
