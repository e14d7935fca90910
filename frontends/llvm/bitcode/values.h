// Makes the values that constants stand for, and decodes the operations that they share with
// instructions.
#pragma once

#include "tenon/frontends/llvm/bitcode/file.h"
#include "tenon/frontends/llvm/translate/operations.h"

namespace tenon::ll::bc {

struct InlineAssemblyRecord {
  explicit InlineAssemblyRecord(Operands<uint64_t> record);

  AssemblySource source;
  bool isIntel;
  bool mayUnwind;
};

class ValueReader {
 protected:
  ValueReader(const File& file, Function& function, const Body& body);

  /// Fails if that value is no constant.
  const Constant& constantNumbered(uint64_t value) const;
  LlType typeOf(const Constant& constant) const { return file_.types.at(in_, constant.type); }
  [[gnu::always_inline]] Operand make(const Constant& constant) {
    const LlType type = typeOf(constant);
    if (constant.code == ConstantCode::Integer && type.isScalar() && type.holdsIntegers())
      return whole(type, function_.constant(type.scalar, constant.payload));
    budget_ = kMostSteps;
    return makeAny(constant, type);
  }
  [[gnu::always_inline]] Operand checked(Operand operand, LlType type) const {
    if (!types_.areEqual(operand.type, type))
      out_.failType(in_.position(), operand.type, types_.describe(type));
    return operand;
  }
  /// The number, if the constant is an integer that a getelementptr can take as it is.
  std::optional<uint64_t> literalIn(const Constant& constant, LlType type) const;
  std::vector<int32_t> picksIn(const Constant& mask, uint32_t lanes);
  /// Of an aggregate or a vector that lists them. Checks their number against its type.
  std::span<const uint64_t> membersOf(const Constant& constant, LlType type) const;
  std::string_view textOf(const Constant& constant, LlType type) const;

  // Each is given the number that bitcode has for the operation, and perhaps its flags.
  Operand binary(uint64_t number, uint64_t flags, Operand left, Operand right);
  Operand cast(uint64_t number, uint64_t flags, Operand from, LlType to);
  Operand compare(uint64_t number, Operand left, Operand right);

  Operand requireVector(Operand operand) const;
  Value requireInteger(Operand operand) const;

  const File& file_;
  const Body& body_;
  Function& function_;
  Place in_;
  TypeTable types_;
  Translator out_;

 private:
  /// Constants may share operands, so that a small file could ask for any amount of work.
  static constexpr uint32_t kMostSteps = 1 << 20;

  Operand makeAny(const Constant& constant, LlType type);
  Operand makeInner(uint64_t value);
  Value makeNumber(const Constant& constant, LlType type);
  Operand makeCompound(const Constant& constant, LlType type);
  Operand makeExpression(const Constant& constant, LlType type);
  Operand makeElementPointer(const Constant& constant);

  uint32_t budget_ = kMostSteps;
};

}  // namespace tenon::ll::bc
