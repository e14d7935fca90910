// Copies instructions, within a function or from one to another.
#pragma once

#include "tenon/ir/builder.h"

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

  /// Of any instruction but a phi. A terminator gets no edges.
  Value copy(Value original);
  /// The same, but folded as it is made.
  Value copyFolded(Value original);

 private:
  Value importUnplaced(Value original);
  void importTables(Instruction& copy);
  Instruction withCopiedOperands(Value original);
  bool isForeign() const { return &source_ != &target_; }

  const Function& source_;
  Builder& builder_;
  Function& target_;
  IdVector<Value, Value> copies_;
  IdVector<LocalId, LocalId> locals_;
  Vector<Value> list_;
};

}  // namespace tenon
