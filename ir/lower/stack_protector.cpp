// Copies a secret into the frame, above the locals, and checks it before the function leaves.
#include "tenon/ir/edit.h"
#include "tenon/ir/lower/expansions.h"

namespace tenon {
namespace {

/// Volatile, so that no pass keeps either copy of the secret where an overrun could change it.
Access guardAccess(const Lowering& b) {
  Access access = aligned(b.word.bytes());
  access.isVolatile = true;
  return access;
}

/// The instruction at which the frame goes away: `exit` itself, or a tail call before it.
Value departure(const Function& function, Value exit) {
  Value value = exit;
  while (value && !function[value].is(Opcode::Call)) value = function[value].previous;
  return value && (function[value].detail & call::kMustBeTail) != 0 ? value : exit;
}

}  // namespace

void protectStack(Lowering& b) {
  Function& function = b.function();
  function.needsStackProtector = false;
  const auto secret = [&] { return b.emit({Opcode::StackGuard, 0, b.word}); };
  const Value guard = function.address(function.locals.add({b.word.bytes(), b.word.bytes(), true}));
  b.insertBefore(firstOrdinary(function, kEntryBlock));
  b.store(guard, 0, secret(), guardAccess(b));

  BlockId smashed;
  for (const BlockId block : function.blocks.ids()) {
    const Value last = function.blocks[block].last;
    if (!last || !function[last].is(Opcode::Return)) continue;
    if (!smashed) smashed = b.addBlock();
    const Value exit = departure(function, last);
    b.insertBefore(exit);
    const BlockId intact = b.splitBefore(exit);
    const Value copy = b.load(b.word, guard, 0, guardAccess(b));
    b.branch(b.compare(Condition::Eq, copy, secret()), {intact, Lowering::kLikelyWeight},
             {smashed, 1});
  }
  if (!smashed) return;
  b.appendTo(smashed);
  b.callLibrary("__stack_chk_fail", kVoid, {}, call::kNoReturn | call::kCold);
  b.unreachable();
}

Value expandStackGuard(Lowering& b) {
  using enum GuardPlace::Base;
  Module& module = *b.function().module;
  const auto& [base, offset, name] = module.demands.guard;
  if (base == Thread || base == Kernel) {
    const Value start =
        b.emit({Opcode::ThreadPointer, base == Kernel ? kOfKernel : uint8_t{}, b.word});
    return b.load(b.word, start, offset.value_or(0), guardAccess(b));
  }
  const SymbolId secret =
      module.runtimeSymbol(name.empty() ? "__stack_chk_guard" : name, SymbolKind::Data);
  return b.load(b.word, b.function().address(secret), 0, guardAccess(b));
}

}  // namespace tenon
