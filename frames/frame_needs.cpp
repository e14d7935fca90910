#include "tenon/frames/frame_needs.h"

#include <algorithm>

namespace tenon {
namespace {

RegisterSet noBarrier(BlockId /*block*/) { return {}; }

/// By Register::index, so that "none" needs no test.
constexpr auto kSingletons = [] {
  std::array<RegisterSet, Register::kNone + 1> sets{};
  for (unsigned index = 0; index < kRegisterCount; ++index)
    sets[index].add(Register::general(index));
  return sets;
}();

/// Adds the registers that `instruction` names. An `exposed` one is read before it is written.
void follow(const MachineInstruction& instruction, const MachineFunction& function,
            RegisterSet& exposed, RegisterSet& written) {
  const RegisterSet unwritten{~written.mask};
  if (instruction.operandCount != 0) {
    for (const Operand& operand : function.operands(instruction)) {
      const RegisterSet reg = kSingletons[operand.reg.index];
      isDefinition(operand.role) ? written |= reg : exposed |= reg & unwritten;
    }
  } else if (instruction.isAddedCopy()) {
    exposed |= function.registersRead(instruction) & unwritten;
    written |= function.registersWritten(instruction);
  }
}

}  // namespace

FrameNeeds::FrameNeeds(const MachineFunction& function, const Frame& frame)
    : function_(function),
      written_(function.blocks.size()),
      exposed_(function.blocks.size()),
      use_{.isUsed = IdVector<SlotId, Flag>(function.slots.size())},
      uses_(function.blocks.size()) {
  const RegisterSet promised = frame.mustRestore();
  IdVector<SlotId, BlockId> storedIn(function.slots.size());
  for (const BlockId block : function.blocks.ids()) {
    RegisterSet written;
    RegisterSet exposed;
    RegisterSet arriving;
    uint8_t uses = 0;
    const auto code = function.code(block);
    for (const MachineInstruction& instruction : code) {
      if (instruction.is(generic::kEntry, generic::kLandingPad)) [[unlikely]] {
        if (instruction.is(generic::kEntry)) continue;
        // No restore on the way in may overwrite the exception, not even at a dead end.
        arriving = function.registersWritten(instruction) & promised;
        uses |= kCalls;
      }
      follow(instruction, function, exposed, written);
      if (instruction.has(machine_trait::kCall)) {
        written |= function.clobbersOf(instruction);
        uses |= kCalls;
      }
      const Symbolic symbolic = instruction.symbolic;
      if (!symbolic.isSlot() || symbolic.slot() == kIncomingSlot) continue;
      use_.isUsed[symbolic.slot()] = true;
      if (function.slots[symbolic.slot()].kind != Slot::Kind::Spill) {
        uses |= kNamesLocal;
      } else if (instruction.opcode == generic::kStoreSlot) {
        uses |= kStoresSpill;
        storedIn[symbolic.slot()] = block;
      } else if (storedIn[symbolic.slot()] != block) {
        uses |= kLoadsSpill | kStoresSpill;
      }
    }
    const MachineInstruction& last = code.back();
    if (last.has(machine_trait::kExit)) readByExits_ |= function.registersRead(last);
    written_[block] = written & promised;
    exposed_[block] = exposed;
    if (function.blocks[block].neverReturns) {
      use_.writtenAtDeadEnds |= written;
      written_[block] = (written & frame.mustRestoreAfter(block)) | arriving;
      if (written_[block] != (written & promised)) uses |= kWritesUnsaved;
    } else {
      use_.written |= written;
    }
    uses_[block] = uses;
  }
}

SetsByBlock FrameNeeds::busyRegisters(const SweptGraph& graph, RegisterSet among) const {
  SetsByBlock changed(written_.size());
  SetsByBlock live(written_.size());
  if (among.empty()) return live;
  for (const BlockId block : live.ids()) changed[block] = written_[block] & among;
  spread<Direction::Forward>(graph, changed, noBarrier);
  for (const BlockId block : live.ids()) live[block] = exposed_[block] & changed[block];
  spread<Direction::Backward>(graph, live, [&](BlockId block) { return written_[block]; });
  for (const BlockId block : live.ids()) {
    live[block] = (live[block] & changed[block]) | (written_[block] & among);
  }
  return live;
}

/// Any access through a pointer may.
bool FrameNeeds::mayReachLocal(BlockId block) const {
  const auto hasAccess = [](const Operation& each) { return each.hasMemory(); };
  if (std::ranges::any_of(function_.code(block), hasAccess)) return true;
  // A pseudo-instruction may hide its access, which the block's IR still shows.
  const Function& source = *function_.source;
  const BlockId origin = function_.blocks[block].origin;
  if (!origin) return false;  // A block on an edge only copies.
  for (const Value value : source.instructionsOf(origin)) {
    if (source[value].is(Opcode::Load) || (source[value].hasEffect() && source[value].next))
      return true;
  }
  return (uses_[block] & kCalls) != 0;
}

void FrameNeeds::addBusyFrame(const SweptGraph& graph, SetsByBlock& busy) const {
  // Two bits of a set stand for all the spill slots and for all the locals.
  constexpr RegisterSet kSpills{1};
  constexpr RegisterSet kLocals{2};
  const auto where = [&](BlockId block, Use use, RegisterSet bit) {
    return (uses_[block] & use) != 0 ? bit : RegisterSet();
  };
  SetsByBlock filled(uses_.size());
  SetsByBlock wanted(uses_.size());
  for (const BlockId block : uses_.ids()) {
    filled[block] = where(block, kStoresSpill, kSpills) | where(block, kNamesLocal, kLocals);
  }
  spread<Direction::Forward>(graph, filled, noBarrier);
  for (const BlockId block : uses_.ids()) {
    wanted[block] = where(block, kLoadsSpill, kSpills) | where(block, kNamesLocal, kLocals);
    if (!(filled[block] & kLocals).empty() && mayReachLocal(block)) wanted[block] |= kLocals;
  }
  spread<Direction::Backward>(graph, wanted, noBarrier);

  const Register frame = function_.registerFile->stackPointer;
  for (const BlockId block : graph.order()) {
    if (hasCallOrSlot(block) || !(filled[block] & wanted[block]).empty()) busy[block].add(frame);
    if (!function_.blocks[block].neverReturns || !busy[block].contains(frame)) continue;
    for (const BlockId next : graph.successors(block)) busy[next].add(frame);
  }
}

RegisterSet fillPathsBetween(const SweptGraph& graph, SetsByBlock& busy) {
  SetsByBlock after = busy;
  SetsByBlock before = busy;
  spread<Direction::Forward>(graph, after, noBarrier);
  spread<Direction::Backward>(graph, before, noBarrier);
  RegisterSet grown;
  for (const BlockId block : busy.ids()) {
    const RegisterSet between = before[block] & after[block];
    grown |= between - std::exchange(busy[block], between);
  }
  return grown;
}

}  // namespace tenon
