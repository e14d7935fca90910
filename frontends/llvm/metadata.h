// The little of LLVM's metadata that Tenon uses: branch weights and source locations.
//
// Indexing notes where each numbered node starts. A node is parsed only when an instruction needs
// it, by searching its line for the wanted fields. Metadata never changes what a program does, so
// a node that is missing or odd is ignored.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tenon/frontends/llvm/scanner.h"
#include "tenon/ir/function.h"

namespace tenon::ll {

class Metadata {
 public:
  /// Takes the line that starts with `!`.
  void indexDefinition(Scanner& in, Module& module, size_t fileBytes);

  /// Gives `edges` the weights of the `!prof` in `line`. False if there are none that fit.
  bool readWeights(std::string_view line, std::span<Edge> edges) const;
  /// Where the `!dbg` in `line` points, if it has one.
  std::optional<Location> locationIn(std::string_view line) const;

 private:
  struct Node {
    const char* text = nullptr;
    uint32_t length = 0;
    FileId file;  ///< If it is a DIFile.
  };
  /// The node whose number follows `label` in `text`; an empty one if there is none.
  Node nodeAfter(std::string_view text, std::string_view label) const;

  std::vector<Node> nodes_;
};

}  // namespace tenon::ll
