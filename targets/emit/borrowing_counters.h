// The probes of a target that can count only by loading and storing, and whose stack has no red
// zone. A probe borrows registers by way of the stack, and finds the thread's block through
// thread-local storage.
#pragma once

#include "tenon/targets/emit/counters.h"
#include "tenon/targets/target.h"

namespace tenon {

class BorrowingCounters : public Counters {
 public:
  void increment(CounterOffset counter, bool keepsFlags, ProbeCode& probes) const final;
  void set(CounterOffset counter, bool value, ProbeCode& probes) const final;
  void add(CounterOffset counter, CounterOffset addend, ProbeCode& probes) const final;

 protected:
  /// Both registers are among those borrowed. `value` may be the target's scratch register.
  BorrowingCounters(const Target& target, Register address, Register value)
      : target_(target), address_(address), value_(value) {}

  virtual void borrow(CodeList& out) const = 0;
  virtual void giveBack(CodeList& out) const = 0;
  /// Into the address register. It may overwrite the value.
  virtual void loadThreadLocal(SymbolId variable, CodeList& out) const = 0;
  /// Adds the value, which is 0 or 1, to the counter at the address. It keeps the flags.
  virtual void addToCounter(CodeList& out) const = 0;

  void borrowing(CodeList& out, auto write) const {
    borrow(out);
    write();
    giveBack(out);
  }

  /// Opcodes from `first` to `last`.
  struct Opcodes {
    MachineOpcode first;
    MachineOpcode last;
    bool contains(const Operation& op) const { return op.opcode >= first && op.opcode <= last; }
  };
  /// How an atomic operation's loop is made.
  struct ExclusiveLoop {
    Opcodes loads;
    Opcodes stores;
    size_t distanceToRetry;  ///< From the store to the branch that tries again.
  };
  /// Keeps probes, whose stores would make it fail, out of such a loop, and counts it as if it
  /// never did fail.
  static void describeExclusiveLoop(std::span<const Operation> code, size_t index,
                                    const ExclusiveLoop& loop, Behaviour& behaviour);

 private:
  void update(CounterOffset counter, ProbeCode& probes, auto write) const;
  void expand(MachineOpcode opcode, Register reg, Register base, int32_t number,
              CodeList& out) const;

  const Target& target_;
  Register address_;
  Register value_;
};

}  // namespace tenon
