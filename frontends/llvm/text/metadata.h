// LLVM's metadata: branch weights, the types of accesses, and tuples. debug_nodes.h reads the rest.
//
// Indexing notes where each numbered node starts. A node is parsed only when something needs it, by
// searching its line for the wanted fields. What is attached to an instruction never changes what a
// program does, so such a node is ignored if it is missing or odd.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tenon/frontends/llvm/source_position.h"
#include "tenon/frontends/llvm/text/scanner.h"
#include "tenon/ir/function.h"

namespace tenon::ll {

class Metadata {
 public:
  /// Takes the line that starts with `!`.
  void indexDefinition(Scanner& in, Module& module, size_t fileBytes);

  /// Once all are indexed: adds to `module` the path of each node that `!tbaa` may name.
  void findAliasTags(Module& module);
  AliasTag aliasTagOf(uint64_t node) const {
    return node < tags_.size() ? tags_[node] : AliasTag();
  }

  /// Gives `edges` the weights of the `!prof` in `line`. False if there are none that fit.
  bool readWeights(std::string_view line, std::span<Edge> edges) const;
  /// Where the `!dbg` in `line` points, for a message. Its line is 0 if there is none.
  SourcePosition positionIn(std::string_view line) const;

  size_t size() const { return nodes_.size(); }
  /// From its `=` on; empty if there is no such node.
  std::string_view textOf(uint64_t node) const {
    return node < size() ? std::string_view(nodes_[node].text, nodes_[node].length) : "";
  }
  /// Of a DIFile.
  FileId fileOf(uint64_t node) const { return node < size() ? nodes_[node].file : FileId(); }

  /// The name and the rest of the line of each `!name = ...`.
  std::span<const std::pair<std::string_view, std::string_view>> named() const { return named_; }
  /// What stands between the commas of the first `!{...}` in `text`, without types and quotes.
  static std::vector<std::string_view> elementsOf(std::string_view text);
  /// Likewise, for a tuple or a `!7` that names one.
  std::vector<std::string_view> fieldsOf(std::string_view reference) const;
  /// What a `!"string"` holds, or a tuple of one; empty for anything else.
  std::string_view stringOf(std::string_view reference) const;

 private:
  struct Node {
    const char* text = nullptr;
    uint32_t length = 0;
    FileId file;  ///< If it is a DIFile.
  };
  /// The node whose number follows `label` in `text`; an empty one if there is none.
  Node nodeAfter(std::string_view text, std::string_view label) const;

  std::vector<Node> nodes_;
  std::vector<AliasTag> tags_;
  std::vector<std::pair<std::string_view, std::string_view>> named_;
};

}  // namespace tenon::ll
