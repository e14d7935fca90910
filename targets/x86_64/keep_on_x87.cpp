#include "tenon/targets/x86_64/keep_on_x87.h"

#include <algorithm>

#include "tenon/targets/emit/peephole.h"
#include "tenon/targets/x86_64/instructions.h"

namespace tenon::x86_64 {
namespace {

class Keeper {
 public:
  explicit Keeper(CodeList& code) : code_(code), all_(code.operations) {}

  void run() {
    for (size_t pop = 0; pop + kPopLength < all_.size(); ++pop) {
      const Operation& last = all_[pop + kPopLength - 1];
      if (all_[pop].is(op::Fstp80) && all_[pop + 1].is(op::LoadFloat) && last.is(op::Pinsrw) &&
          isSamePlace(all_[pop], all_[pop + 1]) && isSamePlace(all_[pop], last, 8) &&
          all_[pop + 1].registers[0] == last.registers[last.has(kVexForm)])
        keep(pop, last.registers[0]);
    }
    // What leaves one loop comes before what enters the next.
    std::ranges::stable_sort(added_, {}, &Added::before);
    Vector<Operation> merged;
    for (size_t i = 0, next = 0; i < all_.size(); ++i) {
      for (; next < added_.size() && added_[next].before == i; ++next)
        merged.push_back(added_[next].operation);
      if (!all_[i].is(generic::kErased)) merged.push_back(all_[i]);
    }
    all_ = std::move(merged);
  }

 private:
  static constexpr size_t kPopLength = 3;
  struct Added {
    size_t before;
    Operation operation;
  };

  static bool isSamePlace(const Operation& first, const Operation& second, int32_t distance = 0) {
    return second.hasMemory() && first.base == second.base && !first.index && !second.index &&
           !first.symbolic && !second.symbolic && first.offset + distance == second.offset;
  }

  /// The first operation from `next` on that leaves the straight line, uses the x87, pushes
  /// `value`, or changes it or the stack pointer.
  size_t skipOthers(size_t next, Register value) const {
    constexpr WordList kStops = "call* j* ret* f*";
    for (; next + 1 < all_.size() && !isPush(next, value); ++next) {
      const Operation& each = all_[next];
      if (isGeneric(each.opcode) || rowOf(each.opcode).format == Format::Pseudo ||
          rowOf(each.opcode).format == Format::Plain ||
          kStops.contains(rowOf(each.opcode).mnemonic))
        break;
      const Footprint own(each, kShapes[each.opcode]);
      if (own.has(effect::kBarrier) || own.written.contains(value) || own.written.contains(rsp))
        break;
    }
    return next;
  }

  bool isPush(size_t at, Register value) const {
    return at + 1 < all_.size() && all_[at].is(op::StoreWhole) && all_[at].registers[0] == value &&
           all_[at + 1].is(op::Fld80) && isSamePlace(all_[at], all_[at + 1]) &&
           all_[at].base == rsp;
  }

  /// The label to which `jump` goes back, if no other does and no other label lies between.
  std::optional<size_t> topOfLoop(size_t jump) const {
    if (!all_[jump].is(op::Jcc) || jump + 1 == all_.size()) return {};
    size_t top = jump;
    while (!all_[top].is(generic::kLabel)) --top;
    const Symbolic label = all_[top].symbolic;
    if (top == 0 || label != all_[jump].symbolic || code_.indirectTargets()[label.label()] ||
        std::ranges::count(all_, label, &Operation::symbolic) != 2)
      return {};
    return top;
  }

  void keep(size_t pop, Register value) {
    size_t push = skipOthers(pop + kPopLength, value);
    if (!isPush(push, value)) {
      const size_t jump = push;
      const auto top = topOfLoop(jump);
      if (!top) return;
      push = skipOthers(*top + 1, value);
      if (!isPush(push, value)) return;
      added_.push_back({*top, all_[push]});
      added_.push_back({*top, all_[push + 1]});
      added_.push_back({jump + 1, {.opcode = op::Fpop, .source = all_[pop].source}});
    }
    added_.push_back({pop, {.opcode = op::FldTop, .source = all_[pop].source}});
    all_[push].opcode = all_[push + 1].opcode = generic::kErased;
  }

  CodeList& code_;
  Vector<Operation>& all_;
  std::vector<Added> added_;
};

}  // namespace

void keepOnX87Stack(CodeList& code) { Keeper(code).run(); }

}  // namespace tenon::x86_64
