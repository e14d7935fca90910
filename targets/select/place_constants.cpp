#include "tenon/targets/select/place_constants.h"

#include <algorithm>
#include <utility>

#include "tenon/ir/cost_model.h"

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

  void run() {
    lackingBefore_.resizeUnset(function_.operandPool.size() + 1);
    uint32_t* count = &(lackingBefore_[0] = 0);
    for (const Operand& operand : function_.operandPool) {
      count[1] = *count + lacksDefinition(operand);
      ++count;
    }
    if (*count == 0) return;
    if (flow_.loops.size() != 0) hoistFromLoops();
    Vector<MachineInstruction> code;
    code.reserve(function_.instructions.size() * 5 / 4 + 8);
    for (const BlockId block : function_.blocks.ids()) rewriteBlock(block, code);
    function_.instructions = std::move(code);
  }

 private:
  bool lacksDefinition(const Operand& operand) const {
    return operand.value && !function_.virtuals[operand.value].isDefined &
                                (operand.role != Role::FixedUse) & (operand.role != Role::Tied);
  }
  bool mayLackDefinitions(const MachineInstruction& instruction) const {
    const uint32_t first = instruction.firstOperand;
    return lackingBefore_[first] != lackingBefore_[first + instruction.operandCount];
  }

  /// A float that would be loaded on the spot, where a copy from a register would do.
  bool isTiedLiteral(const Operand& operand) const {
    if (operand.role != Role::Tied || !operand.value) return false;
    const Virtual& value = function_.virtuals[operand.value];
    return !value.isDefined && value.registerClass == RegisterClass::Float &&
           (value.bits != 0 || value.symbolic);
  }
  bool hasTiedLiteral(const MachineInstruction& instruction) const {
    return instruction.operandCount > 1 && isTiedLiteral(function_.operands(instruction)[1]);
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

  void hoistFromLoops() {
    hoisted_.resize(function_.blocks.size());
    for (const BlockId block : function_.blocks.ids()) {
      const BlockId target = hoistTarget(function_.blocks[block].origin);
      if (!target) continue;
      for (const MachineInstruction& instruction : function_.code(block)) {
        if (!mayLackDefinitions(instruction) && !hasTiedLiteral(instruction)) continue;
        for (Operand& operand : function_.operands(instruction)) {
          if (hoisted_[target].size() == kMostHoistedPerLoop) break;
          if (lacksDefinition(operand) || isTiedLiteral(operand)) share(operand, hoisted_[target]);
        }
      }
    }
  }

  MachineInstruction definitionOf(VirtualId constant, const MachineInstruction& next) {
    MachineInstruction instruction = function_.materialize(constant, {});
    instruction.firstOperand = function_.operandPool.size();
    instruction.operandCount = 1;
    function_.operandPool.emplace_back(constant, Register(), Role::Def);
    return joinGroup(instruction, next);
  }

  void rewriteBlock(BlockId block, Vector<MachineInstruction>& code) {
    const auto first = static_cast<uint32_t>(code.size());
    const auto old = function_.code(block);
    local_.clear();
    bool followsCall = false;
    for (const MachineInstruction& instruction : old) {
      if (mayLackDefinitions(instruction)) {
        if (std::exchange(followsCall, false)) local_.clear();
        for (uint32_t i = 0; i < instruction.operandCount; ++i) {
          Operand& operand = function_.operands(instruction)[i];
          if (lacksDefinition(operand) && share(operand, local_)) {
            code.push_back(definitionOf(operand.value, instruction));
          }
        }
      }
      followsCall |= instruction.has(machine_trait::kCall);
      code.emplace_back(instruction);
    }
    if (!hoisted_.empty() && !hoisted_[block].empty()) {
      code.pop_back();
      for (const VirtualId constant : hoisted_[block]) {
        code.push_back(definitionOf(constant, old.back()));
      }
      code.push_back(old.back());
    }
    function_.blocks[block].code = {first, static_cast<uint32_t>(code.size() - first)};
  }

  MachineFunction& function_;
  const ControlFlow& flow_;
  const IdVector<BlockId, BlockId>& machineBlocks_;
  IdVector<BlockId, Vector<VirtualId>> hoisted_;
  Vector<VirtualId> local_;
  /// How many of the operands before each in the pool lacked a definition at first.
  Vector<uint32_t> lackingBefore_;
};

}  // namespace

void placeConstants(MachineFunction& function, const ControlFlow& flow,
                    const IdVector<BlockId, BlockId>& machineBlocks) {
  ConstantPlacer(function, flow, machineBlocks).run();
}

}  // namespace tenon
