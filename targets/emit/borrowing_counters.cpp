#include "tenon/targets/emit/borrowing_counters.h"

namespace tenon {

/// A generic instruction. `number` is the offset from `base`; or, with no base, a constant.
void BorrowingCounters::expand(MachineOpcode opcode, Register reg, Register base, int32_t number,
                               CodeList& out) const {
  const auto bytes = static_cast<uint8_t>(target_.registers.wordBytes);
  const Operation constant{
      .opcode = opcode, .width = bytes, .registers = {reg}, .immediate = number};
  target_.expand(base ? memoryAccess(opcode, bytes, reg, base, number) : constant, out);
}

/// Runs `write` with the address of `counter` in its register.
void BorrowingCounters::update(CounterOffset counter, ProbeCode& probes, auto write) const {
  CodeList& out = probes.code;
  borrowing(out, [&] {
    loadThreadLocal(probes.block, out);
    expand(generic::kMaterialize, address_, address_, counter.bytes, out);
    write(out);
  });
}

void BorrowingCounters::increment(CounterOffset counter, bool /*keepsFlags*/,
                                  ProbeCode& probes) const {
  update(counter, probes, [&](CodeList& out) {
    expand(generic::kMaterialize, value_, {}, 1, out);
    addToCounter(out);
  });
}

void BorrowingCounters::set(CounterOffset counter, bool value, ProbeCode& probes) const {
  update(counter, probes, [&](CodeList& out) {
    expand(generic::kMaterialize, value_, {}, value ? 1 : 0, out);
    expand(generic::kStoreSlot, value_, address_, 0, out);
  });
}

void BorrowingCounters::add(CounterOffset counter, CounterOffset addend, ProbeCode& probes) const {
  update(counter, probes, [&](CodeList& out) {
    expand(generic::kLoadSlot, value_, address_, addend.bytes - counter.bytes, out);
    addToCounter(out);
  });
}

void BorrowingCounters::describeExclusiveLoop(std::span<const Operation> code, size_t index,
                                              size_t distanceToRetry, Behaviour& behaviour) const {
  constexpr size_t kLongestToStore = 4;
  for (size_t back = 0; back <= std::min(index, kLongestToStore + distanceToRetry - 1); ++back) {
    const Shape& earlier = target_.shapes()[code[index - back].opcode];
    if (earlier.has(effect::kStoresExclusive)) {
      if (back > distanceToRetry) return;
      if (back == distanceToRetry) behaviour.flow = Behaviour::Flow::Next;
    } else if (earlier.has(effect::kLoadsExclusive)) {
      behaviour.seam = Behaviour::Seam::Closed;
      return;
    }
  }
}

}  // namespace tenon
