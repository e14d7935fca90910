// Says where arguments and results travel, and what each byte of the frame is for.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "tenon/ir/text/text.h"
#include "tenon/lab/explain/evidence.h"
#include "tenon/targets/emit/dump.h"

namespace tenon {
namespace {

using RowKind = FrameRow::Kind;

class FrameSurvey {
 public:
  FrameSurvey(const Unit& unit, const Evidence& evidence, Explanation& out)
      : unit_(unit),
        function_(unit.machine),
        registers_(*function_.registerFile),
        frame_(*unit.frame),
        evidence_(evidence),
        out_(out) {
    for (const Stay& stay : out.stays) tenants_[stay.place].push_back(stay.value);
    for (auto& [place, values] : tenants_) {
      std::ranges::sort(values);
      values.erase(std::unique(values.begin(), values.end()), values.end());
    }
    for (const ValueStory& story : out.values) stories_[story.value] = &story;
  }

  void run() {
    out_.frameBytes = frame_.size();
    for (const Register reg : frame_.savedRegisters()) {
      if (causeOfSaving(function_, reg, false) == Cause::CalleeSave) ++out_.prologueSaves;
    }
    addTravels();
    addSavedRegisters();
    addReturnAddress();
    for (const SlotId slot : function_.slots.ids()) {
      const bool isSave = function_.slots[slot].kind == Slot::Kind::Save;
      if (slot > kDynamicSlot && frame_.offsetOf(slot) != 0 && !isSave) addSlot(slot);
    }
    addBottom();
    sortAndPad();
    remark();
  }

 private:
  std::string nameOfRegister(Register reg) const {
    return std::string(registers_.names[reg.index]);
  }

  // Arguments and results.

  /// Allocation may have given an argument another register than the convention offered.
  Register arrivalOf(Register offered) const {
    const auto place = std::ranges::find(evidence_.offered, offered, &Operand::reg);
    if (place == evidence_.offered.end()) return {};
    const auto entry =
        std::ranges::find(function_.instructions, generic::kEntry, &Operation::opcode);
    return function_.operands(*entry)[place - evidence_.offered.begin()].reg;
  }

  void addTravel(std::string_view kind, const Piece& piece, const std::string& variable = {}) {
    std::string what = piece.parameter == Piece::kHidden
                           ? "result's address"
                           : fmt::format("{} {}", kind, piece.parameter);
    if (piece.offset != 0) what += fmt::format(", from byte {}", piece.offset);
    if (!variable.empty()) what = fmt::format("{}: {}", variable, what);
    const bool isBlock = piece.place == Piece::Place::StackBlock;
    const std::string type = isBlock ? fmt::format("{} bytes", piece.bytes) : printType(piece.type);
    std::string where = "on the x87 stack";
    if (piece.reg) {
      const Register reg = kind == "argument" ? arrivalOf(piece.reg) : piece.reg;
      where = fmt::format("in {}{}{}",
                          piece.place == Piece::Place::UpperHalf ? "the upper half of " : "",
                          nameOfRegister(reg ? reg : piece.reg), reg ? "" : ", unused");
      if (!reg && function_.negotiation.carriers.contains(piece.reg))
        where = "in a spare register, unused";
    } else if (piece.place != Piece::Place::FloatStack) {
      const int64_t offset = piece.stackOffset;
      where = fmt::format("on the stack, at CFA{:+}", offset);
      const uint64_t bytes = isBlock ? piece.bytes : piece.type.bytes();
      out_.frame.push_back(
          {RowKind::Argument, offset, alignUp(bytes, registers_.wordBytes), what, "argument",
           fmt::format("the caller puts it here, at {}{:+}", nameOf(kIncomingSlot), offset)});
    }
    if (piece.isAddressOfCopy) where += ", as the address of a copy";
    out_.travels.push_back({fmt::format("{} ({})", what, type), where});
  }

  void addTravels() {
    const Signature signature = unit_.ir->signature();
    Placement placement;
    place(signature, unit_.convention(), unit_.module, placement);
    std::vector<std::string> names(placement.arguments.size());
    for (const auto& [value, name] : evidence_.names.values) {
      if ((*unit_.ir)[value].is(Opcode::Parameter)) names.at((*unit_.ir)[value].immediate) = name;
    }
    for (size_t i = 0; i < names.size(); ++i)
      addTravel("argument", placement.arguments[i], names[i]);
    if (signature.isVariadic()) {
      out_.travels.push_back(
          {"further arguments", "in the remaining registers, then on the stack"});
    }
    for (const Piece& piece : placement.results) addTravel("result", piece);
    if (const uint32_t bytes = function_.argumentSaveBytes) {
      out_.frame.push_back({RowKind::Saved, -int64_t{bytes}, bytes, "argument registers", "saved",
                            "so that they adjoin the arguments on the stack"});
    }
  }

  // Saved registers.

  /// The unwind rules say where each lies, on any target.
  void addSavedRegisters() {
    for (const Operation& operation : unit_.code.operations) {
      if (operation.opcode != generic::kUnwind) continue;
      const UnwindRule rule = UnwindRule::of(operation);
      if (rule.kind != UnwindRule::Kind::Saved) continue;
      if (!savedAt_.emplace(rule.reg.index, rule.offset).second) continue;
      if (rule.reg == registers_.linkRegister) continue;
      const unsigned bytes =
          rule.reg.isFloat() ? unit_.convention().preservedFloatBytes : registers_.wordBytes;
      std::string name = "caller's " + nameOfRegister(rule.reg);
      for (const SeparateSave& save : function_.separateSaves) {
        if (save.reg == rule.reg) name += fmt::format(" ({})", nameOf(save.slot));
      }
      out_.frame.push_back({RowKind::Saved, rule.offset, bytes, name, "saved",
                            reasonToSave(rule.reg), tenants_[whereaboutsOf(rule.reg)]});
    }
  }

  template <class Predicate>
  double frequencyOf(Predicate isWanted) const {
    double frequency = 0;
    for (const BlockId block : unit_.order) {
      const auto count = std::ranges::count_if(function_.code(block), isWanted);
      frequency += static_cast<double>(count) * evidence_.frequencies[block];
    }
    return frequency;
  }

  double prologueFrequency() const {
    return frequencyOf([](const Operation& each) { return each.opcode == generic::kEnterFrame; });
  }

  std::string reasonToSave(Register reg) {
    const double apart = frequencyOf([&](const Operation& each) {
      return each.cause == Cause::CalleeSave && each.registers[0] == reg;
    });
    const std::string when =
        apart > 0 ? fmt::format("; saved separately, {}", howOften(out_, apart)) : "";
    if (reg == registers_.framePointer && function_.usesFramePointer) {
      return "it becomes the frame pointer";
    }
    const std::vector<VirtualId>& values = tenants_[whereaboutsOf(reg)];
    if (values.empty()) return "a call or an instruction overwrites it" + when;
    std::vector<VirtualId> across, others;
    for (const VirtualId value : values)
      (isHeldAcrossCall(reg, value) ? across : others).push_back(value);
    if (across.empty()) {
      return fmt::format("holds {}{}{}{}", evidence_.labelsOf(others),
                         out_.calls.empty() ? "" : ", between calls",
                         hasStandIn(reg) ? "" : ", when no one scratch register is free", when);
    }
    return fmt::format("holds {}, across calls{}{}", evidence_.labelsOf(across),
                       others.empty() ? "" : "; at other times " + evidence_.labelsOf(others),
                       when);
  }

  std::span<const Stay> staysIn(Register reg) const {
    return std::ranges::equal_range(out_.stays, whereaboutsOf(reg), {}, &Stay::place);
  }

  bool isHeldAcrossCall(Register reg, VirtualId value) const {
    return std::ranges::any_of(staysIn(reg), [&](const Stay& stay) {
      const auto call = std::ranges::lower_bound(out_.calls, (stay.start + 1) / 2);
      return stay.value == value && call != out_.calls.end() && 2 * *call + 1 < stay.end;
    });
  }

  /// Whether some scratch register holds nothing whenever `reg` holds something.
  bool hasStandIn(Register reg) const {
    return std::ranges::any_of(unit_.budget.order[reg.registerClass()], [&](Register other) {
      const auto taken = staysIn(other);
      return !unit_.convention().preserved.contains(other) &&
             std::ranges::none_of(staysIn(reg), [&](const Stay& stay) {
               const auto next = std::ranges::upper_bound(taken, stay.start, {}, &Stay::end);
               return next != taken.end() && next->start < stay.end;
             });
    });
  }

  void addReturnAddress() {
    const Register link = registers_.linkRegister;
    const auto saved = savedAt_.find(link.index);
    if (link && saved == savedAt_.end()) {
      return out_.travels.push_back({"return address", "stays in " + nameOfRegister(link)});
    }
    const int64_t offset = link ? saved->second : -static_cast<int64_t>(frame_.entrySize());
    const std::string place = fmt::format("at CFA{:+}", offset);
    out_.travels.push_back(
        {"return address", link ? fmt::format("in {}, then saved {}", nameOfRegister(link), place)
                                : "on the stack, " + place});
    const char* detail = !link                  ? "the call pushes it"
                         : function_.makesCalls ? "calls overwrite the link register"
                         : tenants_[whereaboutsOf(link)].empty()
                             ? "the options or the frame pointer ask for it"
                             : "the link register holds other values";
    out_.frame.push_back(
        {RowKind::ReturnAddress, offset, registers_.wordBytes, "return address", "saved", detail});
  }

  // Slots.

  void addSlot(SlotId id) {
    const Slot& slot = function_.slots[id];
    const std::string slotName = out_.placeNames[whereaboutsOf(id)];
    FrameRow row{RowKind::Other, frame_.offsetOf(id), slot.bytes, slotName};
    const LocalId local(id.index - kDynamicSlot.index - 1);
    if (slot.kind == Slot::Kind::Guard) {
      row.reason = "stack guard";
      row.detail = "the stack protector's copy of its secret";
    } else if (slot.kind == Slot::Kind::Spill) {
      describeSpillSlot(tenants_[whereaboutsOf(id)], row);
    } else if (local.index < evidence_.locals.size()) {
      const auto named = evidence_.names.locals.find(local);
      const std::string_view name =
          named != evidence_.names.locals.end() ? named->second : unit_.ir->nameOf(local);
      row.kind = RowKind::Variable;
      row.name = fmt::format("{} ({})", name.empty() ? fmt::format("%local{}", local.index) : name,
                             slotName);
      row.reason = evidence_.locals[local].reason;
      row.detail = evidence_.locals[local].detail;
    } else if (evidence_.names.locals.contains(local)) {
      row.kind = RowKind::Variable;
      row.name = fmt::format("{} ({})", evidence_.names.locals.at(local), slotName);
      row.reason = "too large";
      row.detail = "it arrives in pieces, or is too wide or too strictly aligned for a register";
    } else if (local.index >= unit_.ir->locals.size() && unit_.ir->signature().isVariadic()) {
      row.reason = "saved";
      row.detail = "argument registers, for va_arg";
    } else {
      row.reason = "too large";
      row.detail = "a struct, a wide value or an over-aligned variable that no register can hold";
    }
    out_.frame.push_back(std::move(row));
  }

  void describeSpillSlot(const std::vector<VirtualId>& values, FrameRow& row) const {
    const auto anyIs = [&](std::string_view fate) {
      return std::ranges::any_of(
          values, [&](VirtualId value) { return stories_.at(value)->fate.contains(fate); });
    };
    row.kind = RowKind::Spilled;
    row.values = values;
    row.reason = !anyIs("saved") ? "spilled" : anyIs("spilled") ? "saved, spilled" : "saved";
    const bool isForCalls =
        row.reason == "saved" && std::ranges::all_of(values, [&](VirtualId value) {
          return stories_.at(value)->outlivesCalls;
        });
    row.detail = values.empty() ? "a register that is borrowed for a moment"
                                : evidence_.labelsOf(values) + (isForCalls ? ", around calls" : "");
  }

  void addBottom() {
    const auto bottom = -static_cast<int64_t>(frame_.size());
    const uint64_t outgoing = function_.slots[kOutgoingSlot].bytes;
    if (function_.movesStackPointer) {
      out_.frame.push_back({RowKind::Other, bottom + static_cast<int64_t>(outgoing), 0,
                            "alloca area", "too large",
                            "sizes known only as the program runs; it pushes what follows down"});
    }
    if (outgoing == 0) return;
    out_.frame.push_back({RowKind::Argument, bottom, outgoing, "outgoing arguments", "argument",
                          "reserved once, for the call that needs most"});
  }

  void sortAndPad() {
    std::vector<FrameRow> rows = std::exchange(out_.frame, {});
    std::ranges::stable_sort(rows, std::greater(),
                             [](const FrameRow& row) { return std::pair(row.offset, row.bytes); });
    const auto bottom = -static_cast<int64_t>(frame_.size());
    int64_t above = 0;
    const auto padDownTo = [&](int64_t end) {
      if (end >= above) return;
      out_.frame.push_back({RowKind::Padding, end, static_cast<uint64_t>(above - end), "padding"});
    };
    for (FrameRow& row : rows) {
      padDownTo(row.offset + static_cast<int64_t>(row.bytes));
      above = std::min(above, row.offset);
      out_.frame.push_back(std::move(row));
    }
    padDownTo(bottom);
  }

  void remark() {
    if (frame_.isEmpty()) {
      out_.remarks.emplace_back(function_.makesCalls ? "It needs no prologue."
                                                     : "It is a leaf, and needs no prologue.");
    } else if (!function_.blocks[kEntryBlock].isInsideFrame && prologueFrequency() < 1) {
      out_.remarks.push_back(fmt::format("The prologue runs only on the paths that need it: {}.",
                                         howOften(out_, prologueFrequency())));
    }
    if (!out_.frame.empty() && out_.frame.back().offset < -static_cast<int64_t>(frame_.size())) {
      out_.remarks.emplace_back("What lies below the stack pointer is in the red zone.");
    }
  }

  const Unit& unit_;
  const MachineFunction& function_;
  const RegisterFile& registers_;
  const Frame& frame_;
  const Evidence& evidence_;
  Explanation& out_;
  std::map<Whereabouts, std::vector<VirtualId>> tenants_;
  std::map<VirtualId, const ValueStory*> stories_;
  std::map<uint8_t, int32_t> savedAt_;  ///< By register.
};

}  // namespace

void explainFrame(const Unit& unit, const Evidence& evidence, Explanation& out) {
  FrameSurvey(unit, evidence, out).run();
}

}  // namespace tenon
