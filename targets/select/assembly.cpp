// Selects inline assembly: one instruction that reads and writes all its registers. Which registers
// those are is left to pinAssemblyOperands() and the allocator.
#include <algorithm>

#include "tenon/ir/assembly_dialect.h"
#include "tenon/ir/system.h"
#include "tenon/targets/select/selector.h"

namespace tenon {
namespace {

using OperandKind = AssemblyOperand::Kind;

/// The operands on the x87 stack that have a `side`, from its top down.
std::vector<const AssemblyOperand*> floatStackOf(const InlineAssembly& statement,
                                                 std::optional<uint32_t> AssemblyOperand::* side) {
  std::vector<const AssemblyOperand*> stack;
  for (const AssemblyOperand& operand : statement.operands) {
    if (operand.kind == OperandKind::FloatStack && operand.*side) stack.push_back(&operand);
  }
  std::ranges::sort(stack, {}, &AssemblyOperand::number);
  return stack;
}

}  // namespace

/// An instruction can name only one slot, so one that does nothing tells the frame of each.
void Selector::nameSlot(SlotId slot) { emit(generic::kClobber, 0).symbolic = slot; }

VirtualId Selector::bindAddress(Value address, MachineAssembly::Binding& binding) {
  if (!input_.target.dialect.system->assembly->foldsAddresses) return use(address);
  const AddressParts parts = matchAddress(address, 0, 0);
  binding.symbolic = parts.symbolic;
  binding.number = parts.offset;
  if (parts.symbolic.isSlot()) nameSlot(parts.symbolic.slot());
  return parts.base ? use(parts.base) : VirtualId();
}

void Selector::selectAssembly(Value value) {
  const InlineAssembly& statement = function_.assemblies[at(value).immediate];
  const auto inputs = function_.operands(value);
  std::vector<VirtualId> results{at(value).type.isVoid() ? VirtualId() : def(value)};
  for (Value next = at(value).next; at(next).is(Opcode::Result); next = at(next).next) {
    results.resize(std::max<size_t>(results.size(), at(next).immediate + 1));
    results[at(next).immediate] = def(next);
  }
  const auto resultAt = [&](size_t index) {
    return index < results.size() ? results[index] : VirtualId();
  };

  const auto pushed = floatStackOf(statement, &AssemblyOperand::input);
  for (size_t depth = pushed.size(); depth-- > 0;)
    pushFloatStack(inputs[pushed[depth]->input.value()]);
  if (statement.mayCall && !function_.isNaked) {
    machine_.makesCalls = true;
    nameSlot(machine_.slots.add({Slot::Kind::Local}));
  }

  MachineAssembly assembly{&statement};
  std::vector<Operand> operands;
  // Nothing below adds to the pool before these do.
  const auto add = [&](VirtualId id, Role role) {
    operands.emplace_back(id, Register(), role);
    return static_cast<uint32_t>(machine_.operandPool.size() + operands.size() - 1);
  };
  for (const AssemblyOperand& operand : statement.operands) {
    MachineAssembly::Binding& binding = assembly.bindings.emplace_back();
    if (operand.kind == OperandKind::Immediate) {
      const Instruction& constant = at(inputs[operand.input.value()]);
      if (constant.is(Opcode::Address)) binding.symbolic = constant.symbol();
      binding.number = constant.is(Opcode::Address) ? constant.immediate : constant.signedValue();
    } else if (operand.kind == OperandKind::Memory) {
      if (const VirtualId base = bindAddress(inputs[operand.input.value()], binding))
        binding.inputs[0] = add(base, Role::Use);
    } else if (operand.kind == OperandKind::Register || operand.kind == OperandKind::Condition) {
      // A constant for a named register is made right there.
      const Role read = operand.allowed.size() == operand.parts ? Role::FixedUse : Role::Use;
      for (unsigned part = 0; part < operand.parts; ++part) {
        if (operand.input) binding.inputs[part] = add(use(inputs[*operand.input + part]), read);
        if (operand.result)
          binding.results[part] = add(resultAt(*operand.result + part), Role::Def);
      }
    }
  }
  emit(generic::kAssembly, 0).symbolic = machine_.assemblies.add(std::move(assembly));
  machine_.instructions.back().traits |= machine_trait::kUnique;
  for (const Operand& operand : operands) addOperand(operand);

  for (const AssemblyOperand* operand : floatStackOf(statement, &AssemblyOperand::result))
    popFloatStack(resultAt(operand->result.value()));
  for (unsigned left = 0; left < statement.floatsLeft; ++left) popFloatStack({});
}

}  // namespace tenon
