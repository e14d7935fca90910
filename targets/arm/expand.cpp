// Turns generic and pseudo-instructions into rows of the table, once registers and the frame are
// known. ip is the only scratch register.
//
// No data lies among the instructions. A constant is built by movw and movt, an address likewise
// relative to the pc, and a jump table is a row of branches.
#include <elf.h>

#include <utility>

#include "tenon/targets/arm/emitter.h"
#include "tenon/targets/arm/target.h"

namespace tenon::arm {
namespace {

constexpr Traits kSetsTailCallTarget = machine_trait::kFirstTargetTrait;

class Expander {
 public:
  explicit Expander(CodeList& out) : out_(out) {}

  void expand(const Operation& operation) {
    const auto [to, from, third, fourth] = operation.registers;
    switch (operation.opcode) {
      case generic::kMove: return addAs(to.isFloat() ? kVmov : kMov, operation);
      case generic::kExchange:
        for (const Register changed : {to, from, to})
          out_.add({.opcode = kEor, .registers = {changed, to, from}, .cause = operation.cause});
        return;
      case generic::kMaterialize: return materialize(operation);
      case generic::kLoadSlot: return accessSlot(to.isFloat() ? kVldr : kLdr, operation);
      case generic::kStoreSlot: return accessSlot(to.isFloat() ? kVstr : kStr, operation);
      case generic::kJump: return addAs(kB, operation);
      case kJumpTable: return jumpThroughTable(operation);
      case kJumpThrough: {
        Operation load = operation;
        load.opcode = kLdr;
        load.registers = {kPc};
        return access(load);
      }
      case kCallProfiler: out_.add(pushOf(r(0))); return addAs(kBl, operation);
      case kGrowStack: return growStack(operation.registers[0]);
      case kThreadAddress:
        out_.add({.opcode = kReadTp});
        out_.add({.opcode = kAdd, .registers = {to, kIp, from}});
        return;
      case kAtomicLoadPair:
        out_.add({.opcode = kLdrexd, .registers = {r(0)}, .base = operation.registers[0]});
        return;
      case kAtomicUpdate: return updateAtomically(operation);
      case kCompareExchange: return compareAndExchange(operation);
      default:
        if (operation.base) return access(operation);
        out_.add(operation);
    }
  }

 private:
  void addAs(MachineOpcode opcode, Operation operation) {
    operation.opcode = opcode;
    out_.add(operation);
  }

  void materialize(const Operation& operation) {
    const Register to = operation.registers[0];
    if (to.isFloat()) return loadFloat(operation);
    if (operation.base) return addOffset(out_, to, operation.base, operation.offset);
    if (operation.symbolic) return loadAddress(to, operation.symbolic, operation.offset);
    loadConstant(to, operation.immediate);
  }

  void loadConstant(Register to, uint32_t bits) {
    if (isImmediate(bits)) {
      out_.add(withImmediate(kMov, {to}, bits));
    } else if (isImmediate(~bits)) {
      out_.add(withImmediate(kMvn, {to}, ~bits));
    } else {
      out_.add(withImmediate(kMovw, {to}, bits & UINT16_MAX));
      if (bits > UINT16_MAX) out_.add(withImmediate(kMovt, {to}, bits >> 16));
    }
  }

  /// The pc must be added by the very next instruction.
  void loadDistance(Register to, Symbolic symbolic, int32_t offset) {
    for (const MachineOpcode half : {kMovw, kMovt}) {
      out_.add({.opcode = half, .registers = {to}, .symbolic = symbolic, .offset = offset});
    }
  }

  void loadAddress(Register to, Symbolic symbolic, int32_t offset) {
    MachineFunction& function = *out_.function;
    if (out_.needsGot(symbolic)) {
      // No relocation puts a GOT entry's place in movw and movt, so a literal does the entry's job.
      const Literal entry{
          .bytes = kWordBytes, .symbol = symbolic.symbol(), .relocation = R_ARM_ABS32};
      loadDistance(to, function.literal(entry), 0);
      out_.add({.opcode = kLdr, .registers = {to}, .base = kPc, .index = to});
      return addOffset(out_, to, to, offset);
    }
    const int32_t addend = fitsAddend(offset) ? offset : 0;
    loadDistance(to, symbolic, addend);
    out_.add({.opcode = kAdd, .registers = {to, kPc, to}});
    addOffset(out_, to, to, offset - addend);
  }

  void loadFloat(const Operation& operation) {
    const Register to = operation.registers[0];
    const uint8_t width = operation.width;
    const uint64_t bits =
        operation.symbolic ? out_.function->literals[LiteralId(operation.symbolic.index())].words[0]
                           : operation.immediate & lowMask(width * 8);
    if (floatImmediateField(bits, width)) {
      out_.add({.opcode = kVconst, .width = width, .registers = {to}, .immediate = int64_t(bits)});
      return;
    }
    withScratch([&](int32_t) {
      if (width == kWordBytes) {
        loadConstant(kIp, bits);
        out_.add({.opcode = kToSingle, .registers = {to, kIp}});
      } else if (bits == 0) {
        loadConstant(kIp, 0);
        out_.add({.opcode = kToDouble, .registers = {to, kIp, kIp}});
      } else {
        loadAddress(kIp, out_.function->literal({{bits}, width}), 0);
        out_.add({.opcode = kVldr, .width = width, .registers = {to}, .base = kIp});
      }
    });
  }

  void accessSlot(MachineOpcode opcode, Operation operation) {
    if (operation.width < kWordBytes) {
      const bool isByte = operation.width == 1;
      opcode = opcode == kLdr ? (isByte ? kLdrb : kLdrh) : (isByte ? kStrb : kStrh);
    }
    operation.opcode = opcode;
    if (operation.offset % kWordBytes == 0) operation.traits |= machine_trait::kPairable;
    access(operation);
  }

  /// Adds what the instruction cannot reach to a copy of its base.
  void access(Operation operation) {
    operation.symbolic = {};
    if (fitsOffset(operation.opcode, operation.offset)) {
      out_.add(operation);
      return;
    }
    const auto accessThrough = [&](Register scratch, int32_t pushedBytes) {
      const int64_t offset = int64_t{operation.offset} + (operation.base == kSp ? pushedBytes : 0);
      const int64_t near = std::abs(offset) & reachOf(operation.opcode);
      operation.offset = offset < 0 ? -near : near;
      addOffset(out_, scratch, operation.base, offset - operation.offset);
      operation.base = scratch;
      out_.add(operation);
    };
    if (operation.opcode == kLdr) {
      // Nothing after a jump could pop ip, and no tail call follows one.
      const Register to = operation.registers[0];
      return accessThrough(to == kPc ? kIp : to, 0);
    }
    withScratch([&](int32_t pushedBytes) { accessThrough(kIp, pushedBytes); });
  }

  /// Runs `write`, which may overwrite ip and is told how far the stack pointer has moved. While
  /// the arguments of an indirect tail call are put in place, ip may already hold its target.
  template <class Write>
  void withScratch(Write write) {
    if (!holdsTailCallTarget()) return write(0);
    out_.add(pushOf(kIp));
    write(kWordBytes);
    out_.add(popOf(kIp)).traits |= kSetsTailCallTarget;
  }

  bool holdsTailCallTarget() const {
    constexpr size_t kLongestArgumentSetUp = 128;
    const auto& done = out_.operations;
    for (size_t n = done.size(); n > 0 && done.size() - n < kLongestArgumentSetUp; --n) {
      const MachineOpcode opcode = done[n - 1].opcode;
      if (opcode == generic::kLabel || opcode == kBx || opcode == kBl) break;
      if (done[n - 1].has(kSetsTailCallTarget)) return true;
    }
    return false;
  }

  /// Takes the table's entries, so that they are not written as data too.
  void jumpThroughTable(const Operation& jump) {
    JumpTable& table = out_.function->tables[TableId(jump.symbolic.index())];
    const auto edges = out_.function->edges(table.block);
    out_.add({.opcode = kAdd, .registers = {kPc, kPc, jump.registers[0]}, .scale = 2});
    out_.add({.opcode = kNop});
    for (const uint32_t entry : std::exchange(table.entries, {})) {
      out_.add({.opcode = kTableEntry, .symbolic = LabelId(edges[entry].target.index)});
    }
  }

  void growStack(Register bytes) {
    out_.add({.opcode = kSub, .registers = {kIp, kSp, bytes}});
    probeDownToIp(out_);
    out_.add({.opcode = kMov, .registers = {kSp, kIp}});
    out_.add({.opcode = kLdr, .registers = {kIp}, .base = kSp});
  }

  /// Starts a loop that ends with storeExclusive().
  LabelId loadExclusive(unsigned width, Register to, Register address) {
    const LabelId retry = out_.newLabel();
    out_.bind(retry);
    const MachineOpcode opcode = width == 1 ? kLdrexb : width == 2 ? kLdrexh : kLdrex;
    out_.add({.opcode = opcode, .registers = {to}, .base = address});
    return retry;
  }

  void storeExclusive(unsigned width, Register from, Register address, LabelId retry) {
    const MachineOpcode opcode = width == 1 ? kStrexb : width == 2 ? kStrexh : kStrex;
    out_.add({.opcode = opcode, .registers = {kIp, from}, .base = address});
    out_.add(withImmediate(kCmp, {kIp}, 0));
    out_.add(branchTo(retry, kNe));
  }

  void updateAtomically(const Operation& update) {
    const auto [old, combined, address, value] = update.registers;
    const MachineOpcode opcode = std::array{kMov, kAdd, kSub, kAnd, kOrr, kEor}[update.immediate];
    const LabelId retry = loadExclusive(update.width, old, address);
    if (opcode != kMov) out_.add({.opcode = opcode, .registers = {combined, old, value}});
    storeExclusive(update.width, opcode == kMov ? value : combined, address, retry);
  }

  void compareAndExchange(const Operation& exchange) {
    const auto [old, address, expected, value] = exchange.registers;
    const LabelId done = out_.newLabel();
    const LabelId retry = loadExclusive(exchange.width, old, address);
    out_.add({.opcode = kCmp, .registers = {old, expected}});
    out_.add(branchTo(done, kNe));
    storeExclusive(exchange.width, value, address, retry);
    out_.bind(done);
  }

  CodeList& out_;
};

}  // namespace

void ArmTarget::expand(const Operation& operation, CodeList& out) const {
  Expander(out).expand(operation);
  if (isGeneric(operation.opcode) && operation.registers[0] == kIp) {
    out.operations.back().traits |= kSetsTailCallTarget;
  }
}

}  // namespace tenon::arm
