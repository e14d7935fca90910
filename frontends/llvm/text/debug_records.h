// Reads what a body says to debuggers: the `!dbg` of each instruction, and the records that bind
// variables, which before LLVM 19 are calls of `llvm.dbg` intrinsics.
#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "tenon/frontends/llvm/text/file.h"
#include "tenon/ir/builder.h"

namespace tenon::ll {

class DebugRecords {
 public:
  /// Gives the value of the `%name` at a position, if it is defined already.
  using LocalLookup = std::function<std::optional<Operand>(const char*)>;

  /// `header` is the text of the function up to its body.
  DebugRecords(const File& file, Builder& builder, std::string_view header, LocalLookup lookUp);

  /// Sets the builder's location for the instruction that `text` holds.
  void locate(std::string_view text);
  /// `line` starts at `dbg_value(`, `dbg.declare(` or the like.
  void readRecord(std::string_view line);
  void finish();

 private:
  /// The fields of a DILocation.
  struct Position {
    uint32_t line = 0;
    uint32_t column = 0;
    NodeId scope;
    NodeId inlinedAt;
  };
  /// The `#dbg_assign` of a variable that may live in memory.
  struct Assignment {
    BindingId binding;
    Binding home;
  };

  Position positionOf(NodeId location) const;
  Location locationOf(Position position, int depth = 0);
  SourceScopeId scopeOf(NodeId scope, NodeId inlinedAt, int depth);
  SourceVariableId variableOf(NodeId variable, NodeId location);
  BoundValue readOperand(std::string_view text, Vector<ExpressionStep>& steps) const;
  Binding bindingOf(SourceVariableId variable, std::string_view operand,
                    std::string_view expression, bool isAddress);
  void readAssignment(Binding value, std::string_view rest);

  const File& file_;
  Builder& builder_;
  Function& function_;
  SourceView& view_;
  LocalLookup lookUp_;
  /// Each by its node, and the call at which it was inlined.
  std::unordered_map<uint64_t, SourceScopeId> scopes_;
  std::unordered_map<uint64_t, SourceVariableId> variables_;
  std::pair<uint64_t, SourceScopeId> latestScope_{UINT64_MAX, kRootScope};
  bool isInPrologue_ = true;
  Vector<Assignment> assignments_;
  std::unordered_set<uint32_t> stores_;  ///< The `!DIAssignID` of each so far.
  IdVector<SourceVariableId, Flag> lacksStores_;
};

}  // namespace tenon::ll
