// Says why each local that is left after promotion has to be in the frame.
#include <fmt/core.h>

#include "tenon/ir/analysis/calls.h"
#include "tenon/lab/explain/evidence.h"

namespace tenon {
namespace {

struct LocalUses {
  std::string escape;  ///< The first way in which its address gets out of sight.
  bool isIndexed = false;
  bool isCopiedWhole = false;
  bool isVolatile = false;
};

class LocalSurvey {
 public:
  explicit LocalSurvey(const Function& function)
      : uses(function.locals.size()),
        function_(function),
        pointsInto_(function.instructions.size()) {
    for (const Value value : function.instructions.ids()) {
      if (function[value].is(Opcode::LocalAddress)) pointsInto_[value] = function[value].local();
    }
    // Dominators come first, so an address is known before its uses, except by phis.
    const FlowGraph graph(function);
    for (const BlockId block : graph.order()) {
      for (const Value value : function.instructionsOf(block)) visit(value);
    }
  }

  IdVector<LocalId, LocalUses> uses;
  bool callsSetjmp = false;

 private:
  void visit(Value value) {
    const Instruction& user = function_[value];
    callsSetjmp |= user.is(Opcode::Call) && (user.detail & call::kReturnsTwice) != 0;
    const auto operands = function_.operands(value);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (const LocalId local = pointsInto_[function_.resolve(operands[i])]) note(value, i, local);
    }
  }

  void note(Value value, size_t operand, LocalId local) {
    const Instruction& user = function_[value];
    LocalUses& seen = uses[local];
    const auto escape = [&](const std::string& how) {
      const std::string location = locationOf(function_, value);
      if (seen.escape.empty()) seen.escape = location.empty() ? how : how + " at " + location;
    };
    switch (user.opcode) {
      case Opcode::Store:
        if (operand == 1) return escape("stored");
        [[fallthrough]];
      case Opcode::Load: seen.isVolatile |= !user.access().isPlain(); return;
      case Opcode::AtomicUpdate:
      case Opcode::CompareExchange: seen.isVolatile = true; return;
      case Opcode::MemCopy:
      case Opcode::MemMove:
      case Opcode::MemSet: seen.isCopiedWhole = true; return;
      case Opcode::Add:
      case Opcode::Sub:
      case Opcode::Phi:
      case Opcode::Select:
        pointsInto_[value] = local;
        seen.isIndexed = true;
        return;
      case Opcode::Call:
        return escape("passed to " + calleeOf(*function_.module, directCalleeOf(function_, value)));
      default: return escape(fmt::format("used by '{}'", infoOf(user.opcode).text));
    }
  }

  const Function& function_;
  IdVector<Value, LocalId> pointsInto_;
};

LocalReason reasonOf(const Local& local, const LocalUses& uses, bool callsSetjmp) {
  if (local.isCaptured) return {"captured", "a nested function uses it"};
  if (local.isPinned) return {"variable", "at -O0 each has a slot, for the debugger"};
  const std::string array = local.isArray ? "array, " : "";
  if (!uses.escape.empty()) return {array + "address taken", "its address is " + uses.escape};
  if (uses.isIndexed && local.isArray) return {"array", "it is indexed as the program runs"};
  if (uses.isIndexed) return {"address taken", "addresses in it are computed as the program runs"};
  if (uses.isVolatile) return {array + "volatile", "it has volatile or atomic accesses"};
  if (local.isLiveTooWidely) {
    return {array + "too large", "it is live over too much of a huge function for its few uses"};
  }
  if (callsSetjmp) return {array + "kept for longjmp", "the function calls one that returns twice"};
  return {array + "too large", uses.isCopiedWhole
                                   ? "it is copied or filled as a block of memory"
                                   : "its accesses overlap, so no one register can hold it"};
}

}  // namespace

IdVector<LocalId, LocalReason> explainLocals(const Function& function) {
  const LocalSurvey survey(function);
  IdVector<LocalId, LocalReason> reasons;
  for (const LocalId id : function.locals.ids()) {
    reasons.add(reasonOf(function.locals[id], survey.uses[id], survey.callsSetjmp));
  }
  return reasons;
}

}  // namespace tenon
