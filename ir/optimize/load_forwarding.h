// Finds the value of a load without loading, by searching backwards for a load or a store of the
// same place. Where paths meet, their values get a phi. If just one path into the load's own block
// has none, it gets a load of its own (partial redundancy elimination), which also takes a load out
// of a loop:
//
//   pre:   jump head                      pre:   x0 = load p;  jump head
//   head:  x = load p;  ...;              head:  x = phi x0, y;  ...;
//          store p, y;  branch head              store p, y;  branch head
//
// Each search has a budget, so time is linear.
#pragma once

#include "tenon/ir/analysis/control_flow.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/optimize/aliases.h"

namespace tenon {

class LoadForwarder {
 public:
  LoadForwarder(Function& function, const Dominance& flow, const Aliases& aliases,
                const ModuleFacts& facts);

  /// What the plain `load` gives, or none.
  Value valueOf(Value load);
  /// Whether memory already holds what the plain `store` writes.
  bool isRedundant(Value store);
  /// Later searches must meet `effect`, which is new and does the work of the `call` after it.
  void noteEffect(Value effect, Value call);

 private:
  /// What the end of a block says of a place.
  struct Finding {
    uint32_t search = 0;
    Value source;  ///< The access that gives the value; none if it comes from the predecessors.
    Value value;   ///< Once it is built.
    MemoryRange place;
  };
  enum class Outcome : uint8_t { Found, Blocked, Passed };

  Outcome scan(Value& access, const MemoryRange& place);
  bool supplies(Value access, const MemoryRange& place) const;
  Value search(Value load, const MemoryRange& place);
  Value valueIn(Value access) const;
  Value extract(Value source, const MemoryRange& place, Value before);
  bool explore(BlockId block, const MemoryRange& place);
  Value valueAtEnd(BlockId block);
  Value valueAtJoin(Value load, BlockId join, const MemoryRange& place);
  MemoryRange placeFrom(BlockId source, BlockId join, const MemoryRange& place);
  bool mayReloadIn(BlockId source, BlockId join, Value load, const MemoryRange& place) const;
  void reloadIn(BlockId block, Value load, const MemoryRange& place);
  Value soleValue(Value load, BlockId join);
  Value addPhi(BlockId block, Value& noted);

  Function& function_;
  const Dominance& flow_;
  const Aliases& aliases_;
  const ModuleFacts& facts_;
  Builder builder_;
  /// Each block's loads and effects, as a list from its end.
  IdVector<BlockId, Value> lastAccess_;
  IdVector<Value, Value> earlierAccess_;
  /// The base and offset of each load that is gone, whose value still serves later ones.
  IdVector<Value, std::pair<Value, int32_t>> forwarded_;
  IdVector<BlockId, Finding> findings_;

  // Of the current search.
  uint32_t search_ = 0;
  Type type_;
  int steps_ = 0;
  Vector<BlockId> explored_;
};

}  // namespace tenon
