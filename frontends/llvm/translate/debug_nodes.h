// Turns LLVM's debug metadata into the module's Descriptions: one entry for most nodes, and one
// attribute for most fields.
//
// This metadata never changes what a program does, so whatever is missing or odd is left out.
#pragma once

#include "tenon/frontends/llvm/translate/metadata.h"

namespace tenon::ll {

/// What a `!DIExpression` does to a value of `bits` bits.
struct DebugExpression {
  /// Nothing if it has an operation that Tenon cannot pass on; `fragment` is right even so.
  std::optional<Vector<ExpressionStep>> steps;
  Fragment fragment;
  bool isValue = false;  ///< It says so, with DW_OP_stack_value.
};
DebugExpression translateExpression(std::span<const uint64_t> words, unsigned bits,
                                    unsigned pointerBits);

class DebugNodes {
 public:
  struct Node {
    DebugId entry;
    FileId file;
    NodeId scope;
    uint32_t line = 0;  ///< For a unit, its place among the units.
  };

  /// Once all nodes are indexed. `units` is `!llvm.dbg.cu`. A block without variables gets no
  /// entry.
  void describe(const Metadata& metadata, Datum units, Module& module);
  /// `attachment` is the `!dbg` of the global that `symbol` holds.
  void place(const Metadata& metadata, NodeId attachment, SymbolId symbol, Module& module) const;

  Node operator[](NodeId id) const { return id.index < nodes_.size() ? nodes_[id] : Node(); }

 private:
  friend class NodeTranslator;
  IdVector<NodeId, Node> nodes_;
};

}  // namespace tenon::ll
