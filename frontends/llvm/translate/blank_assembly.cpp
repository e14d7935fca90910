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
  std::vector<std::vector<Value>> hidden;
  for (const Argument& argument : site.arguments) {
    std::vector<Value>& scalars = hidden.emplace_back();
    for (const Value value : scalarsOf(argument.operand)) {
      scalars.push_back(builder_.unary(Opcode::Opaque, value));
    }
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
      const bool isScalar = attributes.element != kVoid && !hidden[*input].empty();
      store(isScalar ? gather(LlType::of(attributes.element),
                              regroup(builder_, hidden[*input], attributes.element, 1))
                     : gather(site.arguments[*input].operand.type, hidden[*input]),
            address, {});
      continue;
    }
    const LlType type = assemblyResultType(site, constraints, output.result.value());
    // The frame pointer is free to carry an input, unless the function needs it.
    const bool carriesInput =
        input && !hidden[*input].empty() &&
        !(dialect().system && dialect().system->stackPointer.contains(output.name()));
    std::vector<Value> source =
        carriesInput ? hidden[*input] : std::vector{readRegister(output.name())};
    // An output in no particular register may be anything.
    if (!source[0]) source[0] = builder_.unary(Opcode::Opaque, function_.constant(type.scalar, 0));
    appendTo(results, regroup(builder_, source, type.scalar, type.lanes()));
  }
  return constraints.resultCount == 0 ? Operand() : gather(site.result, results);
}

}  // namespace tenon::ll
