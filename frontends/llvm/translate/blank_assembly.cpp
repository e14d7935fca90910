// Inline assembly that holds no instruction. Programs use it to hide values from an optimiser, to
// order accesses, and to read or to spill registers.

#include <algorithm>

#include "tenon/frontends/llvm/translate/translator.h"

namespace tenon::ll {
namespace {

/// The argument that shares the place of output `number`, and so gives its value.
std::optional<size_t> inputFor(const Constraints& constraints, size_t number) {
  const std::string_view name = constraints.operands[number].name();
  for (const Constraint& each : constraints.operands) {
    if (!each.isOutput && (each.tie() == number || (!name.empty() && each.name() == name)))
      return each.argument;
  }
  return {};
}

}  // namespace

bool Translator::readsWhatWasLeft(const Constraints& constraints) const {
  const System* system = dialect().system;
  for (size_t number = 0; number < constraints.operands.size(); ++number) {
    const Constraint& each = constraints.operands[number];
    const std::string_view name = each.name();
    if (!each.result || name.empty() || inputFor(constraints, number)) continue;
    if (system == nullptr ||
        !(system->stackPointer.contains(name) || system->framePointer.contains(name) ||
          system->threadPointer.contains(name)))
      return true;
  }
  return false;
}

Value Translator::readRegister(std::string_view name) {
  const System* system = dialect().system;
  if (system == nullptr) return {};
  for (const auto& [names, opcode] : {std::pair(system->stackPointer, Opcode::StackSave),
                                      std::pair(system->framePointer, Opcode::FrameAddress),
                                      std::pair(system->threadPointer, Opcode::ThreadPointer)}) {
    if (names.contains(name)) return builder_.emit({opcode, 0, function_.pointerType()});
  }
  return {};
}

Operand Translator::callBlankAssembly(const CallSite& site, const Constraints& constraints) {
  // Every input counts as used.
  std::vector<Operand> hidden;
  for (const Argument& argument : site.arguments) {
    const Operand operand = argument.operand;
    if (operand.type.isAggregate()) {
      for (const Value lane : lanesOf(operand)) builder_.unary(Opcode::Opaque, lane);
    }
    hidden.push_back(
        operand.type.isAggregate() ? Operand() : mapParts(operand.type, [&](uint32_t i) {
          return builder_.unary(Opcode::Opaque, partOf(operand, i));
        }));
  }
  if (hidden.empty()) builder_.unary(Opcode::Opaque, function_.constant(kI32, 0));
  if (!constraints.clobbers.empty()) builder_.emit({Opcode::SaveRegisters});

  std::vector<Value> results;
  for (size_t number = 0; number < constraints.operands.size(); ++number) {
    const Constraint& output = constraints.operands[number];
    if (!output.isOutput) continue;
    const std::optional<size_t> input = inputFor(constraints, number);
    if (output.argument) {
      if (!input) continue;
      // The two may differ in width, as they share only a register.
      const auto& [address, attributes, text] = site.arguments[*output.argument];
      const Operand value =
          hidden[*input].type.isData() ? hidden[*input] : site.arguments[*input].operand;
      const bool isScalar = attributes.element != kVoid && hidden[*input].type.isData();
      store(isScalar ? recast(value, LlType::of(attributes.element)) : value, address, {});
      continue;
    }
    const LlType type = assemblyResultType(site, constraints, output.result.value());
    // The frame pointer is free to carry an input, unless the function needs it.
    const bool carriesInput =
        input && hidden[*input].type.isData() &&
        !(dialect().system && dialect().system->stackPointer.contains(output.name()));
    Value source = carriesInput ? Value() : readRegister(output.name());
    // An output in no particular register may be anything.
    if (!carriesInput && !source)
      source = builder_.unary(Opcode::Opaque, function_.constant(type.scalar, 0));
    appendParts(results, recast(carriesInput ? hidden[*input]
                                             : whole(LlType::of(function_.typeOf(source)), source),
                                type));
  }
  return constraints.resultCount == 0 ? Operand() : gather(site.result, results);
}

}  // namespace tenon::ll
