// The system that a target's code is for, in the words by which LLVM IR asks for one.
//
// Input that asks for anything else is refused, since its code would be called, or run, wrongly.
#pragma once

#include "tenon/ir/features.h"
#include "tenon/ir/support/word_list.h"

namespace tenon {

struct AssemblyDialect;

struct System {
  // A triple's first and last parts. The operating system is always Linux.
  WordList architectures;
  WordList environments;
  bool needsEnvironment = false;  ///< Without one, a triple means another ABI.
  std::string_view abi;           ///< The module flag "target-abi".
  /// The values of the module flag "Code Model" that the target's addressing satisfies.
  WordList codeModels = "0 1";
  WordList farCodeModels;  ///< Those that it satisfies once large data is reached through the GOT.
  /// The module flags and attributes that only some targets obey, and this one does.
  WordList ownRequests;
  /// The names of GuardPlace::Base::Thread and GuardPlace::Base::Kernel.
  std::string_view threadGuardBase;
  std::string_view kernelGuardBase;
  bool guardsByThread = false;  ///< The first of those is the usual one.

  // Of "target-cpu" and "target-features".
  WordList refusedProcessors;
  /// Generated code uses these, so they must stay on. Any other may be turned off.
  WordList neededFeatures;
  /// Those of them that may be off after all, in a function that has no floats.
  WordList floatFeatures;
  /// These only permit instructions or tune for a processor, so they may be turned on. No other
  /// may.
  WordList harmlessFeatures;
  WordList refusedFeatures;           ///< Exceptions to the patterns among those.
  std::span<const Feature> features;  ///< Those that generated code uses where they are on.
  /// With this feature, vectors of over 16 bytes travel in registers that Tenon does not have.
  std::string_view wideVectorFeature;
  /// Where the features are left to "target-cpu": the processors that lack that one.
  WordList narrowProcessors = "*";

  // The names of the registers whose values a program may ask for.
  WordList stackPointer;
  WordList framePointer;
  WordList threadPointer;

  const AssemblyDialect* assembly = nullptr;

  bool onlyPermits(std::string_view feature) const {
    return harmlessFeatures.contains(feature) && !refusedFeatures.contains(feature);
  }
};

}  // namespace tenon
