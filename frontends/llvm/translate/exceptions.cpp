// Calls that may unwind, and where they land.

#include "tenon/frontends/llvm/translate/translator.h"
#include "tenon/ir/edit.h"

namespace tenon::ll {

SymbolId Translator::symbolOf(Value address, const char* at) const {
  const Instruction& constant = function_[address];
  if (constant.is(Opcode::Address) && constant.immediate == 0) return constant.symbol();
  if (!constant.is(Opcode::Constant) || constant.bits() != 0)
    in_.failAt(at, "expected the name of a global, or null");
  return {};
}

void Translator::invoke(Value before, Edge returned, Edge unwound) {
  const BlockId block = builder_.block();
  Value call = function_.blocks[block].last;
  while (call != before && !function_[call].is(Opcode::Call)) call = function_[call].previous;
  if (call == before) in_.fail("'invoke' is supported only for a function");
  labels_.back().invoking = block;
  hasInvokes_ = true;
  // What unpacks the results may run only once the call has returned.
  if (const Value unpacking = function_.pastResults(call)) {
    const BlockId onward = splitBlockBefore(function_, unpacking);
    builder_.invoke({onward}, unwound);
    builder_.appendTo(onward);
    return jump(returned);
  }
  builder_.invoke(returned, unwound);
  closeBlock();
}

void Translator::checkExceptionType(LlType type, const char* at) const {
  if (!type.is(LlType::Kind::Struct) || types_.memberCount(type) != 2 ||
      !types_.member(type, 0).type.isPointer ||
      !types_.areEqual(types_.member(type, 1).type, LlType::of(kI32))) {
    failType(at, type, "{ ptr, i32 }");
  }
}

void Translator::addClause(Handler& handler, bool isFilter, Operand types, const char* at) {
  Clause& clause = handler.clauses.emplace_back(Clause{isFilter});
  for (uint32_t index = 0; index < types_.partCount(types.type); ++index)
    clause.types.push_back(function_.selectorOf(symbolOf(partOf(types, index), at)));
}

Operand Translator::landingPad(LlType type, Handler handler, const char* at) {
  checkExceptionType(type, at);
  if (!function_.personality) in_.failAt(at, "a function with a landing pad needs a personality");
  const Value previous = function_.blocks[builder_.block()].last;
  if (labels_.size() == 1 || (previous && !function_[previous].is(Opcode::Phi)))
    in_.failAt(at, "a landing pad must open a block that is not the entry, after any phis");
  const auto isMalformed = [](const Clause& each) {
    return !each.isFilter && each.types.size() != 1;
  };
  if ((handler.clauses.empty() && !handler.cleansUp) ||
      std::ranges::any_of(handler.clauses, isMalformed))
    in_.failAt(at, "a landing pad needs 'cleanup', a 'filter', or one type for each 'catch'");
  const Value exception = builder_.landingPad(std::move(handler));
  return gather(type, std::array{exception, builder_.result(exception, 1, kI32)});
}

void Translator::resume(Operand exception, const char* at) {
  checkExceptionType(exception.type, at);
  builder_.resume(partOf(exception, 0));
  closeBlock();
}

/// Once the edges have their targets.
void Translator::checkUnwinding(const char* at) const {
  for (const BlockId block : function_.blocks.ids()) {
    const bool invokes = function_[function_.blocks[block].last].is(Opcode::Invoke);
    for (size_t number = 0; const Edge& edge : function_.edges(block)) {
      const bool unwinds = invokes && number++ == kUnwindEdge;
      if (unwinds != static_cast<bool>(landingPadOf(function_, edge.target)))
        in_.failAt(at, "in this function, a landing pad and an edge that unwinds do not match");
    }
  }
}

}  // namespace tenon::ll
