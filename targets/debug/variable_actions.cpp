// Turns bindings and machine instructions into actions on the sets, once for all the walks.
#include <algorithm>

#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/machine/value_flow.h"
#include "tenon/targets/debug/variable_flow.h"

namespace tenon {

VariableFlow::VariableFlow(const MachineFunction& machine, Function& function, const Points& points,
                           const Frame& frame)
    : machine_(machine),
      function_(function),
      points_(points),
      frame_(frame),
      graph_(machine),
      latestPieces_(function.view.variables.size()),
      virtuals_(machine.virtuals.size()) {
  for (uint32_t index = 0; index < kRegisterCount; ++index) add({Thing::Kind::Register, 0, index});
  for (const SlotId slot : machine.slots.ids())
    add({Thing::Kind::Slot, 0, slot.index, frame.offsetOf(slot)});
  resolveBindings();
  settleHomes();
  if (!hasBindings(function)) return;
  actionsOf_.reserve(points.size() + 1);
  for (const BlockId block : machine.blocks.ids()) addActions(block);
  actionsOf_.add({uint32_t(actions_.size()), uint32_t(actions_.size())});

  findExtents();
  const ValueFlow live(machine);
  liveOnEntry_.resize(machine.blocks.size());
  for (const BlockId block : graph_.order()) {
    for (const ValueFlow::Need& need : live.atStartOf(block)) {
      const ThingId value = virtuals_[need.supplier].thing;
      if (value && need.place != whereaboutsOf(kIncomingSlot))
        liveOnEntry_[block].push_back(uint64_t{value.index} << 32 | need.place.index);
    }
    for (const PhiInput& input : machine.phiInputs(block))
      virtuals_[input.to].firstRank = graph_.rank(block);
  }
  solve();
}

ThingId VariableFlow::add(Thing thing) {
  const ThingId id = things_.add(thing);
  links_.add({id, id});
  return id;
}

ThingId VariableFlow::intern(Thing thing) {
  ThingId& id = constants_[thing];
  return id ? id : id = add(thing);
}

ThingId VariableFlow::frameAddress(SlotId slot, int64_t offset) {
  const bool hasRoom =
      slot == kIncomingSlot ||
      (slot > kDynamicSlot && frame_.offsetOf(slot) != 0 && machine_.slots[slot].bytes != 0);
  return hasRoom ? intern({Thing::Kind::FrameAddress, 0, 0, frame_.offsetOf(slot) + offset})
                 : ThingId();
}

ThingId VariableFlow::cellOf(const BoundValue& source) {
  using enum BoundValue::Kind;
  if (source.is(Local)) return frameAddress(slotOf(source.local()), source.bits);
  if (source.is(Constant))
    return intern(
        {Thing::Kind::Constant, 0, source.type.isFloat() ? source.type.bytes() : 0, source.bits});
  // Only its own module's debug information would keep a symbol from being dropped, or ask for it.
  return source.is(Symbol) && function_.module->symbols[SymbolId(source.index)].isDefined
             ? intern({Thing::Kind::Symbol, 0, source.index, source.bits})
             : ThingId();
}

ThingId VariableFlow::incomingCell(const Instruction& parameter) {
  using enum MachineFunction::Incoming::Kind;
  const auto [kind, reg, offset] = machine_.incoming[parameter.immediate];
  if (kind == StackAddress) return frameAddress(kIncomingSlot, offset);
  if (kind == Stack) return intern({Thing::Kind::Slot, 0, kIncomingSlot.index, offset});
  return kind == Register && machine_.negotiation.carriers.empty()
             ? intern({Thing::Kind::EntryValue, 0, reg.index})
             : ThingId();
}

ThingId VariableFlow::constantMadeBy(const MachineInstruction& instruction) {
  const Symbolic symbolic = instruction.symbolic;
  if (instruction.is(generic::kLoadSlot))
    return intern({Thing::Kind::Slot, 0, kIncomingSlot.index, instruction.offset});
  if (symbolic.isSlot()) return frameAddress(symbolic.slot(), instruction.offset);
  if (symbolic.is(Symbolic::Kind::Symbol))
    return cellOf({BoundValue::Kind::Symbol, {}, symbolic.index(), instruction.offset});
  const bool isFloat = instruction.registers[0].registerClass() == RegisterClass::Float;
  return symbolic ? ThingId()
                  : intern({Thing::Kind::Constant, 0, isFloat ? instruction.width : 0U,
                            instruction.immediate});
}

/// None if the variable has too many already.
ThingId VariableFlow::pieceFor(const Binding& binding) {
  constexpr int kMostPieces = 64;
  const SourceView& view = function_.view;
  const auto bytes = static_cast<uint8_t>(binding.source.type.bytes());
  int count = 0;
  for (ThingId id = latestPieces_[binding.variable]; id; id = pieces_[things_[id].index].next) {
    const Binding& form = formOf(id);
    if (form.fragment == binding.fragment && form.isAddress == binding.isAddress &&
        std::ranges::equal(view.stepsOf(form), view.stepsOf(binding))) {
      things_[id].bytes = std::max(things_[id].bytes, bytes);
      return id;
    }
    if (++count == kMostPieces) return {};
  }
  const ThingId id = add({Thing::Kind::Piece, bytes, uint32_t(pieces_.size())});
  pieces_.push_back({binding, std::exchange(latestPieces_[binding.variable], id)});
  return id;
}

/// Leaves each binding with a source that the code has. A declaration may prove to be a home.
void VariableFlow::resolveBindings() {
  SourceView& view = function_.view;
  const auto virtualOf = [&](Value value) {
    return value.index < machine_.virtualOf.size() ? machine_.virtualOf[value] : VirtualId();
  };
  const std::function isAvailable = [&](Value value) {
    return function_[value].block && (virtualOf(value) || function_[value].is(Opcode::Parameter));
  };
  for (Binding& binding : view.bindings) {
    salvage(function_, view, binding, isAvailable);
    if (binding.isDeclaration && binding.source.isAddress()) {
      view.homes.push_back(binding);
      binding.variable = {};
    }
    if (!binding.variable || !binding.source.is(BoundValue::Kind::Computed)) continue;
    const VirtualId id = virtualOf(binding.source.value());
    if (!id || machine_.virtuals[id].isConstant || virtuals_[id].thing) continue;
    virtuals_[id].thing = add({Thing::Kind::Virtual, machine_.virtuals[id].bytes, id.index});
  }
}

void VariableFlow::settleHomes() {
  IdVector<SourceVariableId, Flag> moves(latestPieces_.size());
  for (const Binding& binding : function_.view.bindings) {
    if (binding.variable) moves[binding.variable] = true;
  }
  for (const Binding& home : function_.view.homes) {
    const size_t known = pieces_.size();
    const ThingId piece = moves[home.variable] ? ThingId() : pieceFor(home),
                  cell = cellOf(home.source);
    homesOnEntry_.pushIf(moves[home.variable], home);
    homes_.pushIf(piece && cell && pieces_.size() > known, {piece, cell});
  }
}

void VariableFlow::findExtents() {
  const auto& scopes = function_.view.scopes;
  IdVector<SourceScopeId, Extent> extents(scopes.size());
  for (const BlockId block : graph_.order()) {
    for (const MachineInstruction& each : machine_.code(block)) {
      const SourceScopeId scope = function_.locationOf(each.source).scope;
      if (scope.index < scopes.size()) extents[scope].add({graph_.rank(block), graph_.rank(block)});
    }
  }
  for (uint32_t i = scopes.size(); i-- > 1;)
    extents[scopes[SourceScopeId(i)].parent].add(extents[SourceScopeId(i)]);
  for (const VariablePiece& piece : pieces_)
    pieceExtents_.push_back(extents[function_.view.variables[piece.form.variable].scope]);
}

void VariableFlow::addBinding(const Binding& binding, BlockId block) {
  if (!binding.variable) return;
  ThingId source = cellOf(binding.source);
  if (binding.source.is(BoundValue::Kind::Computed)) {
    const Value value = binding.source.value();
    const VirtualId id = machine_.virtualOf[value];
    if (id) virtuals_[id].lastRank = std::max(virtuals_[id].lastRank, graph_.rank(block));
    source = id ? virtuals_[id].thing : ThingId();
    if (!source && function_[value].is(Opcode::Parameter)) source = incomingCell(function_[value]);
  }
  const ThingId piece = source ? pieceFor(binding) : ThingId();
  if (piece) return actions_.push_back({Action::Kind::Bind, piece, source});
  const ThingId forgotten = pieceFor({.variable = binding.variable, .fragment = binding.fragment});
  if (forgotten) return actions_.push_back({Action::Kind::Bind, forgotten, {}});
  for (ThingId id = latestPieces_[binding.variable]; id; id = pieces_[things_[id].index].next)
    actions_.push_back({Action::Kind::Copy, id, {}});
}

void VariableFlow::addActions(BlockId block) {
  const SourceView& view = function_.view;
  const auto bindAll = [&](BindingList list) {
    forEachIn(view, list, [&](BindingId id) { addBinding(view.bindings[id], block); });
  };
  const BlockId origin = machine_.blocks[block].origin;
  // The bindings before this instruction have their actions.
  Value reached = origin ? function_.blocks[origin].first : Value();
  const auto step = [&] { bindAll(view.after(std::exchange(reached, function_[reached].next))); };
  for (uint32_t i = 0; i < machine_.code(block).size(); ++i) {
    const PointId point(points_.firstOf(block).index + i);
    const auto first = static_cast<uint32_t>(actions_.size());
    if (i == 0 && block == kEntryBlock) {
      for (const Binding& home : homesOnEntry_) addBinding(home, block);
    }
    if (i == 0 && origin) {
      bindAll(view.atStartOf(origin));
      while (function_[reached].is(Opcode::Phi) || function_[reached].is(Opcode::Parameter)) step();
    }
    const Value turn = points_.turnOf(point);
    const bool isAhead = origin && turn && !function_[turn].is(Opcode::Parameter) &&
                         !function_[turn].is(Opcode::Phi) &&
                         (i == 0 || turn != points_.turnOf(PointId(point.index - 1)));
    while (isAhead && reached != turn && function_[reached].next) step();
    actionsOf_.add({first, uint32_t(actions_.size())});
    addEffects(point);
  }
  while (reached) step();
}

RegisterSet VariableFlow::writtenAt(PointId point) const {
  const MachineInstruction& instruction = points_[point];
  return instruction.is(generic::kEnterFrame, generic::kLeaveFrame)
             ? frame_.savedRegisters()
             : machine_.registersWritten(instruction);
}

ThingId VariableFlow::slotWrittenAt(PointId point) const {
  const MachineInstruction& instruction = points_[point];
  return instruction.is(generic::kStoreSlot) && instruction.isAddedCopy()
             ? ThingId(whereaboutsOf(instruction.symbolic.slot()).index)
             : ThingId();
}

void VariableFlow::addEffects(PointId point) {
  using namespace generic;
  const MachineInstruction& each = points_[point];
  const auto copy = [&](ThingId to, ThingId from) {
    actions_.pushIf(to != from, {Action::Kind::Copy, to, from});
  };
  const ThingId first = thingOf(each.registers[0]), second = thingOf(each.registers[1]);
  const auto operands = machine_.operands(each);
  const bool makesConstant =
      (each.is(kMaterialize) || (each.is(kLoadSlot) && each.symbolic == kIncomingSlot)) &&
      (operands.empty() || (operands[0].value && machine_.virtuals[operands[0].value].isConstant));
  if (makesConstant) return copy(first, constantMadeBy(each));
  if (each.isAddedCopy()) {
    // A save may keep less of a register than some value that is left over in it.
    const bool isSave = machine_.accesses(each, Slot::Kind::Save);
    const ThingId slot(whereaboutsOf(each.symbolic.slot()).index);
    if (each.is(kMove)) return copy(first, second);
    if (each.is(kLoadSlot)) return copy(first, isSave ? ThingId() : slot);
    if (each.is(kStoreSlot)) {
      copy(slot, isSave ? ThingId() : first);
      // A peephole may store a constant without making it.
      return actions_.pushIf(each.has(machine_trait::kLastUse), {Action::Kind::Copy, first, {}});
    }
    const ThingId spare(whereaboutsOf(kDynamicSlot).index);
    for (const auto& [to, from] :
         {std::pair(spare, first), {first, second}, {second, spare}, {spare, {}}})
      copy(to, from);
    return;
  }
  if (each.has(machine_trait::kCall) || each.is(kEnterFrame, kLeaveFrame))
    actions_.push_back({Action::Kind::Clobber, {}, ThingId(point.index)});
  if (each.is(kEntry)) {
    for (const MachineFunction::Incoming& incoming : machine_.incoming) {
      if (incoming.kind == MachineFunction::Incoming::Kind::Register &&
          machine_.negotiation.carriers.empty())
        copy(thingOf(incoming.reg), intern({Thing::Kind::EntryValue, 0, incoming.reg.index}));
    }
  }
  for (const Operand& operand : operands) {
    if (!isDefinition(operand.role) || !operand.reg) continue;
    const ThingId reg = thingOf(operand.reg);
    if (!each.is(kTie))
      copy(reg,
           each.is(kEntry) ? intern({Thing::Kind::EntryValue, 0, operand.reg.index}) : ThingId());
    if (!operand.value || !virtuals_[operand.value].thing) continue;
    virtuals_[operand.value].firstRank = graph_.rank(points_.blockOf(point));
    actions_.push_back({Action::Kind::Unite, reg, virtuals_[operand.value].thing});
  }
}

}  // namespace tenon
