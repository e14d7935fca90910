// Follows each value through the finished machine code, and says why it was saved, spilled or
// split: first from what the code shows, then from what the allocator noted.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "tenon/lab/explain/evidence.h"
#include "tenon/lab/readable.h"
#include "tenon/targets/emit/dump.h"

namespace tenon {
namespace {

constexpr size_t kMostDecisionsTold = 6;

/// A point that a value passes outside the registers of its class.
struct Moment {
  const MachineInstruction* instruction = nullptr;
  double frequency = -1;
  BlockId block;
  RegisterSet held;  ///< By other values.
};

struct Observations {
  double saves = 0;  ///< Frequencies, of stores and loads together.
  double spills = 0;
  double shelvings = 0;
  double remakes = 0;
  double moves = 0;
  std::set<std::string_view> purposesOfMoves;
  unsigned callsCrossed = 0;
  Moment hottestCall;
  Moment tightest;
  RegisterSet everTaken;  ///< At any such moment.
  std::vector<const Decision*> decisions;
};

constexpr std::string_view kSplitPurpose = "where one piece of it ends and the next begins";

class ValueTracker {
 public:
  ValueTracker(const Unit& unit, const Evidence& evidence, Explanation& out)
      : unit_(unit), function_(unit.machine), evidence_(evidence), out_(out) {
    for (const RegisterClass kind : {RegisterClass::General, RegisterClass::Float}) {
      for (const Register reg : unit.budget.order[kind]) available_.add(reg);
    }
  }

  void run() {
    out_.placeNames.assign(function_.registerFile->names.begin(),
                           function_.registerFile->names.end());
    for (const SlotId slot : function_.slots.ids()) out_.placeNames.add(nameOf(slot));
    ends_.resize(out_.placeNames.size());
    for (const BlockId block : unit_.order) walk(block);
    joinStays();
    for (const Decision& decision : evidence_.decisions.all) {
      seen_[decision.web].decisions.push_back(&decision);
    }
    tellStories();
  }

 private:
  // Observing.

  void walk(BlockId block) {
    const BlockLines& lines = evidence_.lines[block];
    const auto close = [&](const ValueFlow::Needs& needs, uint32_t start) {
      for (const ValueFlow::Need& need : needs) {
        out_.stays.push_back({need.place, start, ends_[need.place], evidence_.webOf(need.value)});
      }
    };
    ValueFlow::Needs needs = evidence_.flow->atEndOf(block);
    for (const ValueFlow::Need& need : needs) ends_[need.place] = 2 * lines.end;
    const auto code = function_.code(block);
    for (size_t i = code.size(); i-- > 0;) {
      const uint32_t line = lines.firstInstruction + i;
      if (code[i].has(machine_trait::kCall)) noteAbsences({&code[i], 0, block}, needs);
      const ValueFlow::Step step = evidence_.flow->stepBack(function_, code[i], needs);
      if (!code[i].has(machine_trait::kCall)) noteAbsences({&code[i], 0, block}, needs);
      close(step.met, 2 * line + 1);
      for (const ValueFlow::Need& need : step.raised) ends_[need.place] = 2 * line + 1;
      if (step.carried) noteCarrying(code, i, evidence_.webOf(step.carried), out_.machine[line]);
    }
    close(needs, 2 * lines.heading);
  }

  RegisterSet classOf(VirtualId value) const {
    return available_ & RegisterSet::all(function_.virtuals[value].registerClass);
  }

  void noteAbsences(Moment now, const ValueFlow::Needs& needs) {
    now.frequency = evidence_.frequencies[now.block];
    const auto isAtHome = [&](ValueFlow::Need need) {
      return !isSlot(need.place) && Register::general(need.place.index).registerClass() ==
                                        function_.virtuals[need.value].registerClass;
    };
    std::vector<VirtualId> atHome;
    for (const ValueFlow::Need& need : needs) {
      if (!isSlot(need.place)) now.held.add(Register::general(need.place.index));
      if (isAtHome(need)) atHome.push_back(need.supplier);
    }
    for (const ValueFlow::Need& need : needs) {
      if (std::ranges::count(atHome, need.supplier) != 0) continue;
      Observations& seen = seen_[evidence_.webOf(need.value)];
      const auto pressureAt = [&](const Moment& moment) {
        return std::pair((moment.held & classOf(need.value)).size(), moment.frequency);
      };
      if (pressureAt(now) > pressureAt(seen.tightest)) seen.tightest = now;
      seen.everTaken |= now.held | function_.registersWritten(*now.instruction);
      if (!now.instruction->has(machine_trait::kCall)) continue;
      ++seen.callsCrossed;
      if (now.frequency > seen.hottestCall.frequency) seen.hottestCall = now;
    }
  }

  void noteCarrying(std::span<const MachineInstruction> code, size_t index, VirtualId web,
                    ListingLine& line) {
    Observations& seen = seen_[web];
    line.value = web;
    if (code[index].is(generic::kLoadSlot, generic::kStoreSlot))
      line.remark = (code[index].is(generic::kLoadSlot) ? "from " : "to ") +
                    nameOf(code[index].symbolic.slot());
    switch (line.cause) {
      case Cause::CallerSave:
      case Cause::ArgumentSave:
      case Cause::CallerRestore: seen.saves += line.frequency; return;
      case Cause::Spill:
      case Cause::ArgumentSpill:
      case Cause::Reload: seen.spills += line.frequency; return;
      case Cause::VectorSpill: seen.shelvings += line.frequency; return;
      case Cause::Rematerialize: seen.remakes += line.frequency; return;
      case Cause::Move:
        seen.moves += line.frequency;
        line.remark = *seen.purposesOfMoves.insert(purposeOfMove(code, index)).first;
        return;
      default: return;
    }
  }

  /// By the nearest instructions that allocation did not add.
  std::string_view purposeOfMove(std::span<const MachineInstruction> code, size_t index) const {
    const auto isOwn = [](const MachineInstruction& each) {
      return each.operandCount != 0 || each.opcode == generic::kJump;
    };
    const auto has = [&](const MachineInstruction& each, Role role, Register reg) {
      return std::ranges::any_of(function_.operands(each), [&](const Operand& operand) {
        return operand.role == role && operand.reg == reg;
      });
    };
    const auto [to, from] = std::pair(code[index].registers[0], code[index].registers[1]);
    const auto next = std::find_if(code.begin() + index, code.end() - 1, isOwn);
    if (has(*next, Role::FixedUse, to)) {
      return next->has(machine_trait::kCall)   ? "to be a call's argument"
             : next->has(machine_trait::kExit) ? "to be passed on when the function ends"
                                               : "to the one register that an instruction takes";
    }
    if (has(*next, Role::Tied, to)) return "for an instruction that overwrites it";
    const auto previous = std::find_if(code.rend() - index, code.rend(), isOwn);
    if (previous != code.rend() && has(*previous, Role::FixedDef, from)) {
      return "out of the register in which it arrives";
    }
    return next->opcode == generic::kJump ? "to where the next block expects it" : kSplitPurpose;
  }

  void joinStays() {
    std::vector<Stay> all = std::exchange(out_.stays, {});
    std::ranges::sort(all, {}, [](const Stay& stay) { return std::pair(stay.place, stay.start); });
    for (const Stay& stay : all) {
      Stay* last = out_.stays.empty() ? nullptr : &out_.stays.back();
      if (last && last->place == stay.place && last->value == stay.value &&
          last->end == stay.start) {
        last->end = stay.end;
      } else {
        out_.stays.push_back(stay);
      }
      seen_.try_emplace(stay.value);
    }
  }

  // Telling.

  void tellStories() {
    std::map<VirtualId, std::vector<VirtualId>> members;
    for (const VirtualId value : function_.virtuals.ids()) {
      members[evidence_.webOf(value)].push_back(value);
    }
    std::map<Value, std::string_view> texts;
    for (const ListingLine& line : out_.ir) texts[line.source] = line.text;
    std::map<VirtualId, std::vector<std::string>> places;
    std::vector<Stay> stays = out_.stays;
    std::ranges::stable_sort(stays, {}, &Stay::start);
    for (const Stay& stay : stays) {
      if (std::ranges::count(places[stay.value], out_.placeNames[stay.place]) == 0)
        places[stay.value].push_back(out_.placeNames[stay.place]);
    }
    for (const auto& [web, seen] : seen_) {
      ValueStory story{web, members[web]};
      if (evidence_.names.webs.contains(web)) story.variables = evidence_.names.webs.at(web);
      story.places = listOf(places[web], SIZE_MAX);
      story.outlivesCalls = seen.callsCrossed != 0;
      const auto defined = std::ranges::find_if(
          story.members, [&](VirtualId value) { return bool(evidence_.sources[value]); });
      const Value source = defined == story.members.end() ? Value() : evidence_.sources[*defined];
      story.definition = define(web, source, texts[source]);
      story.location = locationOf(*unit_.ir, source);
      if (!story.location.empty()) story.sourceText = sourceTextOf(source);
      story.traffic = seen.saves + seen.spills;
      tellFate(web, seen, story);
      out_.values.push_back(std::move(story));
    }
    std::ranges::stable_sort(out_.values, std::greater(), [](const ValueStory& story) {
      return std::pair(story.traffic, !story.fate.empty());
    });
  }

  std::string sourceTextOf(Value value) const {
    const Location at = value ? unit_.ir->locationOf(value) : Location();
    if (at.file != unit_.ir->sourceLocation.file || at.line - 1 >= evidence_.sourceLines.size())
      return {};
    const std::string& line = evidence_.sourceLines[at.line - 1];
    return line.substr(std::min(line.find_first_not_of(' '), line.size()));
  }

  std::string define(VirtualId web, Value source, std::string_view text) const {
    const Virtual& value = function_.virtuals[web];
    if (value.isLoaded) return "an argument on the stack";
    if (!value.isConstant) return source ? std::string(text) : "made by instruction selection";
    if (value.symbolic.is(Symbolic::Kind::Symbol)) {
      return "the address of " + demangled(unit_.module.symbols[value.symbolic.symbol()].name);
    }
    if (value.symbolic.isSlot()) {
      return "the address of " + nameOf(value.symbolic.slot());
    }
    return value.symbolic ? "a constant" : fmt::format("the constant {:#x}", uint64_t(value.bits));
  }

  void tellFate(VirtualId web, const Observations& seen, ValueStory& story) const {
    std::vector<std::string> fates;
    const auto tell = [&](const char* fate, std::string reason) {
      fates.emplace_back(fate);
      story.reasons.push_back(std::move(reason));
    };
    const auto often = [&](double frequency) { return howOften(out_, frequency); };
    if (seen.saves > 0)
      tell("saved",
           fmt::format("Stored or loaded {}{}", often(seen.saves), whyOut(web, seen, true)));
    if (seen.spills > 0)
      tell("spilled",
           fmt::format("Stored or loaded {}{}", often(seen.spills), whyOut(web, seen, false)));
    if (seen.shelvings > 0) {
      tell("kept in a vector register",
           fmt::format("Moved to or from a vector register, in place of a slot, {}{}",
                       often(seen.shelvings), whyOut(web, seen, true)));
    }
    if (seen.remakes > 0) {
      tell("rematerialised",
           fmt::format("Rematerialised {}, since a constant needs no slot.", often(seen.remakes)));
    }
    if (seen.moves > 0) {
      const std::vector<std::string> purposes(seen.purposesOfMoves.begin(),
                                              seen.purposesOfMoves.end());
      story.reasons.push_back(fmt::format("Copied {}, {}.", often(seen.moves), listOf(purposes)));
      if (fates.empty() && !seen.decisions.empty()) fates.emplace_back("split");
    }
    story.fate = listOf(fates);
    if (!fates.empty()) tellDecisions(seen.decisions, story);
  }

  /// The end of a sentence. It gives no reason that the finished code does not bear out.
  std::string whyOut(VirtualId web, const Observations& seen, bool blamesCalls) const {
    const Moment& at = seen.tightest;
    const RegisterSet all = classOf(web), idle = all - seen.everTaken;
    const bool isFull = at.instruction != nullptr && (all - at.held).empty();
    if (seen.callsCrossed != 0 && (blamesCalls || !isFull))
      return " for calls. " + describeCalls(web, seen);
    if (at.instruction == nullptr) return ". It passes through a slot between two blocks.";
    if (isFull) {
      return fmt::format(
          " for lack of a register. While it is out, other values hold all {} (in m{}).",
          all.size(), at.block.index);
    }
    const std::string most =
        fmt::format("Other values hold up to {} of the {} registers at once (in m{})",
                    (at.held & all).size(), all.size(), at.block.index);
    if (idle.empty())
      return fmt::format(". {}, but no one register is free all the time that it is out.", most);
    const bool isDear =
        (idle - (unit_.convention().preserved - unit_.frame->savedRegisters())).empty();
    return fmt::format(" by the allocator's choice. {}, and none holds {}{}.", most, namesOf(idle),
                       isDear ? ", which the function would have to save" : "");
  }

  std::string describeCalls(VirtualId web, const Observations& seen) const {
    const Moment& at = seen.hottestCall;
    const Symbolic target = at.instruction->symbolic;
    const bool isDirect = target.is(Symbolic::Kind::Symbol) && !at.instruction->hasMemory();
    const std::string callee = calleeOf(unit_.module, isDirect ? target.symbol() : SymbolId());
    const std::string calls =
        seen.callsCrossed == 1
            ? fmt::format("It outlives a call of {}", callee)
            : fmt::format("It outlives {} calls, most often one of {}", seen.callsCrossed, callee);
    const RegisterSet surviving = classOf(web) - function_.clobbersOf(*at.instruction);
    const RegisterSet idle = surviving - at.held;
    return fmt::format(
        "{} (in m{}, {}), {}.", calls, at.block.index, howOften(out_, at.frequency),
        surviving.empty() ? "which preserves no register of its class"
        : idle.empty() ? fmt::format("and other values hold every register that survives it ({})",
                                     surviving.size())
                       : fmt::format("which {} would survive, though {} not taken for it",
                                     namesOf(idle), idle.size() == 1 ? "that was" : "those were"));
  }

  std::string namesOf(RegisterSet registers) const {
    std::vector<std::string> names;
    for (const Register reg : registers) names.push_back(out_.placeNames[whereaboutsOf(reg)]);
    return listOf(names);
  }

  void tellDecisions(std::span<const Decision* const> decisions, ValueStory& story) const {
    size_t told = 0;
    for (const Decision* decision :
         decisions.first(std::min(decisions.size(), kMostDecisionsTold))) {
      story.reasons.push_back(fmt::format("Allocator, step {}: {}.", ++told, describe(*decision)));
    }
    if (told == decisions.size()) return;
    story.reasons.push_back(
        fmt::format("Allocator: {} more steps for its pieces.", decisions.size() - told));
  }

  std::string describe(const Decision& decision) const {
    using enum Decision::Kind;
    const std::string reg = namesOf(RegisterSet::of({decision.reg}));
    const double amount = decision.amount;
    switch (decision.kind) {
      case Clobbered:
        return "no register for all of it, since every register is clobbered somewhere in its life";
      case NotWorthIt:
        return fmt::format(
            "no register for all of it, since the accesses that a preserved register would spare "
            "run too seldom ({}) to pay for saving it",
            howOftenExpected(out_, amount));
      case Outweighed:
        return fmt::format(
            "no register for all of it, since heavier values held every register that it could "
            "have (its weight is {:.2g})",
            amount);
      case Evicted:
        if (std::isinf(decision.rivalAmount)) {
          return fmt::format("lost {} to {}, which an instruction needed in a register", reg,
                             evidence_.labelOf(decision.rival));
        }
        return fmt::format("lost {} to {}, which weighs {:.2g} against its {:.2g}", reg,
                           evidence_.labelOf(decision.rival), decision.rivalAmount, amount);
      case Outbidden:
        return fmt::format("lost its register to {}, which gains more from it than all who held it",
                           evidence_.labelOf(decision.rival));
      case Displaced:
        return fmt::format("lost its register to {}, which is used in a loop where it is not",
                           evidence_.labelOf(decision.rival));
      case SplitAtSlowPath:
        return fmt::format(
            "split, so that only the paths with its calls, and {} of its uses, need a preserved "
            "register",
            amount);
      case SplitAtLoop:
        return fmt::format("split, so that a loop with {} of its uses competes by itself", amount);
      case GivenRegion:
        return fmt::format("split, and given {} in a region with {} of its uses", reg, amount);
      case CutIntoRuns: return fmt::format("split around {} of its uses, block by block", amount);
      case Spilled: return fmt::format("spilled, being used {}", howOftenExpected(out_, amount));
      case Cut: break;
    }
    return "cut in two";
  }

  const Unit& unit_;
  const MachineFunction& function_;
  const Evidence& evidence_;
  Explanation& out_;
  RegisterSet available_;
  IdVector<Whereabouts, uint32_t> ends_;  ///< Of the stay that is open in each place.
  std::map<VirtualId, Observations> seen_;
};

}  // namespace

void explainValues(const Unit& unit, const Evidence& evidence, Explanation& out) {
  ValueTracker(unit, evidence, out).run();
}

}  // namespace tenon
