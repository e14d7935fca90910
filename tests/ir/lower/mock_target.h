// Targets for testing the legaliser, each with a stand-in for its libgcc, libm and libatomic.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "tenon/ir/interpreter/interpreter.h"
#include "tenon/targets/target.h"

namespace tenon::test {

class MockTarget : public Capabilities {
 public:
  enum class Kind : uint8_t {
    Bare,  ///< Refuses all that it may, but for arithmetic and signed conversions on f32 and f64.
    Partial,  ///< Has some operations only at one width, or only with a promise. It has f80.
    Rich,     ///< Has everything on its integers, f32 and f64, and converts f16.
  };

  /// With 32 bits it uses the EABI's helpers.
  MockTarget(Kind which, unsigned bits);

  bool supports(const Instruction& instruction, Type operand, Features features) const override;
  std::optional<Helper> ownHelper(const Instruction& instruction, Type operand) const override {
    return pointerBits == 32 ? findTarget("arm")->ownHelper(instruction, operand) : std::nullopt;
  }
  /// Whether a value of `type` may remain after lowering.
  bool has(Type type) const;
  /// The first instruction that breaks the promises of capabilities.h; empty if none does.
  std::string findIllegal(const Function& function) const;
  /// Options under which the interpreter can call the runtime's helpers.
  Interpreter::Options runtime() const;
  std::string name() const;

  Kind kind;
  unsigned pointerBits;

 private:
  bool isLegal(const Function& function, Value value) const;
};

/// One of each kind, with 32 bits and with 64.
std::vector<MockTarget> allMockTargets();
inline void PrintTo(const MockTarget& target, std::ostream* out) { *out << target.name(); }

/// What a pure instruction gives; nothing if it traps or may give any value.
std::optional<WideInt> evaluate(const Instruction& instruction, Type operand,
                                std::span<const WideInt> operands);

}  // namespace tenon::test
