#include "tenon/frames/save_around_calls.h"

#include <algorithm>

#include "tenon/frames/register_flow.h"

namespace tenon {
namespace {

class CallerSaver {
 public:
  CallerSaver(MachineFunction& function, const IdVector<CallId, CallFacts>& calls)
      : function_(function), calls_(calls), graph_(function), slots_(function) {}

  void run() {
    const SetsByBlock liveIn = findLiveRegisters(function_, graph_);
    const SetsByBlock arguments = findArguments();
    for (size_t index = function_.blocks.size(); index-- > 0;) {
      RegisterSet live;
      for (const BlockId next : graph_.successors(BlockId(index))) live |= liveIn[next];
      rewrite(BlockId(index), live, arguments[BlockId(index)]);
    }
    function_.calls = calls_;
  }

 private:
  /// Which registers hold an incoming argument after `instruction`, if `before` did before it.
  RegisterSet argumentsAfter(const MachineInstruction& instruction, RegisterSet before) const {
    RegisterSet after = before - function_.registersWritten(instruction);
    if (instruction.opcode == generic::kEntry) {
      for (const Operand& operand : function_.operands(instruction)) after.add(operand.reg);
    } else if (instruction.opcode == generic::kMove && before.contains(instruction.registers[1])) {
      after.add(instruction.registers[0]);
    }
    return after;
  }

  /// The registers that hold an argument on every path into each block.
  SetsByBlock findArguments() const {
    SetsByBlock onEntry(function_.blocks.size(), {UINT64_MAX});
    onEntry[kEntryBlock] = {};
    for (bool isStale = true; isStale;) {
      isStale = false;
      for (const BlockId block : graph_.order()) {
        RegisterSet holding = onEntry[block];
        for (const auto& each : function_.code(block)) holding = argumentsAfter(each, holding);
        for (const BlockId next : graph_.successors(block)) {
          isStale |= graph_.rank(next) <= graph_.rank(block) && !(onEntry[next] - holding).empty();
          onEntry[next] = onEntry[next] & holding;
        }
      }
    }
    return onEntry;
  }

  void transfer(MachineOpcode opcode, RegisterSet registers, Cause cause,
                const MachineInstruction& call) {
    for (const Register reg : registers)
      joinGroup(reversed_.emplace_back(slots_.access(opcode, reg, cause)), call);
  }

  void rewrite(BlockId block, RegisterSet live, RegisterSet arguments) {
    reversed_.clear();
    const auto code = function_.code(block);
    arguments_.assign(1, arguments);
    for (const auto& each : code) arguments_.push_back(argumentsAfter(each, arguments_.back()));
    for (size_t i = code.size(); i-- > 0;) {
      const MachineInstruction& instruction = code[i];
      const RegisterSet across = live - function_.registersWritten(instruction);
      live = liveBefore(function_, instruction, live);
      const RegisterSet saved =
          instruction.call ? across & calls_[instruction.call].clobbers : RegisterSet();
      transfer(generic::kLoadSlot, saved, Cause::CallerRestore, instruction);
      reversed_.push_back(instruction);
      transfer(generic::kStoreSlot, saved - arguments_[i], Cause::CallerSave, instruction);
      transfer(generic::kStoreSlot, saved & arguments_[i], Cause::ArgumentSave, instruction);
    }
    std::reverse(reversed_.begin(), reversed_.end());
    function_.blocks[block].code = appendTo(function_.instructions, reversed_);
  }

  MachineFunction& function_;
  const IdVector<CallId, CallFacts>& calls_;
  const SweptGraph graph_;
  RegisterSlots slots_;
  std::vector<MachineInstruction> reversed_;
  std::vector<RegisterSet> arguments_;  ///< Before each instruction of the block.
};

}  // namespace

IdVector<CallId, CallFacts> hideClobbers(MachineFunction& function) {
  // The call instruction itself writes the link register.
  const RegisterSet link = RegisterSet::of({function.registerFile->linkRegister});
  IdVector<CallId, CallFacts> calls = function.calls;
  for (CallFacts& call : function.calls) call.clobbers = call.clobbers & link;
  return calls;
}

void saveAroundCalls(MachineFunction& function, const IdVector<CallId, CallFacts>& calls) {
  if (function.makesCalls) CallerSaver(function, calls).run();
}

}  // namespace tenon
