// Turns LLVM's debug metadata into the module's Descriptions: one entry for most nodes, and one
// attribute for most fields.
//
// This metadata never changes what a program does, so whatever is missing or odd is left out.
#pragma once

#include "tenon/frontends/llvm/text/metadata.h"

namespace tenon::ll {

/// The number of a metadata node.
using NodeId = Id<struct NodeTag>;

inline int64_t integerIn(std::string_view text) {
  const bool isNegative = text.starts_with('-');
  uint64_t magnitude = 0;
  for (size_t i = isNegative; i < text.size() && isDigit(text[i]); ++i)
    magnitude = 10 * magnitude + (text[i] - '0');
  return static_cast<int64_t>(isNegative ? -magnitude : magnitude);
}

/// Of a `!7`; none for anything else.
inline NodeId nodeNamed(std::string_view reference) {
  return reference.size() > 1 && reference[0] == '!' && isDigit(reference[1])
             ? NodeId(integerIn(reference.substr(1)))
             : NodeId();
}

/// Takes the text up to the next comma or closing bracket that is not in brackets or quotes, and
/// then that.
std::string_view takeItem(std::string_view& rest);

/// Calls `visit` with the name and the value of each field of a `!DIKind(name: value, ...)`.
void forEachField(std::string_view node, auto visit) {
  for (node.remove_prefix(std::min(node.find('('), node.size() - 1) + 1); !node.empty();) {
    const size_t colon = node.find(':');
    if (colon == node.npos || colon + 2 > node.size()) return;
    const std::string_view name = node.substr(0, colon);
    node.remove_prefix(colon + 2);
    visit(name, takeItem(node));
  }
}

/// What a `!DIExpression` does to a value of `bits` bits.
struct DebugExpression {
  /// Nothing if it has an operation that Tenon cannot pass on; `fragment` is right even so.
  std::optional<Vector<ExpressionStep>> steps;
  Fragment fragment;
  bool isValue = false;  ///< It says so, with DW_OP_stack_value.
};
DebugExpression readExpression(std::string_view text, unsigned bits, unsigned pointerBits);

class DebugNodes {
 public:
  struct Node {
    DebugId entry;
    FileId file;
    NodeId scope;
  };

  /// Once all nodes are indexed.
  void describe(const Metadata& metadata, Module& module);
  /// `attachment` is the `!dbg` of the global that `symbol` holds.
  void place(const Metadata& metadata, NodeId attachment, SymbolId symbol, Module& module) const;

  Node operator[](NodeId id) const { return id.index < nodes_.size() ? nodes_[id] : Node(); }

 private:
  friend class NodeTranslator;
  IdVector<NodeId, Node> nodes_;
};

}  // namespace tenon::ll
