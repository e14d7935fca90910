#include "tenon/targets/select/place_constants.h"

#include <algorithm>
#include <ranges>

#include "tenon/ir/cost_model.h"
#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

/// How many earlier constants are searched for an equal one.
constexpr size_t kSearchWindow = 32;
/// Far more than registers can hold. Each lives throughout its loop, which costs time to allocate.
constexpr size_t kMostHoistedPerLoop = 128;

class ConstantPlacer {
 public:
  ConstantPlacer(MachineFunction& function, const ControlFlow& flow,
                 const IdVector<BlockId, BlockId>& machineBlocks)
      : function_(function), flow_(flow), machineBlocks_(machineBlocks) {}

  void run(std::span<const BlockId> users) {
    const auto lacksOne = [&](const Operand& operand) { return lacksDefinition(operand); };
    if (std::ranges::none_of(function_.operandPool, lacksOne)) return;
    for (const BlockId block : users) hoistFrom(block);
    for (const BlockId block : users) defineIn(block);
    for (const BlockId block : hoisted_.ids()) {
      for (const VirtualId constant : hoisted_[block])
        defineBefore(function_.code(block).back(), constant);
    }
    insertDefinitions();
  }

 private:
  /// `instruction` goes before the one that is now number `place`.
  struct Insertion {
    uint32_t place;
    MachineInstruction instruction;
  };

  bool lacksDefinition(const Operand& operand) const {
    return mayNeedPlacing(operand, function_) && operand.role != Role::Tied;
  }

  /// A float that would be loaded on the spot, where a copy from a register would do.
  bool isTiedLiteral(const Operand& operand) const {
    if (operand.role != Role::Tied || !operand.value) return false;
    const Virtual& value = function_.virtuals[operand.value];
    return !value.isDefined && value.registerClass == RegisterClass::Float &&
           (value.bits != 0 || value.symbolic);
  }

  /// Points `operand` at an equal constant in `made`. True if that had to be added first.
  bool share(Operand& operand, Vector<VirtualId>& made) {
    Virtual wanted = function_.virtuals[operand.value];
    const auto window = made.end() - std::min(made.size(), kSearchWindow);
    const auto found = std::find_if(window, made.end(), [&](VirtualId id) {
      const Virtual& other = function_.virtuals[id];
      return other.bits == wanted.bits && other.symbolic == wanted.symbolic &&
             other.registerClass == wanted.registerClass && other.bytes == wanted.bytes &&
             other.isLoaded == wanted.isLoaded;
    });
    if (found != made.end()) {
      operand.value = *found;
      return false;
    }
    wanted.isDefined = true;
    made.push_back(operand.value = function_.virtuals.add(wanted));
    return true;
  }

  /// The block before the outermost loop that is worth hoisting out of, or none.
  BlockId hoistTarget(BlockId origin) const {
    BlockId best;
    float frequency = flow_.frequencies[origin];
    for (LoopId loop = flow_.loops.loopOf(origin); loop; loop = flow_.loops[loop].parent) {
      const BlockId header = flow_.loops[loop].header;
      const BlockId before = flow_.dominators.parent(header);
      if (frequency < flow_.frequencies[header] * cost::kLeastShareOfTurns ||
          frequency < flow_.frequencies[before] * cost::kLeastHoistingGain) {
        break;
      }
      best = machineBlocks_[before];
      frequency = flow_.frequencies[before];
    }
    return best;
  }

  void hoistFrom(BlockId block) {
    const BlockId target = hoistTarget(function_.blocks[block].origin);
    if (!target) return;
    hoisted_.resize(function_.blocks.size());
    for (const MachineInstruction& instruction : function_.code(block)) {
      for (Operand& operand : function_.operands(instruction)) {
        if (hoisted_[target].size() == kMostHoistedPerLoop) return;
        if (lacksDefinition(operand) || isTiedLiteral(operand)) share(operand, hoisted_[target]);
      }
    }
  }

  void defineBefore(const MachineInstruction& next, VirtualId constant) {
    MachineInstruction instruction = function_.materialize(constant, {});
    instruction.firstOperand = function_.operandPool.size();
    instruction.operandCount = 1;
    function_.operandPool.emplace_back(constant, Register(), Role::Def);
    insertions_.push_back({static_cast<uint32_t>(&next - function_.instructions.data()),
                           joinGroup(instruction, next)});
  }

  void defineIn(BlockId block) {
    local_.clear();
    for (const MachineInstruction& instruction : function_.code(block)) {
      for (uint32_t i = 0; i < instruction.operandCount; ++i) {
        Operand& operand = function_.operands(instruction)[i];
        if (lacksDefinition(operand) && share(operand, local_))
          defineBefore(instruction, operand.value);
      }
      if (instruction.has(machine_trait::kCall)) local_.clear();
    }
  }

  void insertDefinitions() {
    sortBy(insertions_, [](const Insertion& each) { return each.place; });
    uint32_t passed = 0;
    for (MachineBlock& block : function_.blocks) {
      const uint32_t end = block.code.first + block.code.count;
      block.code.first += passed;
      for (; passed < insertions_.size() && insertions_[passed].place < end; ++passed)
        ++block.code.count;
    }
    // From the end, so that each instruction moves once.
    auto& all = function_.instructions;
    size_t unmoved = all.size();
    all.resizeUnset(unmoved + insertions_.size());
    MachineInstruction* moved = all.end();
    for (const auto& [place, instruction] : std::views::reverse(insertions_)) {
      moved = std::copy_backward(all.begin() + place, all.begin() + unmoved, moved);
      *--moved = instruction;
      unmoved = place;
    }
  }

  MachineFunction& function_;
  const ControlFlow& flow_;
  const IdVector<BlockId, BlockId>& machineBlocks_;
  IdVector<BlockId, Vector<VirtualId>> hoisted_;
  Vector<VirtualId> local_;
  Vector<Insertion> insertions_;
};

}  // namespace

void placeConstants(MachineFunction& function, std::span<const BlockId> users,
                    const ControlFlow& flow, const IdVector<BlockId, BlockId>& machineBlocks) {
  if (!users.empty()) ConstantPlacer(function, flow, machineBlocks).run(users);
}

}  // namespace tenon
