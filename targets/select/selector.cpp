#include "tenon/targets/select/selector.h"

#include <algorithm>
#include <ranges>

#include "tenon/ir/analysis/scan.h"
#include "tenon/targets/select/place_constants.h"

namespace tenon {
namespace {

/// Room that spares most functions a reallocation.
constexpr size_t kOperandsPerInstruction = 3;

RegisterClass classOf(Type type) {
  return type.isFloatOrVector() ? RegisterClass::Float : RegisterClass::General;
}

/// Such a function does not even save them for its caller, as in clang.
void keepOutOfFloatRegisters(MachineFunction& function) {
  for (const Operand& operand : function.operandPool) {
    if (operand.value && function.virtuals[operand.value].registerClass == RegisterClass::Float)
      throw function.source->error(std::string(kFloatRefusal));
  }
  function.leftToCallers |=
      function.registerFile->allocatable & RegisterSet::all(RegisterClass::Float);
}

}  // namespace

Selector::Selector(const SelectionInput& input)
    : input_(input),
      function_(input.function),
      convention_(input.conventions.ofFunction(input.function)),
      registers_(function_.instructions.size()),
      isCovered_(function_.instructions.size()),
      machineBlocks_(function_.blocks.size()) {}

MachineFunction Selector::run() {
  machine_.source = &function_;
  machine_.registerFile = &input_.target.registers;
  machine_.negotiation = input_.negotiation;
  machine_.instructions.reserve(function_.instructions.size() + function_.blocks.size());
  machine_.operandPool.reserve(function_.instructions.size() * kOperandsPerInstruction);
  machine_.virtuals.reserve(function_.instructions.size());
  for (const Local& local : function_.locals) {
    const Slot::Kind kind = local.isGuard ? Slot::Kind::Guard : Slot::Kind::Local;
    machine_.slots.add({kind, local.alignment, local.bytes, local.isPinned});
  }
  place(function_.signature(), convention_, *function_.module, placement_);

  machine_.slots[kIncomingSlot].bytes = placement_.stackBytes;
  if (placement_.stackBytes != 0) leaveArgumentsOnStack();
  createBlocks();
  selectBlocks();
  putInOrder();
  for (const Value value : input_.references) {
    if (registers_[value]) machine_.virtuals[registers_[value]].isReference = true;
  }

  machine_.usesFramePointer |=
      machine_.movesStackPointer || function_.needsFramePointer || input_.keepsFramePointer;
  if (function_.isNaked) {
    machine_.usesFramePointer = false;
    machine_.leftToCallers = machine_.registerFile->allocatable - convention_.preserved;
  }
  if (function_.forbidsFloatRegisters) keepOutOfFloatRegisters(machine_);
  placeConstants(machine_, constantUsers_, input_.flow, machineBlocks_);
  if (!function_.view.bindings.empty()) noteValuesForDebuggers();
  return std::move(machine_);
}

void Selector::noteValuesForDebuggers() {
  using enum MachineFunction::Incoming::Kind;
  machine_.virtualOf = std::move(registers_);
  for (const Piece& piece : placement_.arguments) {
    const auto kind = piece.place == Piece::Place::StackBlock ? StackAddress
                      : piece.type == kI1                     ? Elsewhere
                      : piece.place == Piece::Place::Register ? Register
                      : piece.place == Piece::Place::Stack    ? Stack
                                                              : Elsewhere;
    machine_.incoming.push_back({kind, piece.reg, piece.stackOffset});
  }
}

void Selector::createBlocks() {
  const Loops& loops = input_.flow.loops;
  machine_.blocks.reserve(loops.order().size() * 2);
  machine_.edgePool.reserve(loops.order().size() * 3);
  for (size_t index = 0; const BlockId block : loops.order())
    machineBlocks_[block] = BlockId(index++);
  const auto headerOf = [&](LoopId loop) {
    return loop ? machineBlocks_[loops[loop].header] : BlockId();
  };
  for (const BlockId origin : loops.order()) {
    const BlockId id(machine_.blocks.size());
    MachineBlock& block = machine_.blocks.emplace_back();
    block.frequency = input_.flow.frequencies[origin];
    block.origin = origin;
    if (id != kEntryBlock) block.dominator = machineBlocks_[input_.flow.dominators.parent(origin)];
    if (const LoopId loop = loops.loopOf(origin)) {
      block.loopHeader = headerOf(loop);
      if (block.loopHeader == id) {
        block.outerHeader = headerOf(loops[loop].parent);
        block.loopEnd = BlockId(id.index + loops[loop].blocks.count);
      }
    }
    block.endsInIndirectJump = at(function_.blocks[origin].last).is(Opcode::IndirectJump);

    const auto edges = function_.edges(origin);
    block.edges = {static_cast<uint32_t>(machine_.edgePool.size()),
                   static_cast<uint32_t>(edges.size())};
    float total = 0;
    for (const Edge& edge : edges) total += static_cast<float>(edge.weight);
    for (const Edge& edge : edges) {
      machine_.edgePool.push_back(
          {machineBlocks_[edge.target], static_cast<float>(edge.weight) / total});
    }
    block.phiInputs.first = static_cast<uint32_t>(machine_.phiInputPool.size());
    if (at(function_.blocks[origin].first).is(Opcode::Phi)) collectPhiInputs(id);
  }
  for (const Label& label : function_.labels) {
    machine_.labels.push_back(
        {label.symbol, label.block ? machineBlocks_[label.block] : BlockId()});
  }
}

/// Runs before any block is selected, since a phi asks for values from later blocks.
void Selector::collectPhiInputs(BlockId block) {
  for (const Value phi : function_.instructionsOf(machine_.blocks[block].origin)) {
    if (!at(phi).is(Opcode::Phi)) break;
    const auto inputs = function_.operands(phi);
    const auto predecessors = function_.phiBlocks(phi);
    const VirtualId to = def(phi);
    for (size_t i = 0; i < inputs.size(); ++i) {
      machine_.phiInputPool.push_back({to, use(inputs[i]), machineBlocks_[predecessors[i]]});
    }
  }
  Slice& collected = machine_.blocks[block].phiInputs;
  collected.count = machine_.phiInputPool.size() - collected.first;
}

[[gnu::always_inline]] inline void Selector::selectShared(Value value) {
  const Instruction& instruction = at(value);
  const auto move = [&](Operand to, Operand from) {
    emit(generic::kMove, convention_.wordBytes, {to, from});
  };
  switch (instruction.opcode) {
    case Opcode::Phi:
    case Opcode::Parameter:
    case Opcode::Result: return;
    case Opcode::Call: return selectCall(value, false);
    case Opcode::Assembly: return selectAssembly(value);
    case Opcode::Return: return selectReturn(value);
    case Opcode::Jump: emit(generic::kJump, 0); return;
    case Opcode::Invoke: return selectInvoke(value);
    case Opcode::LandingPad: return selectLandingPad(value);
    case Opcode::Unreachable: emit(generic::kUnreachable, 0); return;
    case Opcode::ToReference:
    case Opcode::FromReference:
    case Opcode::Opaque: {
      // What it hides is computed even if nothing else wants it.
      const bool isWork =
          instruction.is(Opcode::Opaque) && !at(instruction.operands[0]).has(trait::kUnplaced);
      if (isDemanded(value) || isWork)
        emit(generic::kTie, 0, {def(value), use(instruction.operands[0])});
      return;
    }
    case Opcode::Truncate:
      if (instruction.type != kI1) break;
      return emitExtension(def(value), use(instruction.operands[0]), 1, 32, Extension::Zero);
    case Opcode::OutgoingAddress:
      emit(generic::kTie, 0, {def(value), addressOf(kOutgoingSlot, instruction.immediate)});
      return;
    case Opcode::CallFrameAddress:
      emit(generic::kTie, 0, {def(value), addressOf(kIncomingSlot)});
      return;
    case Opcode::SaveRegisters: return selectSaveRegisters();
    case Opcode::ReturnAddress: return selectReturnAddress(value);
    case Opcode::VaStart: hasVaStart_ = true; break;
    case Opcode::FrameAddress:
      machine_.usesFramePointer = true;
      return move(def(value), machine_.registerFile->framePointer);
    case Opcode::StackSave: return move(def(value), machine_.registerFile->stackPointer);
    case Opcode::StackRestore:
      machine_.movesStackPointer = true;
      return move(machine_.registerFile->stackPointer, use(instruction.operands[0]));
    case Opcode::StackAllocate: machine_.movesStackPointer = true; break;
    default: break;
  }
  static constexpr OpcodeSet kVectorWork{Opcode::Splat, Opcode::Intrinsic, Opcode::MaskedLoad,
                                         Opcode::MaskedStore};
  const bool isOnVectors = at(operandOrNone(instruction, 0)).type.isVector() |
                           kVectorWork.contains(instruction.opcode) |
                           (instruction.is(Opcode::Bitcast) & instruction.type.isVector());
  isOnVectors ? selectOnVectors(value) : select(value);
}

void Selector::selectBlocks() {
  for (MachineBlock& block : std::views::reverse(machine_.blocks)) {
    const Block& source = function_.blocks[block.origin];
    const size_t blockStart = machine_.instructions.size();
    const size_t firstOperand = machine_.operandPool.size();
    for (Value value = source.last; value; value = at(value).previous) {
      if (!(isDemanded(value) | at(value).hasEffect()) || isCovered(value)) continue;
      const size_t start = machine_.instructions.size();
      selectShared(current_ = value);
      finishInstruction(start);
      value = current_;  // A tail call stands for its return too.
    }
    if (&block == machine_.blocks.data()) {
      const size_t start = machine_.instructions.size();
      current_ = source.first;
      selectEntry();
      finishInstruction(start);
    }
    block.code.count = machine_.instructions.size() - blockStart;
    for (const Operand& operand : std::span(machine_.operandPool).subspan(firstOperand)) {
      if (!mayNeedPlacing(operand, machine_)) continue;
      constantUsers_.push_back(machineBlocks_[block.origin]);
      break;
    }
  }
}

void Selector::selectSaveRegisters() {
  const RegisterFile& file = *machine_.registerFile;
  machine_.savesEverything = machine_.usesFramePointer = true;
  emit(generic::kClobber, 0);
  for (const Register reg : file.allocatable - convention_.reserved) {
    if (reg != file.framePointer) addFixedDef({}, reg);
  }
}

/// The whole array is built backwards, and turned around once by putInOrder().
void Selector::finishInstruction(size_t start) {
  if (machine_.instructions.size() > start + 1)
    std::reverse(machine_.instructions.begin() + start, machine_.instructions.end());
}

void Selector::putInOrder() {
  std::reverse(machine_.instructions.begin(), machine_.instructions.end());
  std::ranges::reverse(constantUsers_);
  uint32_t first = 0;
  for (MachineBlock& block : machine_.blocks) {
    block.code.first = first;
    first += block.code.count;
  }
}

bool Selector::bindsLocally(SymbolId symbol) const {
  return tenon::bindsLocally(function_.module->symbols[symbol], input_.isPositionIndependent);
}

ThreadModel Selector::threadModelOf(SymbolId variable) const {
  const ThreadModel promised = function_.module->symbols[variable].threadModel;
  if (input_.isPositionIndependent || promised == ThreadModel::LocalExec) return promised;
  return bindsLocally(variable) ? ThreadModel::LocalExec : ThreadModel::InitialExec;
}

bool Selector::hoistsConstants() const {
  constexpr float kLeastShareOfTurns = 0.25F;
  const ControlFlow& flow = input_.flow;
  const BlockId block = currentBlock();
  const LoopId loop = flow.loops.loopOf(block);
  return loop &&
         flow.frequencies[block] >= kLeastShareOfTurns * flow.frequencies[flow.loops[loop].header];
}

void Selector::emitPlain(MachineOpcode opcode, unsigned width, Value value) {
  const auto [left, right, unused] = at(value).operands;
  shapes_[opcode].count == 2 ? emit(opcode, width, {def(value), use(left)})
                             : emit(opcode, width, {def(value), use(left), use(right)});
}

Selector::FusedMultiply Selector::matchFusedMultiply(Value value) const {
  auto [left, right, addend] = at(value).operands;
  const auto stripNegation = [&](Value& operand) {
    if (!at(operand).is(Opcode::FNeg) || isDemanded(operand)) return false;
    operand = at(operand).operands[0];
    return true;
  };
  const bool negatesProduct = stripNegation(left) != stripNegation(right);
  const bool negatesAddend = stripNegation(addend);
  return {left, right, addend, negatesProduct + 2U * negatesAddend};
}

void Selector::selectFusedMultiply(Value value, const std::array<MachineOpcode, 4>& opcodes) {
  const auto [left, right, addend, form] = matchFusedMultiply(value);
  emit(opcodes[form], at(value).type.bytes(), {def(value), use(left), use(right), use(addend)});
}

void Selector::selectStackAllocate(Value value, MachineOpcode growStack) {
  emit(growStack, convention_.wordBytes, {use(at(value).operands[0])});
  emit(generic::kMaterialize, convention_.wordBytes, {def(value)}, {.symbolic = kDynamicSlot});
}

InternalError Selector::noInstructionFor(Value value) const {
  return function_.internalError(std::string(input_.target.platform.name) +
                                 " has no instruction for '" +
                                 std::string(infoOf(at(value).opcode).text) + "'");
}

VirtualId Selector::demand(Value value) {
  static constexpr OpcodeSet kConversions{Opcode::Bitcast, Opcode::Shuffle, Opcode::Truncate,
                                          Opcode::ZeroExtend, Opcode::SignExtend};
  const Value source = kConversions.contains(at(value).opcode) ? skipFreeConversions(value) : value;
  if (registers_[source]) return registers_[source];
  return registers_[source] =
             at(source).has(trait::kUnplaced) ? makeConstant(source) : temporary(at(source).type);
}

VirtualId Selector::temporary(Type type) {
  const unsigned bytes =
      type.isFloatOrVector() ? floatRegisterBytes(type) : machine_.registerFile->wordBytes;
  return machine_.virtuals.add({classOf(type), static_cast<uint8_t>(bytes)});
}

VirtualId Selector::constant(Type type, uint64_t bits) {
  const VirtualId id = temporary(type);
  Virtual& value = machine_.virtuals[id];
  value.isConstant = true;
  value.isDefined = false;
  value.bits = keepsWordsSigned_ && type == kI32
                   ? signExtend(bits, 32)
                   : static_cast<int64_t>(bits & lowMask(type.bits()));
  return id;
}

VirtualId Selector::addressOf(Symbolic symbolic, int32_t offset) {
  const VirtualId id = constant(function_.pointerType(), 0);
  machine_.virtuals[id].symbolic = symbolic;
  machine_.virtuals[id].bits = offset;
  return id;
}

VirtualId Selector::makeConstant(Value value) {
  const Instruction& instruction = at(value);
  switch (instruction.opcode) {
    case Opcode::Constant: return constant(instruction.type, instruction.bits());
    case Opcode::Address: return addressOf(instruction.symbol(), instruction.immediate);
    case Opcode::LocalAddress: return addressOf(slotOf(instruction.local()), instruction.immediate);
    case Opcode::WideConstant: return constant(contentsOf(value));
    default: return constant(instruction.type, 0);  // It is undefined.
  }
}

LiteralId Selector::literalOf(Value value) {
  if (at(value).is(Opcode::WideConstant)) return machine_.literal(contentsOf(value));
  const auto bytes = static_cast<uint8_t>(std::max(at(value).type.bytes(), 4U));
  return machine_.literal({{at(value).bits()}, bytes});
}

[[gnu::always_inline]] inline MachineInstruction& Selector::append(
    MachineOpcode opcode, const Shape& shape, unsigned width, std::span<const Operand> operands) {
  const auto firstOperand = static_cast<uint32_t>(machine_.operandPool.size());
  const Value source = current_;
  MachineInstruction& added = machine_.instructions.emplace_back();
  added.opcode = opcode;
  added.width = static_cast<uint8_t>(width);
  added.traits = shape.traits;
  added.source = source;
  added.firstOperand = firstOperand;
  added.operandCount = static_cast<uint16_t>(operands.size());
  added.group = static_cast<uint16_t>(2 * source.index + 1);  // Only neighbours need differ.
  const Role* role = shape.roles.data();
  for (const Operand& operand : operands) {
    machine_.operandPool.emplace_back(operand).role = *role++;
  }
  return added;
}

MachineInstruction& Selector::emit(MachineOpcode opcode, const Shape& shape, unsigned width,
                                   std::span<const Operand> operands) {
  return append(opcode, shape, width, operands);
}

MachineInstruction& Selector::emit(MachineOpcode opcode, unsigned width,
                                   std::span<const Operand> operands, const Memory& memory) {
  MachineInstruction& instruction = append(opcode, shapes_[opcode], width, operands);
  instruction.traits = (instruction.traits | machine_trait::kMemory) & ~machine_trait::kCommutative;
  instruction.scale = memory.scale;
  instruction.symbolic = memory.symbolic;
  instruction.offset = memory.offset;
  const Symbolic object =
      memory.base.value ? machine_.virtuals[memory.base.value].symbolic : memory.symbolic;
  if (object.isSlot() && opcode != generic::kMaterialize &&
      !(memory.base.value && machine_.virtuals[memory.base.value].isLoaded)) {
    const bool isArgument = object.slot() <= kOutgoingSlot && memory.offset >= 0;
    instruction.cause = isArgument ? Cause::StackArgument : Cause::Local;
  }
  if (memory.isNonLocal) instruction.cause = Cause::NonLocal;
  if (memory.base.value || memory.base.reg) {
    machine_.operandPool.emplace_back(memory.base).role = Role::Base;
    ++instruction.operandCount;
  }
  if (memory.index.value) addOperand({memory.index.value, {}, Role::Index});
  return instruction;
}

void Selector::addOperand(Operand operand) {
  machine_.operandPool.push_back(operand);
  ++machine_.instructions.back().operandCount;
}

void Selector::addFixedUse(VirtualId value, Register reg) {
  addOperand({value, reg, Role::FixedUse});
}

void Selector::addFixedDef(VirtualId value, Register reg) {
  addOperand({value, reg, Role::FixedDef});
}

TableId Selector::addJumpTable() {
  const auto words = function_.words(current_);
  return machine_.tables.add({machineBlocks_[currentBlock()], {words.begin(), words.end()}});
}

}  // namespace tenon
