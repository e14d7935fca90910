// Counting on x86-64. The gs segment, which Linux leaves to programs, starts at the thread's block,
// so that to count takes one instruction and no register.
#include "tenon/targets/emit/counters.h"

#include "tenon/targets/x86_64/abi.h"
#include "tenon/targets/x86_64/emulate_registers.h"
#include "tenon/targets/x86_64/instructions.h"
#include "tenon/targets/x86_64/target.h"
#include "tenon/targets/x86_64/upper_halves.h"

namespace tenon::x86_64 {
namespace {

constexpr int32_t kXmmCount = 16;
/// How far below the program's stack pointer a stub is called.
constexpr int32_t kStubDepth = kRedZoneBytes + kXmmCount * kYmmBytes;

Operation& addOnCounter(MachineOpcode opcode, CounterOffset counter, CodeList& out,
                        Register reg = {}) {
  out.add({op::GsPrefix});
  return out.add(memoryAccess(opcode, kWord, reg, {}, counter.bytes));
}

template <class Write>
void belowRedZone(CodeList& out, Write write) {
  out.add(memoryAccess(op::Lea, kWord, rsp, rsp, -kRedZoneBytes));
  write();
  out.add(memoryAccess(op::Lea, kWord, rsp, rsp, kRedZoneBytes));
}

void addCall(SymbolId stub, CodeList& out) {
  // The stub keeps only the xmm registers, and the C library may clear the rest.
  const bool keepsYmm = usesYmmRegisters(*out.function);
  const auto transferYmm = [&](MachineOpcode opcode) {
    for (int32_t n = 0; keepsYmm && n < kXmmCount; ++n)
      out.add(memoryAccess(opcode, kYmmBytes, xmm(n), rsp, n * kYmmBytes));
  };
  out.add(memoryAccess(op::Lea, kWord, rsp, rsp, -kStubDepth));
  transferYmm(op::StoreWhole);
  out.add({.opcode = op::Call, .symbolic = stub});
  transferYmm(op::LoadWhole);
  out.add(memoryAccess(op::Lea, kWord, rsp, rsp, kStubDepth));
}

class X86Counters final : public Counters {
 public:
  using Counters::Counters;

  void refine(std::span<const Operation> code, size_t index, Behaviour& behaviour) const override {
    const Operation& operation = code[index];
    const Shape& shape = kShapes[operation.opcode];
    // The linker turns it, and the `lea` before it, into other instructions.
    if (operation.is(op::CallTlsGd)) behaviour.seam = Behaviour::Seam::Closed;
    behaviour.values =
        (operation.hasMemory() && !operation.is(op::Lea)) || operation.is(op::Push, op::Pop);
    behaviour.loads = !shape.has(effect::kStores);
    behaviour.lowersStack = operation.is(op::Push) ||
                            (operation.is(op::Sub, op::SubImm) && operation.registers[0] == rsp);
    behaviour.readsFlags = shape.has(effect::kReadsFlags);
    behaviour.writesFlags = shape.has(effect::kWritesFlags);
  }

  void increment(CounterOffset counter, bool keepsFlags, ProbeCode& probes) const override {
    CodeList& out = probes.code;
    if (!keepsFlags) {
      addOnCounter(op::AddImm, counter, out).immediate = 1;
      return;
    }
    belowRedZone(out, [&] {
      out.add({.opcode = op::Push, .registers = {rax}});
      addOnCounter(op::Mov, counter, out, rax);
      out.add(memoryAccess(op::Lea, kWord, rax, rax, 1));
      addOnCounter(op::Store, counter, out, rax);
      out.add({.opcode = op::Pop, .registers = {rax}});
    });
  }

  void set(CounterOffset counter, bool value, ProbeCode& out) const override {
    addOnCounter(op::StoreImm, counter, out.code).immediate = value ? 1 : 0;
  }

  void add(CounterOffset counter, CounterOffset addend, ProbeCode& out) const override {
    addOnCounter(op::BtImm, addend, out.code);
    addOnCounter(op::AdcImm, counter, out.code);
  }

  void callStub(SymbolId stub, ProbeCode& out) const override { addCall(stub, out.code); }

  void checkStack(SymbolId stub, ProbeCode& out) const override {
    const LabelId deeper = out.code.newLabel();
    const LabelId done = out.code.newLabel();
    out.code.add(memoryAccess(op::CmpThread, kWord, rsp, {}, 0)).symbolic = out.stackLimit;
    out.code.add({.opcode = op::Jcc, .modifier = modifierOf(Cc::B), .symbolic = deeper});
    out.code.bind(done);
    out.cold.bind(deeper);
    addCall(stub, out.cold);
    out.cold.add({.opcode = op::Jmp, .symbolic = done});
  }

  void writeStub(SymbolId handler, CodeList& out) const override {
    constexpr std::array kSaved{rax, rcx, rdx, rbx, rsi, rdi, r8, r9, r10, r11};
    const auto transferFloats = [&](MachineOpcode opcode) {
      for (int32_t n = 0; n < kXmmCount; ++n)
        out.add(memoryAccess(opcode, kWord, xmm(n), rsp, n * kXmmBytes));
    };
    for (const Register reg : kSaved) out.add({.opcode = op::Push, .registers = {reg}});
    out.add(memoryAccess(op::Lea, kWord, rdi, rsp, (kSaved.size() + 1) * kWord + kStubDepth));
    out.add({op::Mov, kWord, {rbx, rsp}});
    out.add({.opcode = op::AndImm, .width = kWord, .registers = {rsp}, .immediate = -kXmmBytes});
    out.add(memoryAccess(op::Lea, kWord, rsp, rsp, -kXmmCount * kXmmBytes));
    transferFloats(op::StoreWhole);
    out.add({.opcode = op::Call, .symbolic = handler});
    transferFloats(op::LoadWhole);
    out.add({op::Mov, kWord, {rsp, rbx}});
    for (auto reg = kSaved.rbegin(); reg != kSaved.rend(); ++reg) {
      out.add({.opcode = op::Pop, .registers = {*reg}});
    }
    out.add({op::Ret});
  }

  MachineOpcode directCall(bool isTail) const override { return isTail ? op::Jmp : op::Call; }

  void emulateRegisters(CodeList& code, SymbolId cells) const override {
    emulateApxRegisters(code, cells);
  }

  unsigned longestNopBytes() const override { return kLongestNopBytes; }

  std::string_view adoption() const override {
    return R"(
declare @arch_prctl(i32, ptr) -> i32
internal function @adopt(%block: ptr) {
  %error = call @arch_prctl(0x1001, %block)  # ARCH_SET_GS
  %works = cmp eq %error, 0
  call @require(%works)
  return
})";
  }
};

}  // namespace

std::shared_ptr<const Counters> X86Target::makeCounters() const {
  return std::make_shared<X86Counters>(*this);
}

}  // namespace tenon::x86_64
