// The system that a target's code is for, in the words by which LLVM IR asks for one.
//
// Input that asks for anything else is refused, since its code would be called, or run, wrongly.
#pragma once

#include "tenon/ir/features.h"
#include "tenon/ir/support/word_list.h"

namespace tenon {

struct AssemblyDialect;

/// An intrinsic of LLVM's that stands for one instruction of the target.
struct TargetIntrinsic {
  WordList names;  ///< Without the `llvm.` and the architecture before them, or the types after.
  /// The result, a colon, then the arguments: `v` goes in a vector register, `n` in a general one,
  /// and `c` is a constant.
  std::string_view types;
  uint16_t row = 0;    ///< Its opcode in the target's table.
  uint8_t detail = 0;  ///< For the target's selector.
  /// One that is not a pure function of up to three operands has no row, and is inline assembly.
  std::string_view assembly;
  std::string_view constraints;
};

/// What vectorised code often computes, and some vector units have an intrinsic for. Operands are
/// unsigned unless the name says otherwise.
enum class Idiom : uint8_t {
  AverageUp,
  AverageDown,
  Distance,
  SignedDistance,
  ShiftEitherWay,  ///< Left by a positive amount, and right by a negative one.
  SignedShiftEitherWay,
  PackSigned,    ///< Saturates signed lanes to half their size,
  PackUnsigned,  ///< or to the unsigned range of that size.
  SumOfPair,     ///< Of neighbouring lanes, in a lane twice their size.
  SignedSumOfPair,
  SumOfProducts,   ///< Likewise, of the products of two signed vectors.
  SumOfDistances,  ///< Of eight bytes.
};

struct IdiomRow {
  /// Its intrinsic is the first in `table` whose names start with `name`.
  constexpr IdiomRow(Idiom which, uint8_t sizes, std::span<const TargetIntrinsic> table,
                     std::string_view name)
      : idiom(which), laneBytes(sizes) {
    while (!table[intrinsic].names.text.starts_with(name)) ++intrinsic;
  }
  Idiom idiom;
  uint8_t laneBytes;  ///< The sum of the sizes of lanes that it takes.
  int32_t intrinsic = 0;
};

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
  /// With all of these, vectors of 32 bytes travel in one register.
  Features wideVectors = 0;
  /// With this one, wider vectors travel in registers that Tenon does not have.
  std::string_view widerVectorFeature;
  /// Where the features are left to "target-cpu": the processors that surely lack that one.
  WordList narrowProcessors = "*";

  std::string_view intrinsicPrefix;
  std::span<const TargetIntrinsic> intrinsics;
  std::span<const IdiomRow> idioms;

  // The names of the registers whose values a program may ask for.
  WordList stackPointer;
  WordList framePointer;
  WordList threadPointer;

  const AssemblyDialect* assembly = nullptr;

  bool passesWideVectors(Features own) const {
    return wideVectors != 0 && (wideVectors & ~own) == 0;
  }
  bool onlyPermits(std::string_view feature) const {
    return harmlessFeatures.contains(feature) && !refusedFeatures.contains(feature);
  }
};

}  // namespace tenon
