// Inline assembly that holds no instruction. Programs use it to hide values from an optimiser, to
// order accesses, and to read or to spill registers.

#include <fmt/core.h>

#include <charconv>

#include "tenon/frontends/llvm/translate/translator.h"

namespace tenon::ll {
namespace {

/// What a clobber may name that is no register with a value in it.
constexpr WordList kStatuses = "memory cc dirflag fpsr flags nzcv cpsr";

struct Output {
  std::string_view reg;           ///< Empty unless the constraint names one.
  std::optional<size_t> address;  ///< The argument that it is stored through, if it is no result.
  std::optional<size_t> input;    ///< The argument that shares its place, and so gives its value.
};

struct Constraints {
  std::vector<Output> outputs;
  bool clobbersRegisters = false;
};

std::string_view registerIn(std::string_view constraint) {
  takeUntil(constraint, '{');
  return takeUntil(constraint, '}');
}

Constraints parseConstraints(std::string_view text) {
  Constraints constraints;
  std::vector<Output>& outputs = constraints.outputs;
  for (size_t argument = 0; !text.empty();) {
    const std::string_view one = takeUntil(text, ',');
    const std::string_view reg = registerIn(one);
    if (one.starts_with('~')) {
      constraints.clobbersRegisters |= !kStatuses.contains(reg);
    } else if (one.starts_with('=')) {
      outputs.push_back({reg});
      if (one.find('*') != one.npos) outputs.back().address = argument++;
    } else if (!one.starts_with('!')) {
      size_t tied = outputs.size();
      std::from_chars(one.begin() + one.starts_with('%'), one.end(), tied);
      for (size_t i = 0; i < outputs.size(); ++i) {
        if (i == tied || (!reg.empty() && reg == outputs[i].reg)) outputs[i].input = argument;
      }
      ++argument;
    }
  }
  return constraints;
}

}  // namespace

bool isBlankAssembly(std::string_view text) {
  // Where a statement could start, each of these marks either opens a comment or is an error.
  for (size_t at; (at = text.find_first_not_of(" \t\r\n;")) != text.npos;) {
    text.remove_prefix(at);
    if (text.starts_with("/*") && text.find("*/", 2) != text.npos) {
      text.remove_prefix(text.find("*/", 2) + 2);
    } else if (text.starts_with('#') || text.starts_with('@') || text.starts_with("//")) {
      takeUntil(text, '\n');
    } else {
      return false;
    }
  }
  return true;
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

Operand Translator::callAssembly(const CallSite& site, std::string_view constraintText) {
  checkAttributes(site);
  const LlType result = site.result;
  const Constraints constraints = parseConstraints(constraintText);
  const size_t resultCount =
      std::ranges::count_if(constraints.outputs, [](const Output& each) { return !each.address; });
  const bool isStruct = result.is(LlType::Kind::Struct) && resultCount > 1;
  const auto isMissing = [&](const Output& each) {
    return std::max(each.address, each.input) >= std::optional(site.arguments.size()) ||
           (each.address &&
            !site.arguments[*each.address].operand.type.isIdenticalTo(types_.pointer()));
  };
  if (resultCount != (isStruct          ? types_.memberCount(result)
                      : result.isData() ? 1
                                        : 0) ||
      std::ranges::any_of(constraints.outputs, isMissing)) {
    in_.failAt(site.at, "these constraints do not match the arguments and results");
  }

  // Every input counts as used.
  std::vector<std::vector<Value>> hidden;
  for (const Argument& argument : site.arguments) {
    std::vector<Value>& scalars = hidden.emplace_back();
    for (const Value value : scalarsOf(argument.operand)) {
      scalars.push_back(builder_.unary(Opcode::Opaque, value));
    }
  }
  if (hidden.empty()) builder_.unary(Opcode::Opaque, function_.constant(kI32, 0));
  if (constraints.clobbersRegisters) builder_.emit({Opcode::SaveRegisters});

  std::vector<Value> results;
  for (size_t index = 0; const Output& output : constraints.outputs) {
    if (output.address) {
      if (!output.input) continue;
      // The two may differ in width, as they share only a register.
      const auto& [address, attributes, text] = site.arguments[*output.address];
      const std::vector<Value>& input = hidden[*output.input];
      const bool isScalar = attributes.element != kVoid && !input.empty();
      store(isScalar ? gather(LlType::of(attributes.element),
                              regroup(builder_, input, attributes.element, 1))
                     : gather(site.arguments[*output.input].operand.type, input),
            address, {});
      continue;
    }
    const LlType type = isStruct ? types_.member(result, index++).type : result;
    if (type.isAggregate()) in_.failAt(site.at, "an aggregate cannot be an output of assembly");
    // The frame pointer is free to carry an input, unless the function needs it.
    const bool carriesInput =
        output.input && !hidden[*output.input].empty() &&
        !(dialect().system && dialect().system->stackPointer.contains(output.reg));
    std::vector<Value> source =
        carriesInput ? hidden[*output.input] : std::vector{readRegister(output.reg)};
    if (!source[0] && !output.reg.empty()) {
      in_.failAt(site.at,
                 fmt::format("inline assembly that reads what was left in '{}' is not supported",
                             output.reg));
    }
    // An output in no particular register may be anything.
    if (!source[0]) source[0] = builder_.unary(Opcode::Opaque, function_.constant(type.scalar, 0));
    appendTo(results, regroup(builder_, source, type.scalar, type.lanes()));
  }
  return resultCount == 0 ? Operand() : gather(result, results);
}

}  // namespace tenon::ll
