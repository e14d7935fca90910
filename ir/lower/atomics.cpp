// Atomic operations that the target lacks: on floats, on narrow integers, on double words, on
// anything wider or under-aligned, and refused updates.
//
// A 32-bit libgcc has __sync helpers for 8 bytes, so such programs need no further library. No
// libgcc has them for 16 bytes, which go to libatomic. Both get the strongest ordering. The __sync
// helpers all write, which a load must not, so a 32-bit target selects an atomic Load of an f64.
#include <string>

#include "tenon/ir/lower/expansions.h"

namespace tenon {
namespace {

using enum Opcode;

/// C's __ATOMIC_SEQ_CST.
constexpr int kSequential = 5;

AtomicOperation operationOf(const Instruction& update) {
  return static_cast<AtomicOperation>(update.immediate);
}

Opcode arithmeticOf(const Instruction& update) {
  return std::array{Add, Sub, And, Or, Xor}[update.immediate - int32_t(AtomicOperation::Add)];
}

Value addressOf(Lowering& b, const Instruction& atomic) {
  const bool hasOffset = atomic.is(Load) || atomic.is(Store);
  return hasOffset ? b.add(atomic.operands[0], atomic.immediate) : atomic.operands[0];
}

/// Does the same with an integer: a float's bits, or a byte for an i1.
Value throughInteger(Lowering& b, const Instruction& atomic, Type type) {
  const Type integer = type == kI1 ? kI8 : Type::integer(type.bits());
  Instruction copy{atomic.opcode, atomic.detail, atomic.is(Store) ? kVoid : integer,
                   atomic.operands, atomic.immediate};
  for (unsigned i = 1; i < infoOf(atomic.opcode).operandCount; ++i) {
    copy.operands[i] = b.fit(b.asInteger(atomic.operands[i]), integer);
  }
  const Value old = b.emit(copy);
  if (atomic.is(Store)) return {};
  return type == kI1 ? b.fit(old, kI1) : b.as(type, old);
}

/// Replaces what `address` holds, a `type`, by `change` of it. Gives what was replaced.
Value changeInLoop(Lowering& b, Value at, Value address, Type type, Access access, auto change) {
  Access relaxed = access;
  // A guess that is torn only costs a turn.
  relaxed.ordering = type.bits() > 64 ? Ordering::None : Ordering::Relaxed;
  const Value guess = b.load(type, address, 0, relaxed);
  const BlockId done = b.splitBefore(at);
  const BlockId head = b.block();
  const BlockId loop = b.addBlock();
  b.jump(loop);
  b.appendTo(loop);
  const Value expected = b.phi(type);
  const Value old = b.emit({CompareExchange,
                            std::bit_cast<uint8_t>(access),
                            type,
                            {address, expected, change(expected)}});
  b.branch(b.compare(Condition::Eq, old, expected), {done}, {loop});
  b.function().setPhiInputs(expected, std::array{guess, old}, std::array{head, loop});
  b.insertBefore(at);
  return old;
}

/// What `atomic` leaves in memory that held `old`.
Value outcomeOf(Lowering& b, const Instruction& atomic, Value old) {
  const Value operand = atomic.operands[1];
  if (atomic.is(CompareExchange)) {
    return b.select(b.compare(Condition::Eq, old, operand), atomic.operands[2], old);
  }
  if (operationOf(atomic) == AtomicOperation::Exchange) return operand;
  return b.binary(arithmeticOf(atomic), old, operand);
}

Value throughEnclosingWord(Lowering& b, const Instruction& atomic, Value at) {
  const Type whole = b.target.narrowestAtomic;
  const Value byte = b.bitAnd(atomic.operands[0], whole.bytes() - 1);
  const Value shift = b.shl(b.fit(byte, whole), 3);
  const auto partOf = [&](Value word) { return b.fit(b.lshr(word, shift), atomic.type); };
  Access access = atomic.access();
  access.alignmentLog2 = aligned(whole.bytes()).alignmentLog2;
  return partOf(
      changeInLoop(b, at, b.sub(atomic.operands[0], byte), whole, access, [&](Value word) {
        const Value old = partOf(word);
        const Value flipped = b.bitXor(old, outcomeOf(b, atomic, old));
        return b.bitXor(word, b.shl(b.fit(flipped, whole), shift));
      }));
}

Value callSyncHelper(Lowering& b, const Instruction& atomic) {
  const Value address = addressOf(b, atomic);
  if (atomic.is(CompareExchange)) {
    return b.callLibrary("__sync_val_compare_and_swap_8", kI64,
                         {address, atomic.operands[1], atomic.operands[2]});
  }
  if (atomic.is(AtomicUpdate) && operationOf(atomic) != AtomicOperation::Exchange) {
    const std::string operation(infoOf(arithmeticOf(atomic)).text);
    return b.callLibrary("__sync_fetch_and_" + operation + "_8", kI64,
                         {address, atomic.operands[1]});
  }
  // This helper promises only to acquire.
  b.emit({Fence, std::bit_cast<uint8_t>(Access{.ordering = Ordering::Sequential})});
  return b.callLibrary("__sync_lock_test_and_set_8", atomic.type, {address, atomic.operands[1]});
}

Value callLibatomic(Lowering& b, const Instruction& atomic) {
  const Value address = addressOf(b, atomic);
  const Value order = b.constant(kI32, kSequential);
  if (atomic.is(Load)) return b.callLibrary("__atomic_load_16", kI128, {address, order});
  if (atomic.is(CompareExchange)) {
    const Value expected = b.scratch(kI128);
    b.store(expected, 0, atomic.operands[1], b.scratchAccess(kI128));
    b.callLibrary("__atomic_compare_exchange_16", kVoid,
                  {address, expected, atomic.operands[2], order, order});
    return b.load(kI128, expected, 0, b.scratchAccess(kI128));
  }
  std::string operation = atomic.is(Store) ? "store" : "exchange";
  if (atomic.is(AtomicUpdate) && operationOf(atomic) != AtomicOperation::Exchange) {
    operation = std::string("fetch_").append(infoOf(arithmeticOf(atomic)).text);
  }
  return b.callLibrary("__atomic_" + operation + "_16", atomic.type,
                       {address, atomic.operands[1], order});
}

/// libatomic's functions for any size and alignment, which take their values in memory. They lock
/// where the hardware cannot help, so every compiler's code must use them for such an object.
Value callGenericLibatomic(Lowering& b, const Instruction& atomic, Type type) {
  const Value bytes = b.constant(b.word, type.bytes());
  const Value address = addressOf(b, atomic);
  const Value order = b.constant(kI32, kSequential);
  const Access access = b.scratchAccess(type);
  const auto room = [&] { return b.local(type.bytes(), 1U << access.alignmentLog2); };
  const auto copyOf = [&](Value value) {
    const Value copy = room();
    b.store(copy, 0, value, access);
    return copy;
  };
  if (atomic.is(Store)) {
    return b.callLibrary("__atomic_store", kVoid,
                         {bytes, address, copyOf(atomic.operands[1]), order});
  }
  const Value old = atomic.is(CompareExchange) ? copyOf(atomic.operands[1]) : room();
  if (atomic.is(Load)) {
    b.callLibrary("__atomic_load", kVoid, {bytes, address, old, order});
  } else if (atomic.is(CompareExchange)) {
    b.callLibrary("__atomic_compare_exchange", kVoid,
                  {bytes, address, old, copyOf(atomic.operands[2]), order, order});
  } else {
    b.callLibrary("__atomic_exchange", kVoid,
                  {bytes, address, copyOf(atomic.operands[1]), old, order});
  }
  return b.load(type, old, 0, access);
}

Value updateInLoop(Lowering& b, const Instruction& update, Value at) {
  return changeInLoop(b, at, update.operands[0], update.type, update.access(),
                      [&](Value old) { return outcomeOf(b, update, old); });
}

}  // namespace

Value expandAtomic(Lowering& b, const Instruction& instruction, Value at) {
  const Type type = instruction.is(Store) ? b.typeOf(instruction.operands[1]) : instruction.type;
  if (type.isFloat() || type == kI1) return throughInteger(b, instruction, type);
  if (!std::has_single_bit(type.bits()) || type.bits() < 8) {
    throw b.function().error("this target has no atomic operations on " +
                             std::to_string(type.bits()) + " bits");
  }
  if (isUnderAligned(instruction.access(), type) || type.bits() > b.doubleWord().bits()) {
    const bool computes =
        instruction.is(AtomicUpdate) && operationOf(instruction) != AtomicOperation::Exchange;
    return computes ? updateInLoop(b, instruction, at) : callGenericLibatomic(b, instruction, type);
  }
  if (type == b.doubleWord()) {
    if (type == kI128 && b.exchangesDoubleWords() && !instruction.is(Load) &&
        !instruction.is(Store)) {
      if (instruction.is(AtomicUpdate)) return updateInLoop(b, instruction, at);
      const auto [address, expected, wanted] = instruction.operands;
      const std::array operands{address, b.as(kF128, expected), b.as(kF128, wanted)};
      return b.asInteger(b.emit({CompareExchange, instruction.detail, kF128, operands}));
    }
    if (type != kI64) return callLibatomic(b, instruction);
    if (!instruction.is(Load)) return callSyncHelper(b, instruction);
    return b.asInteger(
        b.load(kF64, instruction.operands[0], instruction.immediate, instruction.access()));
  }
  if (type.bits() < b.target.narrowestAtomic.bits())
    return throughEnclosingWord(b, instruction, at);
  const Instruction addition{AtomicUpdate, instruction.detail, type, instruction.operands,
                             int32_t(AtomicOperation::Add)};
  if (operationOf(instruction) != AtomicOperation::Sub || !b.selects(addition, b.word)) {
    return updateInLoop(b, instruction, at);
  }
  Instruction negated = addition;
  negated.operands[1] = b.negate(instruction.operands[1]);
  return b.emit(negated);
}

}  // namespace tenon
