#include "tenon/targets/x86_64/emulate_registers.h"

#include <utility>

#include "tenon/targets/x86_64/abi.h"
#include "tenon/targets/x86_64/instructions.h"

namespace tenon::x86_64 {
namespace {

/// No instruction implies one of these.
constexpr RegisterSet kLendable = RegisterSet::of({rbx, rsi, rdi, r8, r9, r12, r13, r14});
/// Room for the most that one instruction borrows, and a last word for a result.
constexpr int32_t kStashBytes = 6 * kWord;
constexpr int32_t kResultOffset = kStashBytes - kWord;
constexpr int32_t kDepth = kRedZoneBytes + kStashBytes;

RegisterSet operandsOf(const Operation& operation) {
  const auto [first, second, third, fourth] = operation.registers;
  return RegisterSet::of({first, second, third, fourth});
}

RegisterSet namedBy(const Operation& operation) {
  return operandsOf(operation) | RegisterSet::of({operation.base, operation.index});
}

class Emulator {
 public:
  Emulator(CodeList& out, SymbolId cells) : out_(out), cells_(cells) {}

  void add(const Operation& operation) {
    if (isGeneric(operation.opcode) || (namedBy(operation) & kApxRegisters).empty())
      return out_.operations.push_back(operation);
    const Register first = operation.registers[0];
    const Register second = operation.registers[1];
    switch (operation.opcode) {
      case op::Push: moveStack(-kWord); return add(memoryAccess(op::Store, kWord, first, rsp));
      case op::Pop: add(memoryAccess(op::Mov, kWord, first, rsp)); return moveStack(kWord);
      case op::CallIndirect: {
        // Only a call of the platform's convention still has its pointer here.
        add(loadOfTarget(operation, r11));
        out_.add({.opcode = op::CallIndirect, .registers = {r11}, .call = operation.call}).traits =
            operation.traits & ~machine_trait::kMemory;
        return;
      }
      case op::JmpIndirect: return jump(operation);
      case op::Mov:
        if (operation.hasMemory() || operation.width != kWord) break;
        if (!kApxRegisters.contains(first)) return transfer(op::LoadTpOff, first, second);
        if (!kApxRegisters.contains(second)) return transfer(op::StoreTpOff, second, first);
        break;
      default: break;
    }
    borrowFor(operation, false);
  }

 private:
  static Operation loadOfTarget(const Operation& branch, Register to) {
    Operation load = branch;
    load.opcode = op::Mov;
    load.width = kWord;
    load.registers = {to, branch.registers[0]};
    load.traits &= machine_trait::kMemory;
    load.call = {};
    return load;
  }

  /// No register is free for the target, so it is returned to.
  void jump(const Operation& operation) {
    borrowFor(loadOfTarget(operation, rsp), true);
    out_.add({op::RetRedZone});
  }

  void moveStack(int32_t bytes) { out_.add(memoryAccess(op::Lea, kWord, rsp, rsp, bytes)); }

  void transfer(MachineOpcode opcode, Register real, Register imaginary) {
    const auto number = static_cast<int32_t>(imaginary.index - kApxRegisters.lowest().index);
    out_.add(memoryAccess(opcode, kWord, real, {}, number * kWord)).symbolic = cells_;
  }

  /// The stack pointer has moved meanwhile, so it gets a stand-in too. If `pushesIt`, what the
  /// operation writes to that is left on the stack, below the red zone.
  void borrowFor(Operation operation, bool pushesIt) {
    const RegisterSet replaced = namedBy(operation) & (kApxRegisters | RegisterSet::of({rsp}));
    const RegisterSet mayChange = operandsOf(operation) & replaced;
    RegisterSet lendable = kLendable - namedBy(operation);
    std::array<Register, kRegistersPerClass> standIns;
    moveStack(-kDepth);
    for (int32_t offset = 0; const Register reg : replaced) {
      const Register standIn = standIns[reg.index] = lendable.lowest();
      lendable.remove(standIn);
      out_.add(memoryAccess(op::Store, kWord, standIn, rsp, std::exchange(offset, offset + kWord)));
      reg == rsp ? void(out_.add(memoryAccess(op::Lea, kWord, standIn, rsp, kDepth)))
                 : transfer(op::LoadTpOff, standIn, reg);
    }
    const auto replace = [&](Register& reg) {
      if (reg && replaced.contains(reg)) reg = standIns[reg.index];
    };
    for (Register& reg : operation.registers) replace(reg);
    replace(operation.base);
    replace(operation.index);
    out_.operations.push_back(operation);
    for (int32_t offset = 0; const Register reg : replaced) {
      const Register standIn = standIns[reg.index];
      if (mayChange.contains(reg)) {
        reg == rsp ? void(out_.add(memoryAccess(op::Store, kWord, standIn, rsp, kResultOffset)))
                   : transfer(op::StoreTpOff, standIn, reg);
      }
      out_.add(memoryAccess(op::Mov, kWord, standIn, rsp, std::exchange(offset, offset + kWord)));
    }
    if (pushesIt) return moveStack(kResultOffset);
    if (!mayChange.contains(rsp)) return moveStack(kDepth);
    out_.add(memoryAccess(op::Mov, kWord, rsp, rsp, kResultOffset));
  }

  CodeList& out_;
  const SymbolId cells_;
};

}  // namespace

void emulateApxRegisters(CodeList& code, SymbolId cells) {
  Emulator emulator(code, cells);
  for (const Operation& operation : std::exchange(code.operations, {})) emulator.add(operation);
}

}  // namespace tenon::x86_64
