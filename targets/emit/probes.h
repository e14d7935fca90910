// Decides where a function's probes go, puts them there, and later reads what they counted.
//
// A tally is a number that the counters yield: how often a run executed, how often a condition
// held, or how many activations were found to have made no call. For the last, a function with an
// exit that can be reached both with and without a call sets a mark on entry, clears it after
// calls, and adds it up at that exit.
#pragma once

#include "tenon/targets/emit/derive_counts.h"

namespace tenon {

/// The first tallies are the runs', by their numbers.
using TallyId = Id<struct Tally>;
constexpr TallyId tallyOf(RunId run) { return TallyId(run.index); }

/// The symbols of the run-time support. Without the last three, no call sequence is followed.
struct ProbeSymbols {
  SymbolId block;
  SymbolId stackLimit;
  SymbolId deeper;  ///< Stubs: for a new depth of the stack, which includes a new thread;
  SymbolId enter;   ///< for an entry to a function;
  SymbolId leave;   ///< for a return or a tail call;
  SymbolId resume;  ///< and for where a longjmp or an exception may arrive.
};

/// Turns one function's counters into its tallies.
struct TallyReader {
  CountDeriver deriver;
  uint32_t counterCount = 0;  ///< Those of the deriver come first; each other one is a tally.

  std::vector<uint64_t> read(std::span<const uint64_t> counters) const;
};

class Probes {
 public:
  /// Plans the probes. `runs` are those of `code`.
  Probes(CodeList& code, const Runs& runs, const Target& target);

  const TallyReader& reader() const { return reader_; }
  /// How often the operation at `index`, in `run`, took effect. Of the conditional ones, this is
  /// known only for those that exit, or have a cause, or execute more when they are taken.
  TallyId tallyOfEffect(RunId run, uint32_t index) const;
  /// These add up to the activations that made no call.
  std::span<const TallyId> callFreeTallies() const { return callFreeTallies_; }

  /// Rewrites the code, after which its runs mean nothing. `first` is its first counter.
  void insert(CounterOffset first, const ProbeSymbols& symbols);

 private:
  /// Probes at one place come in this order.
  enum class Kind : uint8_t { CheckStack, Enter, Resume, Mark, Unmark, Count, AddMark, Leave };
  struct Probe {
    uint32_t before;  ///< The index of an operation.
    Kind kind;
    uint32_t counter = 0;
    bool sharesCondition = false;  ///< With that operation.
  };

  void findLiveFlags();
  void planRuns();
  void planConditions();
  void planCallFree();
  void planStackChecks();
  void planCallSequence();
  TallyId tallyOfCounter(uint32_t counter) const;
  void write(const Probe& probe, const Operation* next, const ProbeSymbols& symbols,
             ProbeCode& out) const;

  CodeList& code_;
  const Runs& runs_;
  const Target& target_;
  std::vector<Flag> areFlagsLive_;  ///< Before each operation, and at the end.
  std::vector<Probe> probes_;
  TallyReader reader_;
  std::vector<TallyId> conditionTallies_;  ///< By operation.
  std::vector<TallyId> callFreeTallies_;
  uint32_t markCounter_ = 0;
  CounterOffset first_{};
};

}  // namespace tenon
