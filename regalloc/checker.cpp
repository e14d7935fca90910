#include "tenon/regalloc/checker.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "tenon/ir/analysis/flow_graph.h"
#include "tenon/ir/machine/value_flow.h"

namespace tenon {
namespace {

/// A register's index, or kRegisterCount plus a slot's.
using Cell = uint32_t;
/// Sorted pairs: the cell equals the value.
using Facts = std::vector<std::pair<Cell, VirtualId>>;

Cell cellOf(Register reg) { return reg.index; }
Cell cellOf(SlotId slot) { return kRegisterCount + slot.index; }

/// What is known at one point.
class State {
 public:
  explicit State(const MachineFunction& function)
      : function_(function),
        cells_(kRegisterCount + function.slots.size()),
        holders_(function.virtuals.size()) {}

  void load(const Facts& facts) {
    for (const Cell cell : touched_) clear(cell);
    touched_.clear();
    for (const auto& [cell, value] : facts) add(cell, value);
  }
  Facts save() {
    std::sort(touched_.begin(), touched_.end());
    touched_.erase(std::unique(touched_.begin(), touched_.end()), touched_.end());
    Facts facts;
    for (const Cell cell : touched_) {
      std::sort(cells_[cell].begin(), cells_[cell].end());
      for (const VirtualId value : cells_[cell]) facts.emplace_back(cell, value);
    }
    return facts;
  }

  const std::vector<Cell>& holdersOf(VirtualId value) const { return holders_[value]; }
  bool holds(Cell cell, VirtualId value) const {
    return std::count(holders_[value].begin(), holders_[value].end(), cell) != 0;
  }
  void add(Cell cell, VirtualId value) {
    if (cells_[cell].empty()) touched_.push_back(cell);
    cells_[cell].push_back(value);
    holders_[value].push_back(cell);
  }
  void clear(Cell cell) {
    for (const VirtualId value : cells_[cell]) std::erase(holders_[value], cell);
    cells_[cell].clear();
  }
  /// The value is about to be defined again, so copies of its old self no longer count.
  void forget(VirtualId value) {
    for (const Cell cell : holders_[value]) std::erase(cells_[cell], value);
    holders_[value].clear();
  }
  void exchange(Cell first, Cell second) {
    const std::vector<VirtualId> inFirst = cells_[first];
    copy(first, second, UINT8_MAX);
    clear(second);
    for (const VirtualId value : inFirst) add(second, value);
  }
  /// Values wider than `bytes` do not survive the copy.
  void copy(Cell to, Cell from, unsigned bytes) {
    copied_ = cells_[from];
    clear(to);
    for (const VirtualId value : copied_) {
      if (function_.virtuals[value].bytes <= bytes) add(to, value);
    }
  }

 private:
  const MachineFunction& function_;
  std::vector<std::vector<VirtualId>> cells_;
  IdVector<VirtualId, std::vector<Cell>> holders_;
  std::vector<Cell> touched_;
  std::vector<VirtualId> copied_;
};

class Checker {
 public:
  Checker(const MachineFunction& function, const RegisterBudget& budget)
      : function_(function),
        budget_(budget),
        graph_(function),
        state_(function),
        atEntry_(function.blocks.size()),
        phiInputsFrom_(function.blocks.size()) {
    for (const VirtualId value : function.virtuals.ids()) {
      const Virtual& constant = function.virtuals[value];
      if (!constant.isConstant) continue;
      constants_.emplace(keyOf(function.materialize(value, {}), constant.registerClass), value);
    }
    for (const BlockId block : function.blocks.ids()) {
      for (const PhiInput& input : function.phiInputs(block)) {
        phiInputsFrom_[input.predecessor].emplace_back(block, input);
      }
    }
  }

  /// Facts only ever shrink, so an operand that fails on the way would fail at the end too.
  void run() {
    atEntry_[kEntryBlock].emplace();
    for (std::set<uint32_t> pending{0}; !pending.empty();) {
      block_ = graph_.order()[pending.extract(pending.begin()).value()];
      state_.load(*atEntry_[block_]);
      for (const MachineInstruction& instruction : function_.code(block_)) step(instruction);
      Facts atExit = state_.save();
      for (const BlockId next : graph_.successors(block_)) {
        if (function_.invokes(block_) && next == graph_.successors(block_)[kUnwindEdge])
          atExit = unwind();
        if (meet(next, throughPhis(next, atExit))) pending.insert(graph_.rank(next));
      }
    }
  }

 private:
  using ConstantKey =
      std::tuple<MachineOpcode, RegisterClass, uint8_t, Symbolic::Kind, uint32_t, int32_t, int64_t>;

  static ConstantKey keyOf(const Operation& make, RegisterClass kind) {
    return {make.opcode,           kind,        make.width,    make.symbolic.kind(),
            make.symbolic.index(), make.offset, make.immediate};
  }

  /// Equal constants go by one name.
  VirtualId nameOf(VirtualId value) const {
    const Virtual& constant = function_.virtuals[value];
    if (!constant.isConstant) return value;
    return constants_.at(keyOf(function_.materialize(value, {}), constant.registerClass));
  }

  [[noreturn]] void fail(const std::string& fault) const {
    throw function_.source->internalError(
        fmt::format("allocation check failed in block {}: {}", block_.index, fault));
  }

  /// Gives what still holds once the block's call has unwound.
  Facts unwind() {
    if (function_.lastCallIn(block_) + 2 != function_.code(block_).size())
      fail("the unwinder would skip code that follows a call");
    const Landing& landing = function_.landing.value();
    for (const Register reg : function_.registerFile->allocatable - landing.restored)
      state_.clear(cellOf(reg));
    for (size_t i = 0; i < landing.carriers.size(); ++i) {
      state_.forget(landing.carried[i]);
      state_.add(cellOf(landing.carriers[i]), landing.carried[i]);
    }
    return state_.save();
  }

  void checkArrival() const {
    const Landing& landing = function_.landing.value();
    for (size_t i = 0; i < landing.carriers.size(); ++i) {
      if (!state_.holds(cellOf(landing.carriers[i]), landing.carried[i]))
        fail("the exception is lost before its landing pad takes it");
    }
  }

  bool meet(BlockId block, const Facts& incoming) {
    std::optional<Facts>& known = atEntry_[block];
    if (!known) {
      known = incoming;
      return true;
    }
    Facts common;
    std::set_intersection(known->begin(), known->end(), incoming.begin(), incoming.end(),
                          std::back_inserter(common));
    if (common.size() == known->size()) return false;
    known = std::move(common);
    return true;
  }

  /// Hundreds of phis may start as one constant, each in a slot of its own, and then each equals
  /// all those slots. This leaves out the ones that it is never read from, which can hide no fault.
  std::vector<Cell> cellsFor(BlockId block, const PhiInput& phi) {
    constexpr size_t kFewCells = 32;
    const std::vector<Cell>& all = state_.holdersOf(nameOf(phi.from));
    if (all.size() <= kFewCells) return all;
    if (!flow_) flow_.emplace(function_);
    std::vector<Cell> wanted;
    for (const ValueFlow::Need& need : flow_->atStartOf(block)) {
      if (need.supplier == phi.to) wanted.push_back(need.place.index);
    }
    std::vector<Cell> cells;
    std::ranges::copy_if(all, std::back_inserter(cells), [&](Cell cell) {
      return cell < kRegisterCount || wanted.empty() || std::ranges::count(wanted, cell) != 0;
    });
    return cells;
  }

  Facts throughPhis(BlockId next, const Facts& facts) {
    if (function_.phiInputs(next).empty()) return facts;
    const BlockId source = function_.blocks[block_].edgeSource;
    const auto& inputs = phiInputsFrom_[source ? source : block_];
    Facts renamed;
    std::vector<VirtualId> redefined;
    auto input = std::partition_point(inputs.begin(), inputs.end(),
                                      [&](const auto& entry) { return entry.first < next; });
    for (; input != inputs.end() && input->first == next; ++input) {
      const PhiInput& phi = input->second;
      redefined.push_back(phi.to);
      for (const Cell cell : cellsFor(next, phi)) renamed.emplace_back(cell, phi.to);
    }
    std::sort(redefined.begin(), redefined.end());
    std::copy_if(facts.begin(), facts.end(), std::back_inserter(renamed), [&](const auto& fact) {
      return !std::binary_search(redefined.begin(), redefined.end(), fact.second);
    });
    std::sort(renamed.begin(), renamed.end());
    return renamed;
  }

  bool makesConstant(const MachineInstruction& instruction) const {
    const bool isLoad = instruction.opcode == generic::kLoadSlot;
    if (!isLoad && instruction.opcode != generic::kMaterialize) return false;
    if (instruction.operandCount == 0) return !isLoad || instruction.symbolic == kIncomingSlot;
    return function_.virtuals[function_.operands(instruction)[0].value].isConstant;
  }

  void step(const MachineInstruction& instruction) {
    const Register first = instruction.registers[0];
    if (makesConstant(instruction)) {
      state_.clear(cellOf(first));
      const auto found = constants_.find(keyOf(instruction, first.registerClass()));
      if (found != constants_.end()) state_.add(cellOf(first), found->second);
    } else if (!instruction.isAddedCopy()) {
      if (instruction.is(generic::kLandingPad)) checkArrival();
      checkOperands(instruction);
      writeResults(instruction);
    } else if (instruction.opcode == generic::kMove) {
      state_.copy(cellOf(first), cellOf(instruction.registers[1]), instruction.width);
    } else if (instruction.opcode == generic::kExchange) {
      state_.exchange(cellOf(first), cellOf(instruction.registers[1]));
    } else if (instruction.opcode == generic::kLoadSlot) {
      state_.copy(cellOf(first), cellOf(instruction.symbolic.slot()), instruction.width);
    } else {
      const SlotId slot = instruction.symbolic.slot();
      if (instruction.width > function_.slots[slot].bytes) fail("a store overruns its slot");
      state_.copy(cellOf(slot), cellOf(first), instruction.width);
    }
  }

  void checkOperands(const MachineInstruction& instruction) const {
    const auto operands = function_.operands(instruction);
    RegisterSet written;
    RegisterSet writtenEarly;
    for (const Operand& operand : operands) {
      if (!isDefinition(operand.role) || (!operand.value && operand.role != Role::FixedDef))
        continue;
      if (!operand.reg || written.contains(operand.reg))
        fail("a result has no register of its own");
      written.add(operand.reg);
      if (operand.role == Role::EarlyDef) writtenEarly.add(operand.reg);
    }
    for (const Operand& operand : operands) {
      if (!operand.value) continue;
      const uint32_t number = operand.value.index;
      if (operand.reg &&
          operand.reg.registerClass() != function_.virtuals[operand.value].registerClass) {
        fail(fmt::format("v{} is in a register of the wrong class", number));
      }
      if (isDefinition(operand.role)) continue;
      const bool isFolded = operand.role == Role::Foldable && instruction.symbolic.isSlot();
      if (!operand.reg && !isFolded) fail(fmt::format("v{} has no register", number));
      if (operand.role == Role::Tied && operand.reg != operands[0].reg) {
        fail(fmt::format("v{} is not in the register that it is tied to", number));
      }
      if (operand.role != Role::Tied && operand.reg && writtenEarly.contains(operand.reg)) {
        fail(fmt::format("v{} is overwritten before it is read", number));
      }
      const Cell cell = operand.reg ? cellOf(operand.reg) : cellOf(instruction.symbolic.slot());
      if (!state_.holds(cell, nameOf(operand.value))) {
        fail(fmt::format(
            "{} may not hold v{}",
            operand.reg ? function_.registerFile->names[operand.reg.index] : "its slot", number));
      }
    }
  }

  void writeResults(const MachineInstruction& instruction) {
    for (const Register reg : function_.clobbersOf(instruction)) state_.clear(cellOf(reg));
    if (const Register scratch = function_.registerFile->scratch) state_.clear(cellOf(scratch));
    if (instruction.has(machine_trait::kCall)) {
      for (const Register reg : budget_.partlyPreserved) {
        state_.copy(cellOf(reg), cellOf(reg), budget_.preservedFloatBytes);
      }
    }
    for (const Operand& operand : function_.operands(instruction)) {
      if (!isDefinition(operand.role)) continue;
      state_.clear(cellOf(operand.reg));
      if (!operand.value) continue;
      state_.forget(operand.value);
      state_.add(cellOf(operand.reg), operand.value);
    }
  }

  const MachineFunction& function_;
  const RegisterBudget& budget_;
  const FlowGraph graph_;
  State state_;
  std::optional<ValueFlow> flow_;
  IdVector<BlockId, std::optional<Facts>> atEntry_;
  /// Each with the block of its phi, in the order of those blocks.
  IdVector<BlockId, std::vector<std::pair<BlockId, PhiInput>>> phiInputsFrom_;
  std::map<ConstantKey, VirtualId> constants_;
  BlockId block_;
};

}  // namespace

void checkAllocation(const MachineFunction& function, const RegisterBudget& budget) {
  Checker(function, budget).run();
}

}  // namespace tenon
