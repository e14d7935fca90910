// What lowered functions share: static variables, the display, the allocator, and the code and data
// behind function values. Each is added to the module only if the plan or the code needs it.
#pragma once

#include "tenon/frames/nesting/plan.h"
#include "tenon/ir/builder.h"

namespace tenon::nesting {

/// A place in memory.
struct Spot {
  Value base;
  int32_t offset = 0;
};

/// These count as non-local accesses.
Value loadHidden(Builder& builder, Type type, Spot from);
void storeHidden(Builder& builder, Spot to, Value value);

/// `signature` with more parameters at its end, which lie in `storage`.
Signature extended(Signature signature, std::span<const Type> more,
                   std::vector<Parameter>& storage);

class Support {
 public:
  Support(Nest& nest, const Plan& plan);

  SymbolId staticVariable(VariableId variable) const { return statics_[variable]; }

  /// Where this thread keeps the address of the current record at `depth`.
  Spot displayEntry(Builder& builder, unsigned depth);
  uint32_t displayBytes() const { return displayBytes_; }

  /// Calls the allocation hook.
  Value allocate(Builder& builder, const Extent& extent);

  /// Whether the function's own body takes a closure in place of its inputs.
  bool takesClosure(ScopeId function) const;
  /// What a call of the function's value runs. It takes the closure after the arguments.
  SymbolId entryOf(ScopeId function) const;
  /// The one closure of a function that has no inputs.
  SymbolId constantClosure(ScopeId function);

  /// The types of the parameters that the function's body gains.
  std::vector<Type> hiddenParameters(ScopeId function) const;

 private:
  void defineEntry(ScopeId id, SymbolId entry);
  void defineDefaultAllocator();

  Nest& nest_;
  Module& module_;
  const Plan& plan_;
  IdVector<VariableId, SymbolId> statics_;
  IdVector<ScopeId, SymbolId> entries_;
  IdVector<ScopeId, SymbolId> closures_;
  SymbolId display_;
  uint32_t displayBytes_ = 0;
  SymbolId allocator_;
};

}  // namespace tenon::nesting
