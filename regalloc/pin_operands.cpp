#include "tenon/regalloc/pin_operands.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tenon {
namespace {

class OperandPinner {
 public:
  OperandPinner(MachineFunction& function, const RegisterBudget& budget,
                MachineInstruction& instruction)
      : function_(function),
        file_(*function.registerFile),
        budget_(budget),
        instruction_(instruction),
        assembly_(function.assemblies[instruction.symbolic.assembly()]),
        usable_(file_.allocatable - file_.imaginary),
        clobbers_(assembly_.source->clobbers & file_.allocatable) {
    for (const RegisterClass kind : {RegisterClass::General, RegisterClass::Float}) {
      for (const Register reg : budget.order[kind]) budgeted_.add(reg);
    }
  }

  void run() {
    if (function_.usesFramePointer) usable_.remove(file_.framePointer);
    if (!(clobbers_ - usable_).empty()) refuseFramePointer();
    for (size_t i = 0; i < assembly_.bindings.size(); ++i)
      addNeed(assembly_.source->operands[i], assembly_.bindings[i]);
    std::ranges::stable_sort(needs_, {}, [](const Need& need) {
      return std::pair(need.allowed.size() / need.parts, !need.reads() || !need.writes);
    });
    if (!pin(Way::LeavingChoice) && !pin(Way::Apart) && !pin(Way::Sharing))
      fail("this inline assembly needs more registers than there are");
    rewriteOperands();
  }

 private:
  using Pair = std::array<Register, 2>;
  struct Need {
    MachineAssembly::Binding* binding;
    RegisterSet allowed;
    uint8_t parts;
    std::array<VirtualId, 2> inputs, results;  ///< An unused result is none.
    bool writes;
    bool isEarly;
    Pair pinned;  ///< None if the allocator chooses.

    bool reads() const { return static_cast<bool>(inputs[0]); }
    bool isNamed() const { return allowed.size() == parts; }
    RegisterClass registerClass() const { return allowed.lowest().registerClass(); }
  };
  /// An input and a result share a register only if they are told to, or as a last resort.
  enum class Way : uint8_t { LeavingChoice, Apart, Sharing };

  [[noreturn]] void fail(const std::string& cause) const {
    throw function_.source->module->errorAt(assembly_.source->origin, cause);
  }
  [[noreturn]] void refuseFramePointer() const {
    fail(fmt::format("inline assembly cannot use '{}', which is this function's frame pointer",
                     file_.names[file_.framePointer.index]));
  }

  /// The old operand no longer counts as a use.
  VirtualId take(std::optional<uint32_t>& index) {
    const auto old = std::exchange(index, std::nullopt);
    return old ? std::exchange(function_.operandPool[*old].value, {}) : VirtualId();
  }

  void addNeed(const AssemblyOperand& operand, MachineAssembly::Binding& binding) {
    if (!binding.inputs[0] && !binding.results[0]) return;
    Need need{&binding, operand.allowed, operand.parts};
    need.writes = binding.results[0].has_value();
    need.isEarly = operand.isEarly && need.writes;
    need.inputs = {take(binding.inputs[0]), take(binding.inputs[1])};
    need.results = {take(binding.results[0]), take(binding.results[1])};
    if (need.isNamed() && !(need.allowed - usable_).empty()) {
      if (!((need.allowed & file_.allocatable) - usable_).empty()) refuseFramePointer();
      std::ranges::copy_n(membersOf(need.allowed).begin(), need.parts, binding.registers.begin());
      need.allowed = usable_ & RegisterSet::all(need.registerClass());
      if (binding.registers[0] == file_.stackPointer) need.inputs = {};
      if (!need.reads() && !need.writes) return;
    }
    needs_.push_back(need);
  }

  static std::vector<Register> membersOf(RegisterSet set) {
    std::vector<Register> members;
    for (const Register reg : set) members.push_back(reg);
    return members;
  }

  /// The best first.
  std::vector<Pair> candidatesFor(const Need& need) const {
    const std::vector<Register> members = membersOf(need.allowed);
    std::vector<Pair> candidates;
    for (size_t i = 0; i + need.parts <= members.size(); i += need.parts)
      candidates.push_back({members[i], need.parts == 2 ? members[i + 1] : Register()});
    std::ranges::stable_sort(candidates, {}, [&](const Pair& pair) {
      const RegisterSet set = RegisterSet::of({pair[0], pair[1]});
      return std::tuple((set & (read_ | written_)).empty(), !(set - budgeted_).empty(),
                        !(set & budget_.costly).empty());
    });
    return candidates;
  }

  bool pin(Way way) {
    read_ = written_ = {};
    PerClass<unsigned> chosen{};
    bool hasTied = false;
    for (Need& need : needs_) need.pinned = {};
    for (Need& need : needs_) {
      const RegisterSet choice = budgeted_ & RegisterSet::all(need.registerClass());
      const bool isTied = need.reads() && need.writes;
      // A constant that was meant for a named register has no definition to allocate.
      const bool isCarrier = static_cast<bool>(need.binding->registers[0]);
      if (way == Way::LeavingChoice && !isCarrier && need.parts == 1 && !need.isNamed() &&
          (choice - need.allowed).empty() && (!need.writes || need.results[0]) &&
          chosen.general + chosen.floating < instruction_.registers.size() &&
          !(isTied && hasTied)) {
        ++chosen[need.registerClass()];
        hasTied |= isTied;
      } else if (!pinOne(need, way == Way::Sharing || need.isNamed())) {
        return false;
      }
    }
    const RegisterSet left = budgeted_ - read_ - written_ - clobbers_ - budget_.partlyPreserved;
    return (left & RegisterSet::all(RegisterClass::General)).size() >= chosen.general &&
           (left & RegisterSet::all(RegisterClass::Float)).size() >= chosen.floating;
  }

  bool pinOne(Need& need, bool mayShare) {
    for (const Need& other : needs_) {
      // Equal inputs can be one, unless that is overwritten while the other is needed.
      if (mayShare && !need.writes && !other.isEarly && other.pinned[0] &&
          other.inputs == need.inputs && need.allowed.contains(other.pinned[0])) {
        need.pinned = other.pinned;
        return true;
      }
    }
    const bool holdsBefore = need.reads() || (need.isEarly && !need.isNamed());
    RegisterSet taken = need.isNamed() ? RegisterSet() : clobbers_;
    if (holdsBefore || !mayShare) taken |= read_;
    if (need.writes || !mayShare) taken |= written_;
    if (!need.isNamed()) taken |= writtenEarly();
    for (const Pair& candidate : candidatesFor(need)) {
      const RegisterSet set = RegisterSet::of({candidate[0], candidate[1]});
      if (!(set - (usable_ - taken)).empty()) continue;
      need.pinned = candidate;
      if (need.reads()) read_ |= set;
      if (need.writes) written_ |= set;
      return true;
    }
    if (!need.isNamed()) return false;
    fail(fmt::format("two operands of this inline assembly ask for '{}'",
                     file_.names[need.allowed.lowest().index]));
  }

  RegisterSet writtenEarly() const {
    RegisterSet set;
    for (const Need& need : needs_) {
      if (need.isEarly) set |= RegisterSet::of({need.pinned[0], need.pinned[1]});
    }
    return set;
  }

  uint32_t add(VirtualId value, Register reg, Role role) {
    Vector<Operand>& pool = function_.operandPool;
    for (uint32_t i = instruction_.firstOperand; reg && i < pool.size(); ++i) {
      if (pool[i].reg == reg && pool[i].role == role) return i;
    }
    pool.emplace_back(value, reg, role);
    return static_cast<uint32_t>(pool.size() - 1);
  }

  /// A tied pair comes first, and fixed operands last.
  void rewriteOperands() {
    std::ranges::stable_sort(needs_, {}, [](const Need& need) {
      return std::tuple(static_cast<bool>(need.pinned[0]), !need.writes, !need.reads());
    });
    instruction_.firstOperand = static_cast<uint32_t>(function_.operandPool.size());
    for (const Need& need : needs_) {
      const bool isPinned = static_cast<bool>(need.pinned[0]);
      const Role write = isPinned ? Role::FixedDef : need.isEarly ? Role::EarlyDef : Role::Def;
      const Role read = isPinned ? Role::FixedUse : need.writes ? Role::Tied : Role::Use;
      for (unsigned part = 0; part < need.parts; ++part) {
        if (need.writes)
          need.binding->results[part] = add(need.results[part], need.pinned[part], write);
        if (need.reads())
          need.binding->inputs[part] = add(need.inputs[part], need.pinned[part], read);
      }
    }
    for (const Register reg : clobbers_) add({}, reg, Role::FixedDef);
    instruction_.operandCount =
        static_cast<uint16_t>(function_.operandPool.size() - instruction_.firstOperand);
  }

  MachineFunction& function_;
  const RegisterFile& file_;
  const RegisterBudget& budget_;
  MachineInstruction& instruction_;
  MachineAssembly& assembly_;
  RegisterSet usable_;
  const RegisterSet clobbers_;
  RegisterSet budgeted_;
  std::vector<Need> needs_;
  RegisterSet read_, written_;  ///< By what is pinned so far.
};

}  // namespace

void pinAssemblyOperands(MachineFunction& function, const RegisterBudget& budget) {
  if (function.assemblies.empty()) return;
  for (MachineInstruction& instruction : function.instructions) {
    if (instruction.is(generic::kAssembly)) OperandPinner(function, budget, instruction).run();
  }
}

}  // namespace tenon
