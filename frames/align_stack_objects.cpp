#include "tenon/frames/align_stack_objects.h"

#include "tenon/ir/builder.h"
#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/edit.h"

namespace tenon {
namespace {

/// The frame stays where the caller left it. Only calls and dynamic allocations start from here.
void realignStack(Builder& builder, int64_t stackAlignment) {
  builder.insertBefore(firstOrdinary(builder.function(), kEntryBlock));
  const Value top = builder.emit({Opcode::StackSave, 0, builder.function().pointerType()});
  builder.emit(
      {Opcode::StackRestore, 0, kVoid, {builder.binary(Opcode::And, top, -stackAlignment)}});
}

Value alignLocal(Builder& builder, LocalId id, unsigned stackAlignment) {
  Function& function = builder.function();
  builder.insertBefore(firstOrdinary(function, kEntryBlock));
  const Local local = function.locals[id];
  // A size that would wrap is left for the frame to refuse.
  const uint64_t bytes = std::max(local.bytes, local.bytes + local.alignment - stackAlignment);
  const Value room = builder.local(bytes, stackAlignment);
  function.locals.back().isPinned = std::exchange(function.locals[id].isPinned, false);
  relocateLocals(function, [&](Binding& binding) {
    using enum dwarf::Op;
    if (binding.source.local() != id) return;
    const int64_t alignment = local.alignment;
    const std::array<ExpressionStep, 5> steps{{{PlusUnsigned, alignment - 1},
                                               {Signed, -alignment},
                                               {And},
                                               {Signed, binding.source.bits},
                                               {Plus}}};
    prependSteps(function.view, binding, steps);
    binding.source = boundValueOf(function, room);
  });
  return builder.roundUp(room, local.alignment);
}

void alignAllocation(Builder& builder, Value value, unsigned stackAlignment) {
  Function& function = builder.function();
  Instruction allocation = function[value];
  const int64_t alignment = std::max<int64_t>(allocation.immediate, stackAlignment);
  builder.insertBefore(value);
  const Value bytes = builder.resize(function.resolve(allocation.operands[0]),
                                     function.pointerType(), Extension::Zero);
  allocation.operands[0] = builder.roundUp(
      builder.binary(Opcode::Add, bytes, alignment - stackAlignment), stackAlignment);
  allocation.immediate = static_cast<int32_t>(stackAlignment);
  const Value start = builder.emitUnfolded(allocation);
  function.replace(value, alignment > stackAlignment ? builder.roundUp(start, alignment) : start);
}

}  // namespace

void alignStackObjects(Function& function, unsigned stackAlignment) {
  Builder builder(function);
  const unsigned frameAlignment =
      function.realignsStack ? function.pointerType().bytes() : stackAlignment;
  if (function.realignsStack) realignStack(builder, stackAlignment);
  IdVector<LocalId, Value> alignedStarts(function.locals.size());
  for (const Value value : function.instructions.ids()) {
    const Opcode opcode = function[value].opcode;
    if (opcode == Opcode::StackAllocate && function[value].block) {
      alignAllocation(builder, value, stackAlignment);
    } else if (opcode == Opcode::LocalAddress) {
      const LocalId local = function[value].local();
      if (function.locals[local].alignment <= frameAlignment) continue;
      Value& start = alignedStarts[local];
      if (!start) start = alignLocal(builder, local, frameAlignment);
      builder.insertBefore(function[start].next);
      function.replace(value, builder.binary(Opcode::Add, start, function[value].immediate));
    }
  }
  function.resolveAliases();
}

}  // namespace tenon
