// What counting asks of a target: what each instruction does, and the probes that count.
//
// Each thread has a block of 64-bit counters to itself, so no probe needs a lock. A probe keeps
// every register, the flags unless it says otherwise, and the red zone.
#pragma once

#include <span>
#include <string_view>

#include "tenon/targets/target.h"

namespace tenon {

/// What one finished instruction does, as far as counting cares.
struct Behaviour {
  enum class Flow : uint8_t { Next, Branch, Jump, IndirectJump, Call, Return, TailCall };
  /// Whether a probe may come just before it.
  enum class Seam : uint8_t {
    Open,
    Closed,
    /// No, but it never falls through, so a jump to a probe and a copy of it may take its place.
    Detour,
  };

  Flow flow = Flow::Next;
  Seam seam = Seam::Open;
  uint8_t instructions = 1;
  /// If so, its flow and its values hold only where its condition does.
  bool isConditional = false;
  uint8_t instructionsIfTaken = 0;  ///< More that it executes then.
  uint8_t values = 0;               ///< Moved to or from memory, apart from a return address.
  bool loads = false;
  RegisterSet registers;  ///< The values, if there are several.
  bool lowersStack = false;
  /// Only for a target whose probes are cheaper where they may change the flags.
  bool readsFlags = false;
  bool writesFlags = false;

  bool exits() const { return flow == Flow::Return || flow == Flow::TailCall; }
};

/// A counter, as its distance in bytes from the start of the block.
struct CounterOffset {
  int32_t bytes;
};

/// Where probes are written, and what they refer to.
struct ProbeCode {
  CodeList& code;
  CodeList& cold;       ///< Goes after the function. Its labels are those of `code`.
  SymbolId block;       ///< Thread-local: the address of the counters.
  SymbolId stackLimit;  ///< Thread-local: the lowest stack pointer so far.
};

class Counters {
 public:
  explicit Counters(const Target& target) : target_(target) {}
  virtual ~Counters() = default;

  /// `code[index]` is an instruction.
  Behaviour describe(std::span<const Operation> code, size_t index) const {
    const Shape& shape = target_.shapes()[code[index].opcode];
    Behaviour behaviour{.flow = flowOf(code[index], shape),
                        .values = shape.has(effect::kLoads | effect::kStores),
                        .loads = shape.has(effect::kLoads)};
    refine(code, index, behaviour);
    return behaviour;
  }
  /// Adds what the row does not say.
  virtual void refine(std::span<const Operation> code, size_t index,
                      Behaviour& behaviour) const = 0;

  virtual void increment(CounterOffset counter, bool keepsFlags, ProbeCode& out) const = 0;
  virtual void set(CounterOffset counter, bool value, ProbeCode& out) const = 0;
  /// Goes to `label` unless the condition of `conditional` holds. By default that is a branch.
  virtual void skipUnless(const Operation& conditional, LabelId label, CodeList& out) const {
    Operation& skip = out.add(conditional);
    target_.invertBranch(skip);
    skip.traits = 0;  // Back to its shortest form.
    skip.symbolic = label;
  }

  // These three come only where no flag that Behaviour tells of is live.

  /// `addend` holds 0 or 1.
  virtual void add(CounterOffset counter, CounterOffset addend, ProbeCode& out) const = 0;
  virtual void callStub(SymbolId stub, ProbeCode& out) const = 0;
  /// Calls `stub` if the stack pointer is below the limit. It works before the thread has a block.
  virtual void checkStack(SymbolId stub, ProbeCode& out) const = 0;

  /// A whole stub. It calls the ordinary function `handler` with the stack pointer that the probe
  /// found.
  virtual void writeStub(SymbolId handler, CodeList& out) const = 0;
  /// The row that calls a symbol, or that jumps to one in a tail call.
  virtual MachineOpcode directCall(bool isTail) const = 0;
  /// Replaces each use of RegisterFile::imaginary by one of the words of the thread-local `cells`.
  virtual void emulateRegisters(CodeList& /*code*/, SymbolId /*cells*/) const {}
  /// The size of the longest instruction in padding.
  virtual unsigned longestNopBytes() const { return 4; }
  /// IR text that defines `@adopt(%block: ptr)`, which a thread calls on getting a block.
  virtual std::string_view adoption() const {
    return "internal function @adopt(%block: ptr) { return }";
  }

 protected:
  const Target& target_;

 private:
  static Behaviour::Flow flowOf(const Operation& operation, const Shape& shape) {
    using enum Behaviour::Flow;
    const bool jumps = shape.has(effect::kJumps | effect::kJumpsIndirectly);
    if (operation.has(machine_trait::kExit)) return jumps ? TailCall : Return;
    if (jumps) return shape.has(effect::kJumps) ? Jump : IndirectJump;
    return shape.has(effect::kBranches) ? Branch : shape.has(effect::kCalls) ? Call : Next;
  }
};

}  // namespace tenon
