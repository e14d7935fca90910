// The syntax of metadata. Indexing notes where each numbered node starts, and a node is parsed only
// when something needs it.
#pragma once

#include <optional>

#include "tenon/frontends/llvm/source_position.h"
#include "tenon/frontends/llvm/text/scanner.h"
#include "tenon/frontends/llvm/translate/metadata.h"

namespace tenon::ll {

/// Takes the text up to the next comma or closing bracket that is not in brackets or quotes, and
/// then that.
std::string_view takeItem(std::string_view& rest);
/// Of `!7`, `!"text"`, `i32 7` and the like.
Datum datumOf(std::string_view item);
/// Both of those in turn.
Datum takeDatum(std::string_view& rest);
/// The node whose number follows the first `label`, such as "!dbg !"; or none.
NodeId nodeAfter(std::string_view text, std::string_view label);

class MetadataText final : public Metadata {
 public:
  /// Takes the line that starts with `!`.
  void indexDefinition(Scanner& in, size_t fileBytes);
  /// The name and the tuple of each `!name = ...`.
  std::span<const std::pair<std::string_view, Datum>> named() const { return named_; }
  /// Where the `!dbg` in `line` points, for a message. Its line is 0 if there is none.
  SourcePosition positionIn(std::string_view line) const;

  size_t size() const override { return nodes_.size(); }
  NodeRow rowOf(NodeId node) const override;
  Fields fieldsOf(NodeId node) const override;
  DebugPosition positionOf(NodeId location) const override;
  Vector<Datum> elementsOf(Datum tuple) const override;
  Vector<uint64_t> expressionOf(Datum expression) const override;
  std::string bytesOf(Datum string) const override { return unescaped(string.text()); }

 private:
  /// From its `!` on; empty if there is no such node.
  std::string_view textOf(NodeId node) const {
    return node.index < size() ? nodes_[node.index] : "";
  }
  std::string_view textOf(Datum node) const {
    return node.kind == Datum::Kind::Inline ? node.text() : textOf(node.node());
  }

  std::vector<std::string_view> nodes_;
  std::vector<std::pair<std::string_view, Datum>> named_;
};

}  // namespace tenon::ll
