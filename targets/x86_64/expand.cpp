// Turns generic and pseudo-instructions into rows of the table.
#include "tenon/targets/x86_64/instructions.h"
#include "tenon/targets/x86_64/target.h"

namespace tenon::x86_64 {
namespace {

using machine_trait::kMemory;

Operation& addAs(MachineOpcode opcode, const Operation& operation, CodeList& out) {
  Operation& added = out.add(operation);
  added.opcode = opcode;
  if ((out.function->source->features & kAvx) != 0)
    added.traits |= kVexShapes[opcode].traits & kVexForm;
  return added;
}

MachineOpcode moveOf(Register to, Register from) {
  if (to.isFloat()) return from.isFloat() ? op::Movaps : op::MovToXmm;
  return from.isFloat() ? op::MovFromXmm : op::Mov;
}

MachineOpcode loadOf(Register reg, unsigned bytes) {
  return !reg.isFloat() ? op::Mov : bytes >= kXmmBytes ? op::LoadWhole : op::LoadFloat;
}

MachineOpcode storeOf(Register reg, unsigned bytes) {
  return !reg.isFloat() ? op::Store : bytes >= kXmmBytes ? op::StoreWhole : op::StoreFloat;
}

void materializeFloat(Operation operation, CodeList& out) {
  const Register to = operation.registers[0];
  if (!operation.symbolic && operation.immediate == 0) {
    addAs(op::Xorps, {.width = kXmmBytes, .registers = {to, to, to}}, out);
    return;
  }
  // A vector that is no literal is all ones.
  const bool hasWideIntegers = (out.function->source->features & kAvx2) != 0;
  if (!operation.symbolic && operation.width >= kXmmBytes &&
      (operation.width == kXmmBytes || hasWideIntegers)) {
    addAs(op::Pcmpeqd, {.width = operation.width, .registers = {to, to, to}}, out);
    return;
  }
  if (!operation.symbolic) {
    Literal contents{.bytes = operation.width};
    std::fill_n(contents.words.begin(), alignUp(operation.width, 8) / 8, operation.immediate);
    operation.symbolic = out.function->literal(contents);
  }
  addAs(loadOf(to, operation.width), operation, out).traits |= kMemory;
}

void materializeAddress(Operation operation, CodeList& out) {
  const Register to = operation.registers[0];
  operation.traits |= kMemory;
  if (out.needsGot(operation.symbolic)) {
    addAs(op::LoadGot, operation, out).offset = 0;
    if (operation.offset == 0) return;
    operation.symbolic = {};
    operation.base = to;
  }
  if (operation.base && operation.offset == 0) {
    out.add({op::Mov, 8, {to, operation.base}});
  } else {
    addAs(op::Lea, operation, out);
  }
}

void materialize(const Operation& operation, CodeList& out) {
  if (operation.registers[0].isFloat()) return materializeFloat(operation, out);
  if (operation.symbolic || operation.hasMemory()) return materializeAddress(operation, out);
  if (fitsUnsigned(operation.immediate, 32)) {
    addAs(op::MovImm, operation, out).width = 4;
  } else {
    addAs(fitsSigned(operation.immediate, 32) ? op::StoreImm : op::MovImm, operation, out);
  }
}

void addJump(Cc condition, Symbolic label, CodeList& out) {
  out.add({.opcode = op::Jcc, .modifier = modifierOf(condition), .symbolic = label});
}

void expandBranch(Cc condition, Symbolic label, CodeList& out) {
  if (condition == Cc::OrderedEqual) {
    const LabelId skip = out.newLabel();
    addJump(Cc::Ne, skip, out);
    addJump(Cc::Np, label, out);
    out.bind(skip);
  } else if (condition == Cc::UnorderedOrNotEqual) {
    addJump(Cc::Ne, label, out);
    addJump(Cc::P, label, out);
  } else {
    addJump(condition, label, out);
  }
}

/// Touches each page on the way down, so as not to step over a guard. It uses up its register.
void expandGrowStack(Register bytes, CodeList& out) {
  constexpr int64_t kPage = Frame::kProbeInterval;
  const Operation probe = memoryAccess(op::Test, 8, rsp, rsp);
  const LabelId again = out.newLabel(), last = out.newLabel();
  out.bind(again);
  out.add(probe);
  out.add({.opcode = op::SubImm, .width = 8, .registers = {bytes}, .immediate = kPage});
  addJump(Cc::B, last, out);
  out.add({.opcode = op::SubImm, .width = 8, .registers = {rsp}, .immediate = kPage});
  out.add({.opcode = op::Jmp, .symbolic = again});
  out.bind(last);
  out.add({.opcode = op::AddImm, .width = 8, .registers = {bytes}, .immediate = kPage});
  out.add({op::Sub, 8, {rsp, bytes}});
  out.add(probe);
}

/// The linker recognises exactly these sixteen bytes, to relax them.
void expandTlsGetAddress(const Operation& operation, CodeList& out) {
  out.add(memoryAccess(op::LeaTlsGd, 8, rdi, {})).symbolic = operation.symbolic;
  out.add({.opcode = op::CallTlsGd,
           .symbolic = out.function->source->module->runtimeSymbol("__tls_get_addr")});
}

}  // namespace

void X86Target::expand(const Operation& operation, CodeList& out) const {
  const Register first = operation.registers[0];
  if (operation.has(kClearsUpperHalves)) out.add({op::Vzeroupper}).cause = Cause::Program;
  switch (operation.opcode) {
    case generic::kMove: addAs(moveOf(first, operation.registers[1]), operation, out); return;
    case generic::kMaterialize: return materialize(operation, out);
    case generic::kLoadSlot: addAs(loadOf(first, operation.width), operation, out); return;
    case generic::kStoreSlot: addAs(storeOf(first, operation.width), operation, out); return;
    case generic::kExchange: addAs(op::Swap, operation, out); return;
    case generic::kJump: addAs(op::Jmp, operation, out); return;
    case op::Jcc: return expandBranch(conditionOf(operation), operation.symbolic, out);
    case op::CmpImm:
      if (operation.immediate == 0 && !operation.hasMemory()) {
        addAs(op::Test, operation, out).registers[1] = first;
      } else {
        out.add(operation);
      }
      return;
    case op::SetWhole:
      addAs(op::Set, operation, out);
      out.add({op::Movzx8, 4, {first, first}});
      return;
    case op::FloatSelect: {
      const LabelId keep = out.newLabel();
      expandBranch(negated(conditionOf(operation)), keep, out);
      addAs(op::Movaps, operation, out);
      return out.bind(keep);
    }
    case op::SignedDivide:
      out.add({operation.width == 8 ? op::Cqo : op::Cdq}).cause = Cause::Program;
      addAs(op::Idiv, operation, out);
      return;
    case op::UnsignedDivide:
      out.add({op::Xor, 4, {rdx, rdx}}).cause = Cause::Program;
      addAs(op::Div, operation, out);
      return;
    case op::GrowStack: return expandGrowStack(first, out);
    case op::TlsGetAddress: return expandTlsGetAddress(operation, out);
    default: out.add(operation);
  }
}

}  // namespace tenon::x86_64
