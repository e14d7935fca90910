#include "tenon/pipeline/conventions/choice.h"

#include <fmt/core.h>

#include "tenon/ir/support/error.h"
#include "tenon/ir/support/paths.h"
#include "tenon/pipeline/conventions/built_in.h"
#include "tenon/pipeline/conventions/convention_file.h"
#include "tenon/pipeline/conventions/machine.h"

namespace tenon {
namespace {

ConventionChoice named(const Target& target, const std::string& name) {
  if (foldedExtensionOf(name) == ".toml")
    return readConventionFile(SourceText::fromFile(name), target);
  return {builtInConvention(target, name == "auto" || name == kPerFunction ? "platform" : name)};
}

/// Adds what follows from the rest of the convention and from the options.
void complete(Convention& convention, const CompileOptions& options) {
  const Target& target = *options.target;
  convention.preservesByCount = false;
  // No function changes these, so no bridge need save them.
  convention.preserved |=
      convention.reserved & target.convention(ConventionName::Platform)->preserved;
  if (options.keepsFramePointer) convention.preserved.add(target.registers.framePointer);

  if (convention.results.general.empty()) convention.returnsResultAddress = false;
  for (const Register reg : convention.arguments.general) {
    if (reg == convention.resultAddress) convention.resultAddress = {};
  }
}

}  // namespace

ConventionLimits conventionLimitsOf(const Target& target, unsigned registers) {
  const ConventionChoice choice = chooseConvention({.target = &target, .registerLimit = registers});
  const RegisterSet all = preservableRegisters(choice.machine ? *choice.machine : target);
  return {all.general().size(), all.size() - all.general().size(),
          static_cast<unsigned>(choice.convention.arguments.general.size())};
}

bool areAlike(Convention first, const Convention& second) {
  first.name = second.name;
  return first == second;
}

bool isImagined(const CompileOptions& options) {
  return options.boundary == Boundary::Ideal ||
         (options.target != nullptr &&
          options.registerLimit > machineSizesOf(*options.target).real);
}

bool freesFunctions(const CompileOptions& options) {
  // A swept number makes a convention that is to be measured alone, like a named one.
  return (options.convention == kPerFunction || options.convention == "auto") &&
         !options.preservedFloats && !options.argumentRegisters;
}

bool looksAcrossCalls(const CompileOptions& options) {
  if (options.emit == Emit::Ir) return false;
  const bool isWanted = options.optimizationLevel > 0 || options.convention == kPerFunction;
  return options.isInterprocedural.value_or(isWanted && freesFunctions(options));
}

ConventionChoice chooseConvention(const CompileOptions& options) {
  const std::shared_ptr<Target> machine = roomFor(*options.target, options.registerLimit);
  const Target& target = machine ? *machine : *options.target;
  ConventionChoice choice = named(target, options.convention);
  const size_t argumentsBefore = choice.convention.arguments.general.size();
  if (machine) {
    keepRegistersFor(choice.convention, options.registerLimit, *machine);
    shrinkToFit(choice.convention, target);
    for (auto& [name, convention] : choice.overrides) shrinkToFit(convention, target);
    choice.machine = machine;
  }
  if (options.preservedFloats) {
    preserveFirst(choice.convention, RegisterClass::Float, *options.preservedFloats, target);
  }
  if (options.argumentRegisters) {
    std::vector<Register>& arguments = choice.convention.arguments.general;
    const size_t wanted = *options.argumentRegisters;
    keepFirst(arguments, wanted <= argumentsBefore ? std::min(wanted, arguments.size()) : wanted);
  }
  complete(choice.convention, options);
  for (auto& [name, convention] : choice.overrides) complete(convention, options);
  return choice;
}

}  // namespace tenon
