// Turns generic instructions, pseudo-instructions and addresses that are out of range into rows of
// the instruction table. x16 is free for all of them, and holds nothing from one to the next.
#include "tenon/targets/aarch64/expand.h"

#include "tenon/targets/aarch64/immediates.h"
#include "tenon/targets/aarch64/instructions.h"
#include "tenon/targets/aarch64/target.h"

namespace tenon::aarch64 {
namespace {

using machine_trait::kMemory;

// Constants.

constexpr uint64_t chunkOf(uint64_t value, unsigned shift) { return value >> shift & 0xFFFF; }

constexpr unsigned differingChunks(uint64_t a, uint64_t b) {
  unsigned count = 0;
  for (unsigned shift = 0; shift < 64; shift += 16) count += chunkOf(a ^ b, shift) != 0 ? 1 : 0;
  return count;
}

/// A w register is written zero-extended, and has the shorter forms.
constexpr uint8_t widthFor(uint64_t value) { return fitsUnsigned(value, 32) ? 4 : 8; }

/// The value, of those that one instruction makes, that leaves the fewest chunks for movk.
uint64_t nearestMove(uint64_t value) {
  if (encodeMove(value, widthFor(value))) return value;
  if (widthFor(value) == 4) return chunkOf(value, 0);
  uint64_t best = 0;
  const auto consider = [&](uint64_t start) {
    if (differingChunks(start, value) >= differingChunks(best, value)) return;
    if (encodeMove(start, widthFor(start))) best = start;
  };
  for (unsigned shift = 0; shift < 64; shift += 16) {
    const uint64_t mask = 0xFFFFULL << shift;
    consider(value & mask);
    consider(value | ~mask);
    consider(value & ~mask);
    consider(value | mask);
    consider(chunkOf(value, shift) * 0x0001000100010001);
    consider((value & ~mask) | (std::rotr(value, 32) & mask));
  }
  return best;
}

void loadThroughPage(Register to, uint8_t width, Register page, Symbolic symbolic,
                     Addressing addressing, CodeList& out) {
  out.add({.opcode = kAdrp,
           .width = 8,
           .registers = {page},
           .modifier = addressing,
           .symbolic = symbolic});
  Operation& load = out.add(memoryAccess(kLdr, width, to, page));
  load.modifier = addressing;
  load.symbolic = symbolic;
}

void expandFloatConstant(Register to, uint8_t bytes, const Literal& value, CodeList& out) {
  const uint64_t bits = value.words[0];
  if (bits == 0 && value.words[1] == 0) {
    out.add({.opcode = kZeroVector, .registers = {to}});
  } else if (bytes == 16 && bits == value.words[1] && encodeVector(bits)) {
    out.add({.opcode = kVMovi, .width = bytes, .registers = {to}, .immediate = int64_t(bits)});
  } else if (bytes < 16 && encodeFloat(bits, bytes)) {
    out.add({.opcode = kFmovImm, .width = bytes, .registers = {to}, .immediate = int64_t(bits)});
  } else if (bytes < 16 && encodeMove(bits, widthFor(bits))) {
    expandConstant(kScratch, bits, out);
    out.add({.opcode = kFmovIn, .width = bytes, .registers = {to, kScratch}, .modifier = bytes});
  } else {
    loadThroughPage(to, bytes, kScratch, out.function->literal(value), kDirect, out);
  }
}

void expandAddress(Register to, Symbolic symbolic, int32_t offset, CodeList& out) {
  if (out.needsGot(symbolic)) {
    loadThroughPage(to, 8, to, symbolic, kGot, out);
    return expandAddition(to, to, offset, out);
  }
  Operation part{
      .opcode = kAdrp, .width = 8, .registers = {to}, .symbolic = symbolic, .offset = offset};
  out.add(part);
  part.opcode = kAddImm;
  part.registers[1] = to;
  out.add(part);
}

void expandMaterialize(const Operation& op, CodeList& out) {
  const Register to = op.registers[0];
  if (to.isFloat()) {
    const uint64_t bits = op.immediate & lowMask(op.width * 8);
    const Literal value = op.symbolic ? out.function->literals[LiteralId(op.symbolic.index())]
                                      : Literal{{bits, op.width == 16 ? bits : 0}, op.width};
    return expandFloatConstant(to, value.bytes, value, out);
  }
  if (op.base) return expandAddition(to, op.base, op.offset, out);
  if (op.symbolic) return expandAddress(to, op.symbolic, op.offset, out);
  expandConstant(to, op.immediate, out);
}

void expandMove(const Operation& op, CodeList& out) {
  const Register to = op.registers[0], from = op.registers[1];
  if (to == kStackPointer || from == kStackPointer) {
    expandAddition(to, from, 0, out);
  } else if (!to.isFloat()) {
    out.add({.opcode = kMov, .width = 8, .registers = {to, from}});
  } else if (op.width == 16) {
    out.add({.opcode = kMovVector, .width = 16, .registers = {to, from, from}});
  } else {
    out.add({.opcode = kFmov, .width = 8, .registers = {to, from}});
  }
}

// Memory.

/// A symbolic part with no base asks for its page. An offset may be any size.
void expandAccess(Operation access, MachineOpcode opcode, CodeList& out) {
  access.opcode = opcode;
  if (!access.base) {
    // A linker that relaxes an access to the GOT expects one register throughout.
    access.base = access.modifier == kDirect ? kScratch : access.registers[0];
    out.add({.opcode = kAdrp,
             .width = 8,
             .registers = {access.base},
             .modifier = access.modifier,
             .symbolic = access.symbolic,
             .offset = access.offset});
  } else if (!isAccessOffset(access.offset, access.width)) {
    const int32_t low = access.offset & 0xFFF;
    const int32_t kept = isAccessOffset(low, access.width) ? low : 0;
    expandAddition(kScratch, access.base, int64_t{access.offset} - kept, out);
    access.base = kScratch;
    access.offset = kept;
  }
  out.add(access);
}

/// Expands the loop of an atomic pseudo-instruction, whose modifier is its Ordering.
class ExclusiveLoop {
 public:
  ExclusiveLoop(const Operation& op, Register address, CodeList& out)
      : ordering_(static_cast<Ordering>(op.modifier)),
        access_{.width = op.width, .traits = kMemory, .base = address},
        retry_(out.newLabel()),
        out_(out) {}

  void load(Register old) {
    out_.bind(retry_);
    access_.opcode = acquires(ordering_) ? kLdaxr : kLdxr;
    access_.registers = {old};
    out_.add(access_);
  }

  void storeOrRetry(Register value) {
    access_.opcode = releases(ordering_) ? kStlxr : kStxr;
    access_.registers = {kScratch, value};
    out_.add(access_);
    out_.add({.opcode = kCbnz, .width = 4, .registers = {kScratch}, .symbolic = retry_});
  }

 private:
  Ordering ordering_;
  Operation access_;
  LabelId retry_;
  CodeList& out_;
};

/// The immediate is the AtomicOperation.
void expandAtomicUpdate(const Operation& op, CodeList& out) {
  constexpr std::array<MachineOpcode, 6> kByOperation{kMov, kAdd, kSub, kAnd, kOrr, kEor};
  const auto [old, updated, address, operand] = op.registers;
  ExclusiveLoop loop(op, address, out);
  loop.load(old);
  if (kByOperation[op.immediate] == kMov) return loop.storeOrRetry(operand);
  out.add({.opcode = kByOperation[op.immediate],
           .width = std::max<uint8_t>(op.width, 4),
           .registers = {updated, old, operand}});
  loop.storeOrRetry(updated);
}

/// A narrow `expected` is already zero-extended.
void expandCompareExchange(const Operation& op, CodeList& out) {
  const auto [old, address, expected, replacement] = op.registers;
  const LabelId done = out.newLabel();
  ExclusiveLoop loop(op, address, out);
  loop.load(old);
  out.add({.opcode = kCmp, .width = std::max<uint8_t>(op.width, 4), .registers = {old, expected}});
  out.add({.opcode = kBCond, .modifier = kNe, .symbolic = done});
  loop.storeOrRetry(replacement);
  out.bind(done);
}

/// Lowers the stack pointer by the register, one probed page at a time.
void expandGrowStack(const Operation& op, CodeList& out) {
  const LabelId step = out.newLabel(), done = out.newLabel();
  out.add({.opcode = kSubExt,
           .width = 8,
           .registers = {kScratch, kStackPointer, op.registers[0]},
           .modifier = kUxtX});
  out.bind(step);
  expandAddition(kStackPointer, kStackPointer, -int64_t{Frame::kProbeInterval}, out);
  out.add(
      {.opcode = kCmpExt, .width = 8, .registers = {kStackPointer, kScratch}, .modifier = kUxtX});
  out.add({.opcode = kBCond, .modifier = kLs, .symbolic = done});
  expandProbe(out);
  out.add({.opcode = kB, .symbolic = step});
  out.bind(done);
  expandAddition(kStackPointer, kScratch, 0, out);
  expandProbe(out);
}

/// Leaves in x0 how far the symbolic part is from the thread pointer. The linker may rewrite these
/// four instructions, and the function that they call changes no other register.
void expandThreadOffset(const Operation& op, CodeList& out) {
  loadThroughPage(kScratch, 8, x(0), op.symbolic, kDescriptor, out);
  out.add({.opcode = kAddImm,
           .width = 8,
           .registers = {x(0), x(0)},
           .modifier = kDescriptor,
           .symbolic = op.symbolic});
  out.add({.opcode = kBlrTls, .registers = {kScratch}, .symbolic = op.symbolic});
}

/// To the symbolic part; or, with none, to the register whose number is the modifier.
void expandTailCall(const Operation& op, CodeList& out) {
  out.add({.opcode = op.symbolic ? kB : kBr,
           .registers = {x(op.modifier)},
           .traits = op.traits,
           .symbolic = op.symbolic,
           .call = op.call});
}

}  // namespace

void expandConstant(Register to, uint64_t value, CodeList& out) {
  const uint64_t start = nearestMove(value);
  out.add({.opcode = kMovImm,
           .width = widthFor(start),
           .registers = {to},
           .immediate = static_cast<int64_t>(start)});
  for (uint8_t shift = 0; start != value && shift < 64; shift += 16) {
    if (chunkOf(start, shift) == chunkOf(value, shift)) continue;
    out.add({.opcode = kMovk,
             .width = widthFor(start | value),
             .registers = {to},
             .modifier = shift,
             .immediate = static_cast<int64_t>(chunkOf(value, shift))});
  }
}

void expandAddition(Register to, Register from, int64_t amount, CodeList& out) {
  const auto size = static_cast<int64_t>(magnitudeOf(amount));
  if (!fitsUnsigned(size, 24)) {
    expandConstant(kScratch, size, out);
    out.add({.opcode = amount < 0 ? kSubExt : kAddExt,
             .width = 8,
             .registers = {to, from, kScratch},
             .modifier = kUxtX});
    return;
  }
  for (const int64_t part : {size & 0xFFF000, size & 0xFFF}) {
    if (part == 0) continue;
    out.add({.opcode = amount < 0 ? kSubImm : kAddImm,
             .width = 8,
             .registers = {to, from},
             .immediate = part});
    from = to;
  }
  if (from != to) out.add({.opcode = kAddImm, .width = 8, .registers = {to, from}});
}

void expandProbe(CodeList& out) {
  out.add(memoryAccess(kLdr, 8, kZero, kStackPointer)).traits |= machine_trait::kPinned;
}

void Aarch64::expand(const Operation& operation, CodeList& out) const {
  switch (operation.opcode) {
    case generic::kMove: return expandMove(operation, out);
    case generic::kMaterialize: return expandMaterialize(operation, out);
    case generic::kLoadSlot: return expandAccess(operation, kLdr, out);
    case generic::kStoreSlot: return expandAccess(operation, kStr, out);
    case generic::kJump: out.add({.opcode = kB, .symbolic = operation.symbolic}); return;
    case kLdr:
    case kLdrsW:
    case kLdrsX:
    case kStr: return expandAccess(operation, operation.opcode, out);
    case kTailCall: return expandTailCall(operation, out);
    case kAtomicUpdate: return expandAtomicUpdate(operation, out);
    case kCompareExchange: return expandCompareExchange(operation, out);
    case kGrowStack: return expandGrowStack(operation, out);
    case kThreadOffset: return expandThreadOffset(operation, out);
    default: out.add(operation);
  }
}

}  // namespace tenon::aarch64
