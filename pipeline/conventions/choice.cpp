#include "tenon/pipeline/conventions/choice.h"

#include <fmt/core.h>

#include "tenon/ir/support/error.h"
#include "tenon/ir/support/paths.h"
#include "tenon/pipeline/conventions/built_in.h"
#include "tenon/pipeline/conventions/convention_file.h"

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

ConventionLimits conventionLimitsOf(const Target& target) {
  const RegisterSet all = preservableRegisters(target);
  const unsigned general = (all & RegisterSet::all(RegisterClass::General)).size();
  const size_t arguments = target.convention(ConventionName::Platform)->arguments.general.size();
  return {general, all.size() - general, static_cast<unsigned>(arguments)};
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
  const Target& target = *options.target;
  if (options.registerLimit != 0 && options.registerLimit < target.registers.fewestGeneral) {
    throw UsageError(fmt::format("{} needs at least {} general registers", target.platform.name,
                                 target.registers.fewestGeneral));
  }
  ConventionChoice choice = named(target, options.convention);
  if (options.preservedFloats) {
    preserveFirst(choice.convention, RegisterClass::Float, *options.preservedFloats, target);
  }
  if (options.argumentRegisters) {
    keepFirst(choice.convention.arguments.general, *options.argumentRegisters);
  }
  complete(choice.convention, options);
  for (auto& [name, convention] : choice.overrides) complete(convention, options);
  return choice;
}

}  // namespace tenon
