#include "tenon/regalloc/rewrite.h"

#include <algorithm>
#include <utility>

#include "tenon/regalloc/blame.h"
#include "tenon/regalloc/transfers.h"

namespace tenon {
namespace {

/// Those whose registers an Operation lists.
constexpr unsigned kListedRoles =
    bitOf(Role::Use) | bitOf(Role::Foldable) | bitOf(Role::Def) | bitOf(Role::EarlyDef);
/// Those whose registers are given, wherever their values are.
constexpr unsigned kImpliedRoles =
    bitOf(Role::Tied) | bitOf(Role::FixedUse) | bitOf(Role::FixedDef);

class Rewriter {
 public:
  Rewriter(MachineFunction& function, const Predecessors& predecessors, const Positions& positions,
           const Webs& webs, const Allocation& allocation)
      : function_(function),
        positions_(positions),
        webs_(webs),
        homes_(function, positions, webs, allocation),
        transfers_(findTransfers(function, predecessors, positions, webs, allocation, homes_)),
        blame_(function, predecessors, positions, webs, homes_),
        sequencer_(function, allocation) {
    wholeRegisters_.resizeUnset(webs.all.size() + 1);
    wholeRegisters_[0] = {};
    for (const VirtualId value : webs.all.ids()) {
      wholeRegisters_[value.index + 1] = allocation.wholeRegisters[webs.webOf[value]];
    }
  }

  void run() {
    out_.reserve(function_.instructions.size() * 3 / 2 + function_.blocks.size());
    for (const BlockId block : function_.blocks.ids()) rewriteBlock(block);
    assert(nextInBlock_ == transfers_.inBlocks.size());
    function_.instructions = std::move(out_);
    splitEdges();
    blame_.settleStores(function_.instructions, sequencer_.storedWebs());
  }

 private:
  bool isLoadForCall(VirtualId web, Position before, Position after) {
    const float frequency = std::min(function_.blocks[positions_.blockAt(before)].frequency,
                                     function_.blocks[positions_.blockAt(after)].frequency);
    return blame_.isLoadForCall(web, before, frequency);
  }

  void flush(Position before, Position after) {
    if (moves_.empty()) return;
    for (Move& move : moves_) {
      if (move.from.slot) move.isForCall = isLoadForCall(move.value, before, after);
      if (move.to.slot && blame_.holdsArgument(move.value, before))
        move.ofStore = Cause::ArgumentSpill;
    }
    sequencer_.emit(moves_, before, after, out_);
    moves_.clear();
  }

  void rewriteBlock(BlockId block) {
    const Slice old = function_.blocks[block].code;
    const auto first = static_cast<uint32_t>(out_.size());
    Position read = readPosition(old.first);
    Position transfer = nextTransfer();
    for (MachineInstruction& instruction : old.in(function_.instructions)) {
      if (transfer <= read + 1) {
        emitTransfers(read, read - 1);
        emitTransfers(read + 1, read);
        transfer = nextTransfer();
      }
      if (instruction.opcode == generic::kJump) emitEdgeMoves(block);
      rewriteInstruction(instruction, read);
      read += 2;
    }
    function_.blocks[block].code = {first, static_cast<uint32_t>(out_.size() - first)};
  }

  Position nextTransfer() const {
    const auto& all = transfers_.inBlocks;
    return nextInBlock_ < all.size() ? all[nextInBlock_].position : positions_.end();
  }

  void emitTransfers(Position position, Position before) {
    const auto& all = transfers_.inBlocks;
    for (; nextInBlock_ < all.size() && all[nextInBlock_].position == position; ++nextInBlock_) {
      moves_.push_back(all[nextInBlock_].move);
    }
    flush(before, position);
  }

  /// Emits the moves of the edge whose first transfer is number `next`, and steps past them.
  void emitEdgeMoves(size_t& next) {
    const auto& all = transfers_.onEdges;
    const BlockId from = all[next].from;
    const BlockId to = all[next].to;
    for (; next < all.size() && all[next].from == from && all[next].to == to; ++next) {
      moves_.push_back(all[next].move);
    }
    flush(positions_.rangeOf(from).end - 1, positions_.rangeOf(to).start);
  }

  void emitEdgeMoves(BlockId block) {
    const auto& all = transfers_.onEdges;
    while (nextOnEdge_ < all.size() && all[nextOnEdge_].from < block) ++nextOnEdge_;
    if (nextOnEdge_ < all.size() && all[nextOnEdge_].from == block) emitEdgeMoves(nextOnEdge_);
  }

  void splitEdges() {
    const auto& all = transfers_.onEdges;
    IdVector<BlockId, uint32_t> edgeNumbers(all.empty() ? 0 : function_.blocks.size());
    BlockId numbered;
    for (size_t next = 0; next < all.size();) {
      const BlockId from = all[next].from;
      const BlockId to = all[next].to;
      if (function_.code(from).back().opcode == generic::kJump) {
        ++next;
        continue;
      }
      if (std::exchange(numbered, from) != from) {
        const auto edges = function_.edges(from);
        for (uint32_t i = 0; i < edges.size(); ++i) edgeNumbers[edges[i].target] = i;
      }
      out_.clear();
      emitEdgeMoves(next);
      if (!out_.empty()) function_.splitEdge(from, edgeNumbers[to], out_);
    }
  }

  Storage placeOf(const Operand& operand, Position position) const {
    return homes_.placeAt(webs_.webOf[operand.value], position);
  }

  /// Swaps the sources of a commutative instruction if that saves a copy, or if the copy would
  /// overwrite the second.
  void commute(std::span<Operand> operands, Position read) const {
    const Storage result = placeOf(operands[0], read + 1);
    if (placeOf(operands[1], read) == result) return;
    const Storage second = placeOf(operands[2], read);
    if (second == result) std::swap(operands[1].value, operands[2].value);
  }

  /// Copies the registers of operands, one after the other, into the fields of an instruction.
  class Fields {
   public:
    explicit Fields(Operation& operation) : operation_(operation) {}
    void add(Role role, Register reg) {
      if (kListedRoles & bitOf(role)) {
        operation_.registers[listed_++] = reg;
      } else if (role == Role::Base) {
        operation_.base = reg;
      } else if (role == Role::Index) {
        operation_.index = reg;
      }
    }

   private:
    Operation& operation_;
    size_t listed_ = 0;
  };

  /// Mostly, each operand's value keeps one register throughout, and needs no move. If not, this
  /// gives false and emits nothing.
  bool emitWithWholeRegisters(const MachineInstruction& instruction, std::span<Operand> operands) {
    const Register* const wholeRegisters = wholeRegisters_.data();
    Fields fields(out_.emplace_back(instruction));
    for (Operand& operand : operands) {
      const Role role = operand.role;
      const Register whole = wholeRegisters[operand.value.index + 1];
      if (role == Role::Tied) operand.reg = operands[0].reg;
      if (operand.value) {
        if (!whole || ((kImpliedRoles & bitOf(role)) != 0 && operand.reg != whole)) {
          out_.pop_back();
          return false;
        }
        operand.reg = whole;
      }
      fields.add(role, operand.reg);
    }
    return true;
  }

  void emit(const MachineInstruction& instruction) {
    Fields fields(out_.emplace_back(instruction));
    for (const Operand& operand : function_.operands(instruction))
      fields.add(operand.role, operand.reg);
  }

  void rewriteInstruction(MachineInstruction& instruction, Position read) {
    const auto operands = function_.operands(instruction);
    if (emitWithWholeRegisters(instruction, operands)) return;
    if (mayCommute(function_, instruction)) commute(operands, read);
    bool definesMore = false;
    for (Operand& operand : operands) {
      if (operand.role == Role::Tied) operand.reg = operands[0].reg;
      if (!operand.value) continue;
      const VirtualId web = webs_.webOf[operand.value];
      const Storage place = homes_.placeAt(web, read + isDefinition(operand.role));
      if (operand.role == Role::Tied || operand.role == Role::FixedUse) {
        moves_.push_back({place, {operand.reg}, web});
      } else if (operand.role != Role::FixedDef) {
        operand.reg = place.reg;
        if (place.isConstant()) return;  // Its definition: every use rematerialises it.
        assert(place.reg || operand.role == Role::Foldable);
        if (place.slot) fold(instruction, place.slot, isLoadForCall(web, read, read));
      }
      definesMore |= (operand.role == Role::FixedDef) |
                     (isDefinition(operand.role) & (transfers_.storesAtDefinitions[web] != 0));
    }
    flush(read, read + 1);
    emit(instruction);
    if (definesMore) moveResults(operands, read + 1);
  }

  static void fold(MachineInstruction& instruction, SlotId slot, bool isForCall) {
    instruction.traits |= machine_trait::kMemory;
    instruction.symbolic = slot;
    markReload(instruction, isForCall);
  }

  void moveResults(std::span<const Operand> operands, Position write) {
    for (const Operand& operand : operands) {
      if (!operand.value || !isDefinition(operand.role)) continue;
      const VirtualId web = webs_.webOf[operand.value];
      const Storage place = homes_.placeAt(web, write);
      moves_.push_back({{operand.reg}, place, web});
      if (place.reg && transfers_.storesAtDefinitions[web]) {
        moves_.push_back({{operand.reg}, homes_.slotOf(web), web});
      }
    }
    flush(write, write);
  }

  MachineFunction& function_;
  const Positions& positions_;
  const Webs& webs_;
  const Homes homes_;
  const Transfers transfers_;
  Blame blame_;
  MoveSequencer sequencer_;
  Vector<Register> wholeRegisters_;  ///< By value, after one for none.
  Vector<MachineInstruction> out_;
  Vector<Move> moves_;
  size_t nextInBlock_ = 0;
  size_t nextOnEdge_ = 0;
};

}  // namespace

void rewrite(MachineFunction& function, const Predecessors& predecessors,
             const Positions& positions, const Webs& webs, const Allocation& allocation) {
  Rewriter(function, predecessors, positions, webs, allocation).run();
}

}  // namespace tenon
