#include "tenon/lab/counts/ledger.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "tenon/frames/frame.h"
#include "tenon/frames/placement.h"
#include "tenon/targets/emit/line_tracker.h"

namespace tenon {
namespace {

using Flow = Behaviour::Flow;
using Figure = uint64_t Totals::*;

/// The kind of frame traffic that a value moved for this cause is; null if it is none.
Figure trafficOf(Cause cause) {
  switch (cause) {
    case Cause::CalleeSave: return &Totals::calleeSaves;
    case Cause::CalleeRestore: return &Totals::calleeRestores;
    case Cause::ArgumentSave:
    case Cause::CallerSave: return &Totals::callerSaves;
    case Cause::CallerRestore: return &Totals::callerRestores;
    case Cause::ArgumentSpill:
    case Cause::Spill: return &Totals::spills;
    case Cause::Reload: return &Totals::reloads;
    case Cause::ReturnAddress: return &Totals::returnAddress;
    case Cause::FramePointer: return &Totals::framePointer;
    case Cause::StackArgument: return &Totals::stackArguments;
    case Cause::Bridge: return &Totals::bridges;
    case Cause::NonLocal: return &Totals::nonlocalAccess;
    case Cause::Program:
    case Cause::Local:
    case Cause::Move:
    case Cause::VectorSpill:
    case Cause::Rematerialize:
    case Cause::StackAdjust: break;
  }
  return nullptr;
}

/// Whether one instruction with this cause may move values that have the others.
bool isOfSaveArea(Cause cause) {
  return cause == Cause::CalleeSave || cause == Cause::CalleeRestore ||
         cause == Cause::ReturnAddress || cause == Cause::FramePointer;
}

void addUpTraffic(Totals& totals) {
  for (const TotalsKey& key : kTotalsKeys) {
    if (key.isTraffic) totals.frameTraffic += totals.*key.member;
  }
}

}  // namespace

class Ledger::Writer {
 public:
  Writer(const CodeList& code, const Frame& frame, const Runs& runs, const Probes& probes,
         Ledger& out)
      : code_(code),
        function_(*code.function->source),
        frame_(frame),
        runs_(runs),
        probes_(probes),
        out_(out),
        siteOf_(runs.size()),
        tracker_(function_) {}

  void run() {
    FunctionCounts& blank = out_.blank_;
    blank.name = function_.module->symbols[function_.symbol].name;
    blank.isBridge = function_.isBridge;
    blank.totals.codeBytes = runs_.codeBytes();
    blank.totals.maxStackBytes = frame_.size();
    if (function_.module->keepsLocations) findLinesAndLabels();
    chargeActivations();
    findCallSites();
    for (const RunId id : runs_.ids()) chargeRun(id);
  }

 private:
  void charge(TallyId tally, Figure figure, uint32_t amount = 1) {
    if (amount != 0) out_.charges_.push_back({tally, amount, line_, figure});
  }
  void chargeSite(RunId call, TallyId tally, uint64_t CallSiteCounts::* figure, uint32_t amount) {
    if (call) out_.siteCharges_.push_back({tally, amount, siteOf_[call], figure});
  }

  void findLinesAndLabels() {
    std::map<std::pair<FileId, uint32_t>, uint32_t> places;
    const auto placeOfLine = [&] {
      const Location at = tracker_.current();
      const auto [place, isNew] = places.try_emplace({at.file, at.line}, places.size());
      if (isNew) {
        out_.blank_.lines.push_back(
            {at.file ? fmt::format("{}:{}", function_.module->files[at.file], at.line) : ""});
      }
      return place->second;
    };
    tracker_.start();
    placeOfLine();
    for (const Operation& operation : code_.operations) {
      tracker_.advance(operation);
      // Saves for the caller are the function's, whichever statement they were moved next to.
      lineOf_.push_back(isOfSaveArea(operation.cause) ? 0 : placeOfLine());
    }
    out_.labels_.resize(code_.labelCount);
    // A label that is jumped to lies just before its run.
    for (uint32_t index = 0; const RunId id : runs_.ids()) {
      for (; index < runs_[id].end; ++index) {
        const Operation& operation = code_.operations[index];
        if (operation.is(generic::kLabel)) out_.labels_[operation.symbolic.index()] = tallyOf(id);
      }
    }
  }

  void moveToLineOf(uint32_t operation) { line_ = lineOf_.empty() ? 0 : lineOf_[operation]; }

  void chargeRun(RunId id) {
    const Run& run = runs_[id];
    uint32_t uncharged = 0;
    uint32_t rest = run.instructions;
    for (uint32_t index = run.first; index < run.end; ++index) {
      if (!lineOf_.empty() && lineOf_[index] != line_) {
        charge(tallyOf(id), &Totals::instructions, uncharged);
        rest -= std::exchange(uncharged, 0);
        moveToLineOf(index);
      }
      uncharged += runs_.behaviourOf(index).instructions;
      chargeOperation(id, index);
    }
    charge(tallyOf(id), &Totals::instructions, rest);  // With the padding.
  }

  void chargeActivations() {
    charge(tallyOf(kEntryRun), &Totals::activations);
    charge(tallyOf(kEntryRun), &Totals::liftedArguments, function_.liftedParameters);
    if (runs_.afterCalls().empty()) charge(tallyOf(kEntryRun), &Totals::leafActivations);
    for (const TallyId tally : probes_.callFreeTallies()) {
      charge(tally, &Totals::callFreeActivations);
    }
  }

  void findCallSites() {
    std::vector<RunId> calls;
    for (const RunId id : runs_.ids()) {
      if (runs_[id].flow != Flow::Call && runs_[id].flow != Flow::TailCall) continue;
      calls.push_back(id);
      addCallSite(id);
    }
    nextCall_ = runs_.nearest(calls, Runs::Direction::Backward);
    previousCall_ = runs_.nearest(runs_.afterCalls(), Runs::Direction::Forward);
    for (RunId& call : previousCall_) call.index -= call ? 1 : 0;
  }

  void addCallSite(RunId id) {
    const uint32_t index = runs_[id].last();
    const Operation& call = code_.operations[index];
    moveToLineOf(index);
    CallSiteCounts site{
        .offset = runs_.offsetOf(index),
        .location = locationOf(call),
        .isTail = runs_[id].flow == Flow::TailCall,
        .isUnderConvention = call.call && code_.function->calls[call.call].isUnderConvention};
    if (call.symbolic.is(Symbolic::Kind::Symbol) && !call.hasMemory()) {
      site.callee = function_.module->symbols[call.symbolic.symbol()].name;
    }
    const TallyId tally = probes_.tallyOfEffect(id, index);
    charge(tally, site.isTail ? &Totals::tailCalls : &Totals::calls);
    if (site.isUnderConvention) {
      charge(tally,
             site.isTail ? &Totals::tailCallsUnderConvention : &Totals::callsUnderConvention);
    }
    if (!site.callee.empty() && !function_.module->symbols[call.symbolic.symbol()].isDefined)
      charge(tally, &Totals::outsideCalls);
    if (site.callee.starts_with(kClosureAllocator) && !function_.isBridge) {
      charge(tally, &Totals::closureAllocations);
    }
    siteOf_[id] = static_cast<uint32_t>(out_.blank_.callSites.size());
    out_.blank_.callSites.push_back(std::move(site));
    chargeSite(id, tally, &CallSiteCounts::calls, 1);
  }

  std::string locationOf(const Operation& operation) const {
    if (!function_.module->keepsLocations || !operation.source) return {};
    const Location at = function_.locationOf(operation.source);
    if (!at.file || at.line == 0) return {};
    return fmt::format("{}:{}:{}", function_.module->files[at.file], at.line, at.column);
  }

  void chargeOperation(RunId run, uint32_t index) {
    const Behaviour& behaviour = runs_.behaviourOf(index);
    if (behaviour.instructions == 0) return;
    const TallyId tally = probes_.tallyOfEffect(run, index);
    const Cause cause = code_.operations[index].cause;
    charge(tally, &Totals::instructions, behaviour.instructionsIfTaken);
    if (cause == Cause::Move) charge(tally, &Totals::moves);
    if (cause == Cause::VectorSpill) charge(tally, &Totals::vectorSpills);

    const bool movesReturnAddress =
        !code_.function->registerFile->linkRegister &&
        (behaviour.flow == Flow::Call || behaviour.flow == Flow::Return);
    if (movesReturnAddress) {
      chargeValues(run, tally, out_.isBridge() ? Cause::Bridge : Cause::ReturnAddress, 1);
    }
    if (endsInMemcpy(run) && index == runs_[run].last())
      chargeCopiedStruct(run, tally, function_.resolve(code_.operations[index].source));
    if (cause == Cause::StackArgument || cause == Cause::Bridge) {
      chargeArgument(run, tally, code_.operations[index], behaviour);
    } else if (isOfSaveArea(cause) && !behaviour.registers.empty()) {
      for (const Register saved : behaviour.registers) {
        chargeValues(run, tally, causeOfSaving(*code_.function, saved, behaviour.loads), 1,
                     saved.isFloat());
      }
    } else if (behaviour.values != 0) {
      const auto isFloat = [](Register reg) { return reg && reg.isFloat(); };
      chargeValues(run, tally, cause, behaviour.values,
                   std::ranges::any_of(code_.operations[index].registers, isFloat));
    }
    if (movesReturnAddress || (behaviour.values != 0 && trafficOf(cause) != nullptr)) {
      charge(tally, &Totals::frameInstructions);
    }
  }

  /// A scalar argument is moved by its call or its function's entry, and is one value. A struct is
  /// reached by loads and stores, and counts by the word, so that the copy's width does not matter.
  void chargeArgument(RunId run, TallyId tally, const Operation& operation,
                      const Behaviour& behaviour) {
    const Value source = function_.resolve(operation.source);
    const bool isLoad = source && function_[source].is(Opcode::Load);
    const bool isStore = source && function_[source].is(Opcode::Store);
    uint32_t values = behaviour.values;
    if (isLoad || isStore)
      values *= wordsIn(function_.typeOf(isLoad ? source : function_[source].operands[1]).bytes());
    chargeValues(run, tally, operation.cause, values);
    const bool isOutgoing =
        isStore ? isOutgoingBlock(function_[source].operands[0]) : !behaviour.loads;
    if (isOutgoing && operation.cause == Cause::StackArgument)
      chargeSite(nextCall_[run], tally, &CallSiteCounts::stackArguments, values);
  }

  /// Nor does it matter that a large struct is copied by memcpy, whose own code is not counted.
  void chargeCopiedStruct(RunId run, TallyId tally, Value call) {
    if (!call || !function_[call].is(Opcode::Call)) return;
    const auto operands = function_.operands(call).subspan(1);
    if (operands.size() != 3 || !function_[operands[2]].is(Opcode::Constant)) return;
    const uint32_t words = wordsIn(function_[operands[2]].bits());
    const Cause cause = out_.isBridge() ? Cause::Bridge : Cause::StackArgument;
    if (isIncomingBlock(operands[0])) chargeValues(run, tally, cause, words);
    if (isIncomingBlock(operands[1])) chargeValues(run, tally, cause, words);
    if (!isOutgoingBlock(operands[0])) return;
    chargeValues(run, tally, cause, words);
    if (!out_.isBridge())
      chargeSite(callFilledBy(run), tally, &CallSiteCounts::stackArguments, words);
  }

  bool endsInMemcpy(RunId run) const {
    return runs_[run].flow == Flow::Call && out_.blank_.callSites[siteOf_[run]].callee == "memcpy";
  }

  /// The call whose arguments the memcpy that ends `run` fills. Others may fill more in between.
  RunId callFilledBy(RunId run) const {
    while (run && endsInMemcpy(run)) run = nextCall_[RunId(run.index + 1)];
    return run;
  }

  bool isOutgoingBlock(Value address) const {
    return function_[address].is(Opcode::OutgoingAddress);
  }

  bool isIncomingBlock(Value address) const {
    if (function_[address].is(Opcode::Add)) address = function_[address].operands[0];
    if (!function_[address].is(Opcode::Parameter)) return false;
    Placement placement;
    place(function_.signature(), frame_.convention(), *function_.module, placement);
    return placement.arguments[function_[address].immediate].place == Piece::Place::StackBlock;
  }

  uint32_t wordsIn(uint64_t bytes) const {
    const uint64_t wordBytes = function_.pointerType().bytes();
    return static_cast<uint32_t>(alignUp(bytes, wordBytes) / wordBytes);
  }

  void chargeValues(RunId run, TallyId tally, Cause cause, uint32_t values, bool isFloat = false) {
    const Figure traffic = trafficOf(cause);
    if (traffic != nullptr) charge(tally, traffic, values);
    const bool isSave = traffic == &Totals::calleeSaves || traffic == &Totals::calleeRestores ||
                        traffic == &Totals::callerSaves || traffic == &Totals::callerRestores;
    if (isSave && isFloat) charge(tally, &Totals::floatSaves, values);
    if (cause == Cause::Local) charge(tally, &Totals::localAccesses, values);
    if (cause == Cause::ArgumentSave || cause == Cause::ArgumentSpill) {
      charge(tally, &Totals::argumentSaves, values);
    }
    if (traffic == &Totals::callerSaves) {
      chargeSite(nextCall_[run], tally, &CallSiteCounts::callerSaves, values);
    } else if (traffic == &Totals::callerRestores) {
      chargeSite(previousCall_[run], tally, &CallSiteCounts::callerRestores, values);
    }
  }

  const CodeList& code_;
  const Function& function_;
  const Frame& frame_;
  const Runs& runs_;
  const Probes& probes_;
  Ledger& out_;
  IdVector<RunId, uint32_t> siteOf_;
  /// For each run, the run that ends in that call.
  IdVector<RunId, RunId> nextCall_;
  IdVector<RunId, RunId> previousCall_;
  LineTracker tracker_;
  std::vector<uint32_t> lineOf_;  ///< By operation; empty without -g.
  uint32_t line_ = 0;             ///< What charges go to. The first is the function's own.
};

Ledger::Ledger(const CodeList& code, const Frame& frame, const Runs& runs, const Probes& probes)
    : reader_(probes.reader()) {
  Writer(code, frame, runs, probes, *this).run();
}

FunctionCounts Ledger::settle(std::span<const uint64_t> counters) const {
  const std::vector<uint64_t> tallies = reader_.read(counters);
  FunctionCounts counts = blank_;
  Totals& totals = counts.totals;
  for (const auto& [tally, amount, line, figure] : charges_) {
    totals.*figure += tallies[tally.index] * amount;
    if (!counts.lines.empty()) counts.lines[line].totals.*figure += tallies[tally.index] * amount;
  }
  addUpTraffic(totals);
  for (LineCounts& line : counts.lines) addUpTraffic(line.totals);
  std::erase_if(counts.lines, [](const LineCounts& line) { return line.totals == Totals(); });
  for (const auto& [tally, amount, site, figure] : siteCharges_) {
    counts.callSites[site].*figure += tallies[tally.index] * amount;
  }
  std::erase_if(counts.callSites,
                [](const CallSiteCounts& site) { return site.calls == 0 && site.traffic() == 0; });
  return counts;
}

std::vector<uint64_t> Ledger::settleLabels(std::span<const uint64_t> counters) const {
  if (labels_.empty()) return {};
  const std::vector<uint64_t> tallies = reader_.read(counters);
  std::vector<uint64_t> counts;
  counts.reserve(labels_.size());
  for (const TallyId tally : labels_) counts.push_back(tally ? tallies[tally.index] : 0);
  return counts;
}

}  // namespace tenon
