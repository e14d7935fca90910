// Copies instructions, within a function or from one to another.
#pragma once

#include "tenon/ir/builder.h"
#include "tenon/ir/debug/bindings.h"

namespace tenon {

class Copier {
 public:
  /// The copies go where `builder` points.
  Copier(const Function& source, Builder& builder)
      : source_(source),
        builder_(builder),
        target_(builder.function()),
        copies_(source.instructions.size()) {}

  /// What stands for `original`. Within one function that is itself, until it is copied. A local of
  /// another function gets a new one when it is first named.
  Value operator[](Value original);
  void set(Value original, Value copy) { copies_[original] = copy; }
  /// The new locals, by the ids of their originals; none for one that was never named.
  const IdVector<LocalId, LocalId>& locals() const { return locals_; }

  /// The source's scopes and variables become new ones, of a call at `call`. Until then, the two
  /// functions have the same.
  void inlineScopesAt(Location call);
  /// Call it before each instruction is copied, or left out. It takes over the location, and the
  /// bindings that come before.
  void approach(Value original) {
    if (!source_.module->keepsLocations) return;
    locate(original);
    if (hasBindings(source_)) copyBindingsBefore(original);
  }
  /// Once all code is copied from another function.
  void finishBindings();

  /// Of any instruction but a phi. A terminator gets no edges.
  Value copy(Value original);
  /// The same, but folded as it is made.
  Value copyFolded(Value original);

 private:
  Value importUnplaced(Value original);
  void importTables(Instruction& copy);
  Instruction withCopiedOperands(Value original);
  void locate(Value original);
  void copyBindingsBefore(Value original);
  void copyBinding(Binding binding);
  bool isForeign() const { return &source_ != &target_; }

  const Function& source_;
  Builder& builder_;
  Function& target_;
  IdVector<Value, Value> copies_;
  IdVector<LocalId, LocalId> locals_;
  Vector<Value> list_;
  /// Where the source's begin among the target's.
  uint32_t firstScope_ = 0;
  uint32_t firstVariable_ = 0;
  bool keepsCallsLocation_ = false;
  /// Those that start from a local that has no copy yet.
  Vector<BindingId> awaitingLocals_;
  Vector<Binding> homes_;
};

}  // namespace tenon
