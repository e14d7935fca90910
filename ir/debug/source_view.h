// A function as its source sees it: the scopes, the variables, and what each variable holds.
//
// A *binding* says that from here on a variable has some value. It is no instruction, and uses
// none, so it can change no decision. It follows an instruction, or starts a block:
//
//   %y = add %x, 4          width := %y
//   store %p, %x            height := 0
//
// If that instruction moves or goes, the binding stays where it was. A variable that lies at one
// address throughout has a *home* instead.
#pragma once

#include "tenon/ir/instruction.h"
#include "tenon/ir/module.h"

namespace tenon {

/// A function, a block of one, or a call that was inlined.
struct SourceScope {
  DebugId entry;
  SourceScopeId parent;  ///< Comes earlier.
  Location call;
};
/// The function's own, if it has any.
inline constexpr SourceScopeId kRootScope{0};

struct SourceVariable {
  DebugId entry;
  SourceScopeId scope;
  uint32_t bytes = 0;  ///< Of its home, if that is known.
};
using SourceVariableId = Id<SourceVariable>;

/// What a binding starts from. Constants and addresses are no Values, since to make one would
/// renumber the others.
struct BoundValue {
  enum class Kind : uint8_t { Unknown, Computed, Constant, Symbol, Local };
  Kind kind = Kind::Unknown;
  Type type;
  uint32_t index = 0;
  int64_t bits = 0;  ///< Of a constant; for an address, its offset.

  bool operator==(const BoundValue&) const = default;
  bool is(Kind other) const { return kind == other; }
  bool isAddress() const { return is(Kind::Symbol) || is(Kind::Local); }
  Value value() const { return Value(index); }
  LocalId local() const { return LocalId(index); }
};

/// One operation on DWARF's stack.
struct ExpressionStep {
  dwarf::Op op;
  int64_t operand = 0;
  bool operator==(const ExpressionStep&) const = default;
};

/// Some of a variable's bytes; or all, if `bytes` is 0.
struct Fragment {
  uint32_t offset = 0;
  uint32_t bytes = 0;

  auto operator<=>(const Fragment&) const = default;
  bool overlaps(Fragment other) const {
    return bytes == 0 || other.bytes == 0 ||
           (offset < other.offset + other.bytes && other.offset < offset + bytes);
  }
};

using BindingId = Id<struct Binding>;
struct Binding {
  SourceVariableId variable;  ///< None once it says nothing.
  BoundValue source;
  Slice steps;  ///< They apply to the source.
  Fragment fragment;
  bool isAddress = false;  ///< They give the variable's address, and not its value.
  /// No other binding moves the variable, so this becomes its home if the address proves constant.
  bool isDeclaration = false;
  BindingId next;
};

struct BindingList {
  BindingId first;
  BindingId last;
};

struct SourceView {
  BindingList after(Value value) const {
    return value.index < afterValues.size() ? afterValues[value] : BindingList();
  }
  BindingList atStartOf(BlockId block) const {
    return block.index < atStarts.size() ? atStarts[block] : BindingList();
  }
  bool isInlined(SourceScopeId scope) const {
    while (scope.index < scopes.size() && !scopes[scope].call.file) scope = scopes[scope].parent;
    return scope.index < scopes.size();
  }
  /// The scope of the function itself, or of the inlined call, that `scope` is a part of.
  SourceScopeId frameOf(SourceScopeId scope) const {
    while (!scopes[scope].call.file && scopes[scope].parent) scope = scopes[scope].parent;
    return scope;
  }
  std::span<const ExpressionStep> stepsOf(const Binding& binding) const {
    return binding.steps.in(steps);
  }

  IdVector<SourceScopeId, SourceScope> scopes;
  IdVector<SourceVariableId, SourceVariable> variables;
  Vector<Binding> homes;
  IdVector<BindingId, Binding> bindings;
  Vector<ExpressionStep> steps;
  IdVector<Value, BindingList> afterValues;
  IdVector<BlockId, BindingList> atStarts;

  /// Of a nested function: the variable that points to the record in its parent's frame.
  SourceVariableId staticLink;
  SymbolId parent;
  LocalId record;  ///< Its own such record.
};

}  // namespace tenon
