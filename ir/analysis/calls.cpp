#include "tenon/ir/analysis/calls.h"

#include <algorithm>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/support/word_list.h"

namespace tenon {

SymbolId directCalleeOf(const Function& caller, Value call) {
  const Instruction& target = caller[caller.resolve(caller.operands(call)[0])];
  return target.is(Opcode::Address) && target.immediate == 0 ? target.symbol() : SymbolId();
}

bool isNamedLikeSetjmp(std::string_view name) {
  static constexpr WordList kNames = "setjmp _setjmp sigsetjmp __sigsetjmp getcontext vfork";
  return kNames.contains(name);
}

bool callsReturnsTwice(const Function& function) {
  static constexpr OpcodeSet kCalls{Opcode::Call};
  return std::ranges::any_of(instructionsWith(function, kCalls), [&](Value call) {
    return (function[call].detail & call::kReturnsTwice) != 0;
  });
}

Value lastCallOf(const Function& function, BlockId block) {
  const Value last = function.blocks[block].last;
  if (!last || !(function[last].is(Opcode::Return) || function[last].is(Opcode::Jump))) return {};
  Value call = function[last].previous;
  while (call && function[call].is(Opcode::Result)) call = function[call].previous;
  if (!call || !function[call].is(Opcode::Call) ||
      (function[call].detail & (call::kMayBeTail | call::kMustBeTail)) == 0) {
    return {};
  }
  if (function[last].is(Opcode::Return)) return call;
  const Block& next = function.blocks[function.edges(block)[0].target];
  const bool onlyReturns =
      function[next.last].is(Opcode::Return) &&
      (next.first == next.last || function[function[next.last].previous].is(Opcode::Phi));
  return onlyReturns ? call : Value();
}

void findMentions(const Function& function, std::vector<Mention>& mentions) {
  if (function.personality) mentions.push_back({function.personality, Mention::Kind::Address});
  for (const SymbolId type : function.caughtTypes) {
    if (type) mentions.push_back({type, Mention::Kind::Address});
  }
  for (const Value value : function.instructions.ids()) {
    const Instruction& user = function[value];
    if (!user.block) continue;
    auto operands = function.operands(value);
    if (user.is(Opcode::Call) && (user.detail & call::kMustBeTail) == 0) {
      if (const SymbolId callee = directCalleeOf(function, value)) {
        const bool isLast = lastCallOf(function, user.block) == value;
        mentions.push_back({callee, isLast ? Mention::Kind::LastCall : Mention::Kind::Call});
        operands = operands.subspan(1);
      }
    }
    for (const Value operand : operands) {
      const Instruction& source = function[function.resolve(operand)];
      if (source.is(Opcode::Address)) mentions.push_back({source.symbol(), Mention::Kind::Address});
    }
  }
}

}  // namespace tenon
