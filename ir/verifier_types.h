// The half of the verifier that looks at one instruction at a time: its types, and its own fields.
#pragma once

#include <fmt/core.h>

#include "tenon/ir/text/text.h"
#include "tenon/ir/verifier.h"

namespace tenon::verification {

template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Value culprit, const char* format,
                                                 Arguments... arguments) {
  [[maybe_unused]] const auto shown = [](auto argument) {
    if constexpr (std::is_same_v<decltype(argument), Type>) {
      return printType(argument);
    } else if constexpr (std::is_same_v<decltype(argument), Opcode>) {
      return infoOf(argument).text;
    } else {
      return argument;
    }
  };
  throw Fault{culprit, fmt::format(fmt::runtime(format), shown(arguments)...)};
}

class TypeVerifier {
 protected:
  explicit TypeVerifier(const Function& function)
      : function_(function), pointer_(function.pointerType()) {}

  template <class... Arguments>
  void require(bool holds, const char* format, Arguments... arguments) const {
    if (!holds) [[unlikely]] {
      fail(value_, format, arguments...);
    }
  }

  // Both throw a Fault.
  void checkTypes(const Instruction& instruction);
  void checkSignature(const Signature& signature) const;

  const Function& function_;
  Type pointer_;
  Value value_;  ///< The instruction being checked.

 private:
  Type operandType(const Instruction& instruction, size_t index) const;
  void expectOperand(const Instruction& instruction, size_t index, Type type) const;
  void expectResult(const Instruction& instruction, Type type) const;
  void expectInteger(const Instruction& instruction, Type type) const;
  void expectFloat(const Instruction& instruction, Type type) const;
  Type referenceLike(Type found) const;
  void expectUniform(const Instruction& instruction, size_t first = 0) const;
  void checkPhiTypes(Type type) const;
  void checkComparison(const Instruction& instruction) const;
  void checkVectorOperation(const Instruction& instruction) const;
  void checkAccess(const Instruction& instruction, Ordering meaningless) const;
  void checkAccessToReference(const Instruction& access) const;
  void checkAtomic(const Instruction& instruction) const;
  void checkParameter(const Instruction& instruction) const;
  void expectList(std::span<const Value> values, std::span<const tenon::Parameter> declared,
                  const char* noun) const;
  void checkCall(const Instruction& call) const;
  void checkClosure(const Instruction& closure) const;
  void checkResult(const Instruction& result) const;
  void checkLandingPad(const Instruction& pad) const;
  void checkInvoke(const Instruction& invoke) const;
  void checkTerminator(const Instruction& instruction);
  void checkCases(Type type);

  std::vector<uint64_t> cases_;
};

}  // namespace tenon::verification
