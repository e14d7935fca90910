// Takes what a body says to debuggers: the `!dbg` of each instruction, and the records that bind
// variables, which before LLVM 19 are calls of `llvm.dbg` intrinsics.
#pragma once

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "tenon/frontends/llvm/translate/file.h"

namespace tenon::ll {

struct DebugRecord {
  enum class Kind : uint8_t { Value, Declaration, Assignment };
  /// A value plus an offset, and the expression that follows it in the record.
  struct Term {
    BoundValue value;
    int32_t offset = 0;
    bool isInteger = false;  ///< Not a pointer.
    Vector<uint64_t> expression;
  };

  Kind kind;
  NodeId variable;
  NodeId inlinedAt;
  Term source;
  Vector<Value> listed;  ///< Those of a DIArgList, which takes the place of the source's value.
  // Of an assignment.
  NodeId store;
  Term address;
};

inline constexpr auto kRecordKinds =
    keywordsInOrder<DebugRecord::Kind>({"value", "declare", "assign"});

class DebugRecords {
 public:
  DebugRecords(const LlvmFile& file, Builder& builder, NodeId subprogram);

  /// False if the function has no description, so that the rest need not be called.
  explicit operator bool() const { return !view_.scopes.empty(); }
  /// Sets the builder's location for the next instruction. `store` is its `!DIAssignID`.
  void locate(std::optional<DebugPosition> position, NodeId store);
  void add(const DebugRecord& record);
  void finish();

  // None of these makes a Value, which would renumber the others.
  DebugRecord::Term termOf(std::optional<Operand> local) const;
  DebugRecord::Term termOf(const Global& global) const;
  static DebugRecord::Term termOf(Type type, uint64_t bits);

 private:
  /// The `#dbg_assign` of a variable that may live in memory.
  struct Assignment {
    BindingId binding;
    Binding home;
  };

  struct Store {
    BlockId block;
    std::set<std::pair<SourceVariableId, Fragment>> claims;
  };

  Location locationOf(DebugPosition position, int depth = 0);
  SourceScopeId scopeOf(NodeId scope, NodeId inlinedAt, int depth);
  SourceVariableId variableOf(NodeId variable, NodeId inlinedAt);
  Binding bindingOf(SourceVariableId variable, const DebugRecord::Term& term, bool isAddress);
  void noteSinking(SourceVariableId variable, const DebugRecord& record);
  bool isOutdatedCopy(const Binding& binding);
  bool claimStore(NodeId id, const Binding& home);
  void addAssignment(const Binding& value, const DebugRecord& record);

  const LlvmFile& file_;
  Builder& builder_;
  Function& function_;
  SourceView& view_;
  /// Each by its node, and the call at which it was inlined.
  std::unordered_map<uint64_t, SourceScopeId> scopes_;
  std::unordered_map<uint64_t, SourceVariableId> variables_;
  std::pair<uint64_t, SourceScopeId> latestScope_{UINT64_MAX, kRootScope};
  bool isInPrologue_ = true;
  bool isOptimized_ = false;
  /// Each variable, with a value from which an expression has computed it.
  std::unordered_set<uint64_t> salvaged_;
  Vector<Value> sunk_;
  // Hashes of records.
  IdVector<SourceVariableId, uint64_t> latestRecords_;
  std::unordered_set<uint64_t> expressions_;
  Vector<Assignment> assignments_;
  /// By `!DIAssignID`: the latest store that has it; and those that a record has named in vain.
  std::unordered_map<uint32_t, Store> stores_;
  std::unordered_set<uint32_t> awaitedStores_;
  IdVector<SourceVariableId, Flag> lacksStores_;
};

}  // namespace tenon::ll
