// A system that does not exist: its ABI is the chosen convention, or its machine has more registers
// than the real one. It is a variant of the target, so that every pass treats that convention as
// the platform's, and the code is what a compiler for such a system would write. glue.h makes it
// run.
//
// Calls of four kinds need more than the convention says:
//   - Clang has already turned `va_arg` into code, and the C library reads a `va_list` too. So
//     unnamed arguments take no more registers than a `va_list` has room for.
//   - Nothing can stand between `setjmp` and its caller, so its arguments travel as they really do.
//     Nor before a collector, or the call that goes on unwinding.
//   - A guaranteed tail call cannot preserve the registers of its arguments.
//   - A few that no bridge could carry keep the real convention.
#pragma once

#include <deque>
#include <set>

#include "tenon/frames/placement.h"
#include "tenon/pipeline/conventions/survey.h"
#include "tenon/pipeline/pipeline.h"

namespace tenon {

class ImaginedSystem final : public ConventionSource {
 public:
  ImaginedSystem(Module& module, const CompileOptions& options, const Convention& chosen);

  /// Its Target::physical has the real conventions, and all the registers of both.
  const Target& target() const { return *imagined_; }
  const Convention& realConvention(ConventionName name) const { return *real_->convention(name); }

  const Convention& ofFunction(const Function& function) const override;
  Callee ofCall(const Function& caller, Value call) const override;

  /// The convention from which this system derived `convention`; null if that is not its own. A
  /// call can reach a function of the same family as it is, whatever their prototypes.
  const Convention* familyOf(const Convention& convention) const;
  /// Whether calls of that family use the chosen convention, and that is not the platform's.
  bool isChosen(const Convention* family) const;

 private:
  struct Derived {
    Convention convention;
    const Convention* family;
  };

  void findSpecialCalls();
  bool returnsInMemory(const Signature& signature, const Convention& family) const;
  const Convention& ofSignature(const Signature& signature) const;
  const Convention& forVariadic(const Signature& signature, const Convention& family) const;
  const Convention& derive(Convention convention, const Convention& family) const;

  Module& module_;
  const std::unique_ptr<Target> real_;
  const std::unique_ptr<Target> imagined_;
  bool differs_ = false;
  /// Those of the functions that make guaranteed tail calls, and the convention of those types.
  Prototypes tailCalledTypes_;
  Convention forTailCalls_;
  bool isOnlyForTailCalls_ = false;  ///< If there are such types, others keep the real convention.
  Convention forHiddenResults_;      ///< The chosen one again, as a family of its own.
  std::set<SymbolId> collectors_;    ///< They start a walk of the stack at their return address.
  mutable std::deque<Derived> derived_;
};

}  // namespace tenon
