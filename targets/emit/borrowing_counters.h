// The probes of a target that can count only by loading and storing, and whose stack has no red
// zone. A probe borrows registers by way of the stack, and finds the thread's block through
// thread-local storage.
#pragma once

#include "tenon/targets/emit/counters.h"

namespace tenon {

class BorrowingCounters : public Counters {
 public:
  void increment(CounterOffset counter, bool keepsFlags, ProbeCode& probes) const final;
  void set(CounterOffset counter, bool value, ProbeCode& probes) const final;
  void add(CounterOffset counter, CounterOffset addend, ProbeCode& probes) const final;

 protected:
  /// Both registers are among those borrowed. `value` may be the target's scratch register.
  BorrowingCounters(const Target& target, Register address, Register value)
      : Counters(target), address_(address), value_(value) {}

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

  /// Keeps probes, whose stores would make it fail, out of an atomic operation's loop, and counts
  /// it as if it never did fail. The branch that tries again is `distanceToRetry` after the store.
  void describeExclusiveLoop(std::span<const Operation> code, size_t index, size_t distanceToRetry,
                             Behaviour& behaviour) const;

 private:
  void update(CounterOffset counter, ProbeCode& probes, auto write) const;
  void expand(MachineOpcode opcode, Register reg, Register base, int32_t number,
              CodeList& out) const;

  Register address_;
  Register value_;
};

}  // namespace tenon
