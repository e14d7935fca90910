// A function's final instructions, in order: what is encoded or printed.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon {

/// One change to how a debugger finds the caller's frame. The CFA is the value that the stack
/// pointer had before the call.
struct UnwindRule {
  enum class Kind : uint8_t {
    Cfa,       ///< The CFA is `reg` + `offset`.
    Saved,     ///< The caller's `reg` is at CFA + `offset`.
    Restored,  ///< The caller's `reg` is in `reg` again.
    Signing,   ///< The return address is signed if it was not, and the reverse.
  };
  Kind kind;
  Register reg;
  int32_t offset = 0;

  static UnwindRule of(const Operation& unwind) {
    return {static_cast<Kind>(unwind.modifier), unwind.registers[0], unwind.offset};
  }
};

/// What a collector needs to know of a frame that is in the call just before `returnAddress`.
struct StackMap {
  LabelId returnAddress;
  std::vector<int32_t> words;  ///< The record of docs/stack-maps.md, from its second word on.
};

/// What a personality reads of a function: the Itanium C++ ABI's language-specific data.
struct ExceptionTable {
  /// The calls from `first` up to `end`. An exception from any call that is not listed ends the
  /// program.
  struct Site {
    LabelId first;
    LabelId end;
    LabelId landingPad;   ///< If none, unwinding goes on.
    uint32_t action = 0;  ///< 1 more than an offset in `actions`, or 0 for only a cleanup.
  };
  SymbolId personality;  ///< None if there is no table.
  std::vector<Site> sites;
  std::string actions;
  /// The descriptions of types, or none for null. Selectors count back from `typesBefore`; on ARM,
  /// the lists of filters follow.
  std::vector<SymbolId> types;
  size_t typesBefore = 0;
  std::string filters;  ///< Elsewhere they are here.
};

/// `block` runs its first `ownCount` instructions, then goes on at number `entry` of `keeper`.
struct MergedTail {
  BlockId block;
  uint32_t ownCount;
  BlockId keeper;
  uint32_t entry;
};

struct CodeList {
  /// One with no cause or source of its own takes those of the instruction being expanded.
  [[gnu::always_inline]] Operation& add(const Operation& operation) {
    Operation& added = operations.emplace_back(operation);
    const Cause own = operation.cause, inherited = cause;
    added.cause = own == Cause::Program ? inherited : own;
    added.source = source;
    return added;
  }
  LabelId newLabel() { return LabelId(labelCount++); }
  void bind(LabelId label, unsigned alignment = 0) {
    add({.opcode = generic::kLabel, .symbolic = label, .immediate = alignment});
  }
  /// Follows the instruction that makes `rule` true.
  void unwind(const UnwindRule& rule) {
    add({.opcode = generic::kUnwind,
         .registers = {rule.reg},
         .modifier = static_cast<uint8_t>(rule.kind),
         .offset = rule.offset});
  }

  void dropErased() {
    eraseIf(operations, [](const Operation& each) { return each.opcode == generic::kErased; });
  }

  /// The labels in jump tables, those whose addresses are taken, and landing pads.
  IdVector<LabelId, Flag> indirectTargets() const {
    IdVector<LabelId, Flag> isTarget(labelCount);
    for (const Vector<LabelId>& table : tables) {
      for (const LabelId label : table) isTarget[label] = true;
    }
    for (const Label& named : function->labels) {
      if (named.block) isTarget[LabelId(named.block.index)] = true;
    }
    if (!function->landing) return isTarget;
    for (const CallFacts& call : function->calls) {
      if (call.landingPad) isTarget[call.landingPad] = true;
    }
    return isTarget;
  }

  /// Whether the address of `symbolic` has to be loaded from the global offset table.
  bool needsGot(Symbolic symbolic) const {
    return symbolic.is(Symbolic::Kind::Symbol) &&
           !bindsLocally(function->source->module->symbols[symbolic.symbol()],
                         isPositionIndependent);
  }

  /// Expansions may add literals to it. Its `labels` say which labels have symbols.
  MachineFunction* function = nullptr;
  Vector<Operation> operations;
  /// The label in each entry of each jump table.
  IdVector<TableId, Vector<LabelId>> tables;
  Vector<StackMap> stackMaps;
  ExceptionTable exceptions;
  Vector<MergedTail> mergedTails;  ///< By keeper, then by entry.
  /// Whether debug information names the place before each operation, and that after the last.
  Vector<Flag> isDescribed;
  uint32_t labelCount = 0;
  bool isPositionIndependent = false;  ///< Fit for a shared library, not only for a PIE.
  Cause cause = Cause::Program;
  Value source;
};

}  // namespace tenon
