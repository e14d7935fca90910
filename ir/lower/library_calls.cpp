// Replaces calls to libc and libm whose work takes only a few instructions.
#include <string_view>

#include "tenon/ir/lower/expansions.h"

namespace tenon {
namespace {

using enum Opcode;

/// The name of the function that `call` calls, if another module defines it.
std::string_view externalCallee(const Function& function, Value call) {
  const Instruction& callee = function[function.operands(call)[0]];
  if (!callee.is(Address) || callee.immediate != 0) return {};
  const Symbol& symbol = function.module->symbols[callee.symbol()];
  return symbol.isDefined ? std::string_view() : symbol.name;
}

/// For each value, whether any instruction asks more of it than whether it is zero.
IdVector<Value, Flag> findValuesUsedInFull(const Function& function) {
  IdVector<Value, Flag> isUsedInFull(function.instructions.size());
  for (const Value value : function.instructions.ids()) {
    const Instruction& user = function[value];
    if (!user.block) continue;
    if (user.is(Compare) && isEquality(user.condition())) {
      const Instruction& right = function[user.operands[1]];
      if (right.is(Constant) && right.bits() == 0) continue;
    }
    for (const Value operand : function.operands(value)) isUsedInFull[operand] = true;
  }
  return isUsedInFull;
}

Value inlineComparison(Lowering& b, Value call) {
  const auto operands = b.function().operands(call);
  const Value differs = compareBytes(b, operands[1], operands[2], b.function()[operands[3]].bits());
  return differs ? b.fit(differs, kI32) : Value();
}

/// Takes the root inline, and keeps the call for when it is a NaN, where libm also sets errno.
void takeRootBeforeCalling(Lowering& b, Value call, Value x) {
  Function& function = b.function();
  const Instruction original = function[call];
  const Value root = b.unary(FSqrt, x);
  const BlockId done = b.splitBefore(call);
  const BlockId head = b.block();
  const BlockId slow = b.addBlock();
  b.branch(b.compare(FloatCondition::Uno, root, root), {slow, 1}, {done, Lowering::kLikelyWeight});
  b.appendTo(slow);
  const Value called = b.emitUnfolded(original);  // It takes over the list of operands.
  b.jump(done);
  b.insertBefore(call);
  function.replace(call, b.merge(root, head, called, slow));
}

void inlineMath(Lowering& b, Value call, std::string_view name) {
  Function& function = b.function();
  const Type type = function.typeOf(call);
  const Value x = function.resolve(function.operands(call)[1]);
  const std::string_view suffix = b.target.dialect.libmSuffix(type);
  if (!name.ends_with(suffix)) return;
  name.remove_suffix(suffix.size());

  Instruction operation{name == "sqrt" ? FSqrt : name == "fabs" ? FAbs : Call, 0, type, {x}};
  for (uint8_t rounding = 0; rounding <= uint8_t(Rounding::Current); ++rounding) {
    if (name == libmName(Rounding(rounding))) operation = {FRound, rounding, type, {x}};
  }
  if (operation.is(Call) || !b.selects(operation, type)) return;
  if ((function[call].detail & call::kReadsOnly) != 0) {
    function.replace(call, b.emit(operation));
  } else if (operation.is(FSqrt)) {
    takeRootBeforeCalling(b, call, x);
  }
}

}  // namespace

bool mayBeInlinedLibraryCall(const Function& function, Value call) {
  const Type type = function.typeOf(call);
  const auto operands = function.operands(call);
  const bool looksLikeMath =
      type.isFloat() && operands.size() == 2 && function.typeOf(operands[1]) == type;
  const bool looksLikeMemcmp = type == kI32 && operands.size() == 4 &&
                               function[operands[3]].is(Constant) &&
                               function.typeOf(operands[1]) == function.pointerType() &&
                               function.typeOf(operands[2]) == function.pointerType();
  return (looksLikeMath || looksLikeMemcmp) && !function.forbidsBuiltins &&
         !function.isStrictFloat && (function[call].detail & call::kMustBeTail) == 0 &&
         function.signatureOf(call).results.size() == 1 && !function.isInvoked(call);
}

void inlineLibraryCalls(Lowering& b, std::span<const Value> calls) {
  Function& function = b.function();
  IdVector<Value, Flag> isUsedInFull;
  // Backwards, so that splitting a block many times moves each instruction once.
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    const std::string_view name = externalCallee(function, *call);
    b.insertBefore(*call);
    if (function.typeOf(*call).isFloat()) {
      inlineMath(b, *call, name);
      continue;
    }
    if (name == "memcmp" && isUsedInFull.empty()) isUsedInFull = findValuesUsedInFull(function);
    if (name == "bcmp" || (name == "memcmp" && !isUsedInFull[*call])) {
      if (const Value result = inlineComparison(b, *call)) function.replace(*call, result);
    }
  }
}

}  // namespace tenon
