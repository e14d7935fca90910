// Peepholes, in one pass from the end, which tells at each point which flags are still to be read.
#include <algorithm>
#include <cstdlib>

#include "tenon/targets/emit/peephole.h"
#include "tenon/targets/x86_64/instructions.h"
#include "tenon/targets/x86_64/keep_on_x87.h"
#include "tenon/targets/x86_64/target.h"

namespace tenon::x86_64 {
namespace {

enum class FlagsRead : uint8_t { None, ZeroAndSign, Any };

/// Many instructions imply registers that their rows do not show, so only the plainest are trusted.
Footprint footprintOf(const Operation& operation) {
  using namespace op;
  Footprint footprint(operation, kShapes[operation.opcode]);
  if (!operation.is(Store, Mov, MovImm, Lea, Cmov, Set, Movzx8))
    footprint.effects |= effect::kBarrier;
  return footprint;
}

using Window = PeepholeWindow<footprintOf>;

bool isRegisterMove(const Operation& operation) {
  return operation.opcode == op::Mov && operation.width == 8 && !operation.hasMemory();
}

/// `mov d, a; add d, b` is `lea d, [a + b]`.
bool mergeIntoLea(const Operation& move, Operation& operation) {
  const Register to = operation.registers[0];
  if (!isRegisterMove(move) || move.registers[0] != to || operation.hasMemory() ||
      operation.width < 4) {
    return false;
  }
  Operation lea{.opcode = op::Lea,
                .width = operation.width,
                .registers = {to},
                .traits = machine_trait::kMemory,
                .base = move.registers[1],
                .source = operation.source};
  if (operation.opcode == op::AddImm) {
    lea.offset = static_cast<int32_t>(operation.immediate);
  } else if (operation.opcode == op::Add) {
    lea.index = operation.registers[1] == to ? lea.base : operation.registers[1];
  } else if (operation.opcode == op::ShlImm && operation.immediate <= 3 &&
             operation.immediate > 0) {
    lea.index = lea.base;
    lea.scale = operation.immediate == 1 ? 0 : static_cast<uint8_t>(operation.immediate);
    if (lea.scale != 0) lea.base = {};
  } else {
    return false;
  }
  if (lea.index == rsp) return false;
  operation = lea;
  return true;
}

/// Whether the flags are already as `test r, r` would leave them.
bool isTestedAlready(const Window& window, Operation& test) {
  const Register tested = test.registers[0];
  if (test.hasMemory() || tested != test.registers[1]) return false;
  const Operation* earlier =
      window.findBefore(test, 0, [&](const Operation& each, const Footprint& own) {
        const bool isStore = each.is(op::Store, op::StoreImm) && each.hasMemory();
        return !isStore && (!each.is(op::Mov, op::Lea, op::MovImm) || own.written.contains(tested));
      });
  if (earlier == nullptr) return false;
  const Row& row = rowOf(earlier->opcode);
  const bool writesMemory = earlier->hasMemory() && row.format != Format::RegRm;
  return (row.flags & kTestsResult) != 0 && !writesMemory && earlier->registers[0] == tested &&
         earlier->width == test.width;
}

/// `mov d, a; sub d, b` has set the flags as `cmp a, b` would.
bool isSubtractedAlready(std::span<const Operation> before, const Operation& compare) {
  if (compare.opcode != op::Cmp || compare.hasMemory() || before.size() < 2) return false;
  const Operation& subtract = before.back();
  const Operation& move = before[before.size() - 2];
  const Register to = subtract.registers[0];
  return subtract.opcode == op::Sub && !subtract.hasMemory() && subtract.width == compare.width &&
         isRegisterMove(move) && move.registers[0] == to &&
         move.registers[1] == compare.registers[0] &&
         subtract.registers[1] == compare.registers[1] && to != compare.registers[0] &&
         to != compare.registers[1];
}

/// In `mov d, a; neg d; test a, a; cmovns d, a` the negation's own sign will do, reversed.
bool dropsTestOfNegated(std::span<const Operation> before, Operation& choice) {
  if (before.size() < 3 || choice.hasMemory() || conditionOf(choice) != Cc::Ns) return false;
  const auto [to, from] = std::pair(choice.registers[0], choice.registers[1]);
  const Operation& move = before[before.size() - 3];
  const Operation& negate = before[before.size() - 2];
  const Operation& test = before.back();
  if (!isRegisterMove(move) || move.registers[0] != to || move.registers[1] != from || to == from ||
      negate.opcode != op::Neg || negate.hasMemory() || negate.registers[0] != to ||
      negate.width != choice.width || test.opcode != op::Test || test.hasMemory() ||
      test.registers[0] != from || test.registers[1] != from || test.width != choice.width) {
    return false;
  }
  choice.modifier = modifierOf(Cc::S);
  return true;
}

/// A load of what the instruction before it stored is a move; but not after a last use, whose
/// register mergeIntoStore() may leave unset.
void forwardStore(const Operation& store, Operation& load) {
  if (!load.has(machine_trait::kSpill) || store.opcode != op::Store || store.width != 8 ||
      store.base != load.base || store.offset != load.offset || store.index || store.symbolic ||
      store.has(machine_trait::kLastUse)) {
    return;
  }
  load = {.opcode = op::Mov,
          .width = load.width,
          .registers = {load.registers[0], store.registers[0]},
          .cause = Cause::Move,
          .source = load.source};
}

/// A constant goes straight to a slot.
bool mergeIntoStore(const Operation& make, Operation& store) {
  if (!store.has(machine_trait::kLastUse) || store.opcode != op::Store ||
      make.opcode != op::MovImm || make.registers[0] != store.registers[0] ||
      !fitsSigned(make.immediate, 32)) {
    return false;
  }
  store.opcode = op::StoreImm;
  store.immediate = make.immediate;
  return true;
}

/// A copy that only a 32-bit instruction reads, and overwrites, needs no REX.W.
void narrowMove(Operation& move, const Operation& reader) {
  if (reader.width == 4 && isRegisterMove(move) && move.registers[0] == reader.registers[0] &&
      move.registers[0] != move.registers[1] && kShapes[reader.opcode].isTied &&
      !reader.hasMemory()) {
    move.width = 4;
  }
}

FlagsRead readBefore(const Operation& operation, FlagsRead after) {
  const Shape& shape = kShapes[operation.opcode];
  const FlagsRead kept = shape.has(effect::kWritesFlags) ? FlagsRead::None : after;
  if (!shape.has(effect::kReadsFlags)) return kept;
  const Cc even = static_cast<Cc>(operation.modifier & ~1);  // A condition, or its negation.
  const bool isZeroOrSign =
      (rowOf(operation.opcode).flags & kConditional) != 0 && (even == Cc::E || even == Cc::S);
  return std::max(kept, isZeroOrSign ? FlagsRead::ZeroAndSign : FlagsRead::Any);
}

enum class Outcome : uint8_t { Keep, Drop, ReplacesPrevious };

Outcome improveOne(const Window& window, std::span<const Operation> before, Operation& operation,
                   FlagsRead read) {
  using enum Outcome;
  const Operation& previous = before.back();
  switch (operation.opcode) {
    case op::Test:
      if (read == FlagsRead::ZeroAndSign && isTestedAlready(window, operation)) return Drop;
      [[fallthrough]];
    case op::Cmp:
    case op::CmpImm:
    case op::TestImm:
      return window.isRepeat(operation) || isSubtractedAlready(before, operation) ? Drop : Keep;
    case op::Mov:
      forwardStore(previous, operation);
      return isRegisterMove(operation) && (operation.registers[0] == operation.registers[1] ||
                                           window.isRedundant(operation))
                 ? Drop
                 : Keep;
    case op::Cmov:
      return read == FlagsRead::None && dropsTestOfNegated(before, operation) ? ReplacesPrevious
                                                                              : Keep;
    case op::Store: return mergeIntoStore(previous, operation) ? ReplacesPrevious : Keep;
    case op::MovImm:
      if (operation.immediate == 0 && read == FlagsRead::None) {
        operation.opcode = op::Xor;
        operation.registers[1] = operation.registers[0];
      }
      return Keep;
    case op::Add:
    case op::AddImm:
    case op::ShlImm:
      if (read == FlagsRead::None && mergeIntoLea(previous, operation)) return ReplacesPrevious;
      if (operation.opcode == op::AddImm && read != FlagsRead::Any &&
          std::abs(operation.immediate) == 1) {
        operation.opcode = operation.immediate == 1 ? op::Inc : op::Dec;
      }
      return Keep;
    default: return Keep;
  }
}

}  // namespace

void X86Target::improve(CodeList& code) const {
  const Window window(code);
  auto& all = code.operations;
  FlagsRead read = FlagsRead::None;
  bool usesX87 = false;
  // The first operation is the entry's label.
  for (size_t i = all.size(); i-- > 1;) {
    Operation& operation = all[i];
    usesX87 |= operation.is(op::Fstp80);
    const Outcome outcome = improveOne(window, {all.data(), i}, operation, read);
    if (outcome == Outcome::Drop) {
      operation.opcode = generic::kErased;
      continue;
    }
    if (outcome == Outcome::ReplacesPrevious) all[--i].opcode = generic::kErased;
    if (outcome == Outcome::Keep && all[i - 1].is(op::Mov)) narrowMove(all[i - 1], operation);
    read = readBefore(operation, read);
  }
  code.dropErased();
  if (usesX87) keepOnX87Stack(code);
}

}  // namespace tenon::x86_64
