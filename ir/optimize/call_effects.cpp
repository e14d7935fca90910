// What a function's calls may become, and what its own callers may assume.
#include "tenon/ir/analysis/calls.h"

#include <algorithm>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/optimize/aliases.h"
#include "tenon/ir/optimize/optimize.h"

namespace tenon {
namespace {

using enum Opcode;

constexpr OpcodeSet kCalls{Call};

/// Whether all that follows `call` is a return of its result, perhaps by way of a few jumps.
bool isReturnedAtOnce(const Function& function, Value call) {
  constexpr int kMostJumps = 4;
  constexpr size_t kMostWaysToSearch = 256;
  Value result = call;
  Value next = function[call].next;
  for (int jumps = 0; jumps <= kMostJumps; ++jumps) {
    while (function[next].is(LifetimeMarker)) next = function[next].next;
    if (function[next].is(Return)) {
      const auto returned = function.operands(next);
      return returned.empty() || (returned.size() == 1 && returned[0] == result);
    }
    if (!function[next].is(Jump)) return false;
    const BlockId from = function[next].block, to = function.edges(from)[0].target;
    const Value arriving = result;
    forEachPhi(function, to, [&](Value phi) {
      if (function.operands(phi).size() <= kMostWaysToSearch &&
          phiInput(function, phi, from) == arriving)
        result = phi;
    });
    next = firstOrdinary(function, to);
  }
  return false;
}

/// Drops what follows `call` in its block, and leaves the builder at that block's end.
void cutAfter(Builder& builder, Value call) {
  Function& function = builder.function();
  const BlockId block = function[call].block;
  builder.insertBefore(call);
  while (function.blocks[block].last != call) function.remove(function.blocks[block].last);
  function.blocks[block].edges = {};
  builder.appendTo(block);
}

/// The parameters become phis at the top of a loop, which `calls` go back to.
void loopInsteadOf(Function& function, std::span<const Value> calls) {
  const BlockId top = splitBlockBefore(function, firstOrdinary(function, kEntryBlock));
  moveBindings(function, kEntryBlock, top);
  Builder builder(function);
  Vector<BlockId> sources{kEntryBlock};
  for (const Value call : calls) sources.push_back(function[call].block);
  for (const Value old : function.instructionsOf(kEntryBlock)) {
    Vector<Value> inputs{function.create(Instruction(function[old]))};
    for (const Value call : calls)
      inputs.push_back(function.operands(call)[1 + function[old].immediate]);
    function.insert(inputs[0], kEntryBlock, old);
    function.remove(old);
    function[old] = {Phi, 0, function.typeOf(old)};
    function.setPhiInputs(old, inputs, sources);
    function.insert(old, top, function.blocks[top].first);
  }
  builder.jump(top);
  for (const Value call : calls) {
    cutAfter(builder, call);
    function.remove(call);
    builder.jump(top);
  }
}

}  // namespace

bool findTailCalls(Function& function, const ModuleFacts& facts, bool isOwnCallee) {
  static constexpr OpcodeSet kOfTheFrame{StackAllocate, StackSave,        VaStart,
                                         FrameAddress,  CallFrameAddress, ReturnAddress};
  Vector<Value> calls = instructionsWith(function, kCalls);
  eraseIf(calls, [&](Value call) {
    const Signature signature = function.signatureOf(call);
    return !isReturnedAtOnce(function, call) ||
           (function[call].detail & (call::kCollects | call::kNoReturn)) != 0 ||
           std::ranges::any_of(signature.parameters, &tenon::Parameter::isInMemory) ||
           std::ranges::any_of(signature.results, &tenon::Parameter::isInMemory);
  });
  const Signature own = function.signature();
  if (calls.empty() || function.forbidsTailCalls ||
      std::ranges::any_of(own.parameters, &tenon::Parameter::isInMemory) ||
      std::ranges::any_of(own.results, &tenon::Parameter::isInMemory) ||
      !instructionsWith(function, kOfTheFrame).empty() || Aliases(function, facts).isFrameExposed())
    return false;
  Vector<Value> recursive;
  Builder builder(function);
  for (const Value call : calls) {
    const Signature signature = function.signatureOf(call);
    if (isOwnCallee && directCalleeOf(function, call) == function.symbol && !own.isVariadic() &&
        !function.entryCount && std::ranges::equal(signature.parameters, own.parameters) &&
        std::ranges::equal(signature.results, own.results)) {
      recursive.push_back(call);
    } else if ((function[call].detail & call::kMustBeTail) == 0 && function.hasPromises) {
      function[call].detail |= call::kMayBeTail;
    }
  }
  if (!recursive.empty()) loopInsteadOf(function, recursive);
  return !recursive.empty();
}

CallEffects inferEffects(Function& function, const ModuleFacts& facts) {
  CallEffects effects{call::kReadsOnly | call::kNoReturn,
                      call::kNeverUnwinds | call::kFinishes | call::kReadsNothing};
  std::optional<Aliases> aliases;
  const auto isOwn = [&](const MemoryRange& place) {
    if (function.locals.empty()) return false;
    return static_cast<bool>(
        (aliases ? *aliases : aliases.emplace(function, facts)).localOf(place));
  };
  for (const Value value : function.instructions.ids()) {
    const Instruction each = function[value];
    if (!each.block || each.is(LifetimeMarker) ||
        (!each.hasEffect() && !each.is(Load) && !each.is(ReturnAddress)))
      continue;
    if (each.has(trait::kTerminator)) {
      if (each.is(Return)) effects.flags &= ~call::kNoReturn;
      if (each.is(Resume)) effects.promises &= ~call::kNeverUnwinds;
      // The blocks are in reverse postorder, so only a cycle has an edge that leads back.
      for (const Edge& edge : function.edges(each.block))
        effects.promises &= edge.target <= each.block ? ~call::kFinishes : ~0;
    } else if (each.is(Call)) {
      effects.flags &= each.detail | call::kNoReturn;
      effects.promises &= each.promises() | (function.isInvoked(value) ? call::kNeverUnwinds : 0);
    } else if (each.is(Load) && !each.hasEffect()) {
      effects.promises &= ~call::kReadsNothing;
    } else if ((effects.flags & call::kReadsOnly) != 0 &&
               !(each.is(Store) && each.access().isPlain() && isOwn(placeOf(function, value)))) {
      effects.flags &= ~call::kReadsOnly;
    }
    if (each.is(Trap) || each.is(Assembly)) effects.promises &= ~call::kFinishes;
  }
  // The search for a handler passes even a cleanup that never resumes, and must then find the
  // caller's. Assembly may do anything.
  for (const Handler& handler : function.handlers) {
    const auto takesAll = [&](const Clause& clause) {
      return !clause.isFilter && !function.caughtTypes[clause.types[0] - 1];
    };
    if (std::ranges::none_of(handler.clauses, takesAll)) effects.promises &= ~call::kNeverUnwinds;
  }
  if (!function.assemblies.empty() || function.isNaked) return {};
  if ((effects.flags & call::kReadsOnly) == 0 || returnsStruct(function))
    effects.promises &= ~call::kReadsNothing;
  return effects;
}

void applyEffects(Function& function, const std::function<CallEffects(SymbolId)>& effectsOf) {
  for (const Value call : instructionsWith(function, kCalls)) {
    const SymbolId callee = directCalleeOf(function, call);
    const CallEffects effects = callee ? effectsOf(callee) : CallEffects();
    if ((function[call].detail & (call::kMustBeTail | call::kCollects)) != 0) continue;
    function[call].detail |= effects.flags;
    function[call].promise(effects.promises);
    if (!function.isInvoked(call) || (function[call].promises() & call::kNeverUnwinds) == 0)
      continue;
    turnIntoJump(function, function[call].block, kReturnEdge);
  }
}

}  // namespace tenon
