// Exact counts of what a program executed: how to get them, and what they hold.
//
// docs/counts.md defines each figure.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/toolchain/build.h"

namespace tenon {

struct Totals {
  uint64_t instructions = 0;
  uint64_t calls = 0;  ///< A tail call is a jump, and counts only below.
  uint64_t tailCalls = 0;
  uint64_t moves = 0;
  uint64_t calleeSaves = 0;
  uint64_t calleeRestores = 0;
  uint64_t callerSaves = 0;
  uint64_t callerRestores = 0;
  uint64_t spills = 0;
  uint64_t reloads = 0;
  uint64_t returnAddress = 0;
  uint64_t framePointer = 0;
  uint64_t stackArguments = 0;
  uint64_t bridges = 0;
  uint64_t nonlocalAccess = 0;
  uint64_t frameTraffic = 0;
  uint64_t frameInstructions = 0;
  uint64_t argumentSaves = 0;
  uint64_t floatSaves = 0;
  uint64_t localAccesses = 0;
  uint64_t vectorSpills = 0;
  uint64_t liftedArguments = 0;
  uint64_t closureAllocations = 0;
  uint64_t callsUnderConvention = 0;
  uint64_t tailCallsUnderConvention = 0;
  uint64_t outsideCalls = 0;  ///< Calls and tail calls that leave counted code.
  uint64_t leafActivations = 0;
  uint64_t callFreeActivations = 0;
  uint64_t activations = 0;
  uint64_t maxStackBytes = 0;  ///< For one function, the size of its frame.
  uint64_t codeBytes = 0;

  /// Adds `times` times each figure of `other`, but takes the greater of the two stack depths.
  void add(const Totals& other, uint64_t times = 1);
  bool operator==(const Totals&) const = default;
};

struct TotalsKey {
  std::string_view name;  ///< In JSON and CSV.
  uint64_t Totals::* member;
  bool isTraffic = false;  ///< Whether it is one of the causes that add up to frame_traffic.
};

inline constexpr auto kTotalsKeys = std::to_array<TotalsKey>({
    {"instructions", &Totals::instructions},
    {"calls", &Totals::calls},
    {"tail_calls", &Totals::tailCalls},
    {"moves", &Totals::moves},
    {"callee_saves", &Totals::calleeSaves, true},
    {"callee_restores", &Totals::calleeRestores, true},
    {"caller_saves", &Totals::callerSaves, true},
    {"caller_restores", &Totals::callerRestores, true},
    {"spills", &Totals::spills, true},
    {"reloads", &Totals::reloads, true},
    {"return_address", &Totals::returnAddress, true},
    {"frame_pointer", &Totals::framePointer, true},
    {"stack_arguments", &Totals::stackArguments, true},
    {"bridges", &Totals::bridges, true},
    {"nonlocal_access", &Totals::nonlocalAccess, true},
    {"frame_traffic", &Totals::frameTraffic},
    {"frame_instructions", &Totals::frameInstructions},
    {"argument_saves", &Totals::argumentSaves},
    {"float_saves", &Totals::floatSaves},
    {"local_accesses", &Totals::localAccesses},
    {"vector_spills", &Totals::vectorSpills},
    {"lifted_arguments", &Totals::liftedArguments},
    {"closure_allocations", &Totals::closureAllocations},
    {"calls_under_convention", &Totals::callsUnderConvention},
    {"tail_calls_under_convention", &Totals::tailCallsUnderConvention},
    {"outside_calls", &Totals::outsideCalls},
    {"leaf_activations", &Totals::leafActivations},
    {"call_free_activations", &Totals::callFreeActivations},
    {"activations", &Totals::activations},
    {"max_stack_bytes", &Totals::maxStackBytes},
    {"code_bytes", &Totals::codeBytes},
});

struct CallSiteCounts {
  uint32_t offset = 0;   ///< In bytes, from the start of the function.
  std::string callee;    ///< Empty for an indirect call.
  std::string location;  ///< "file:line:column", under -g; else empty.
  bool isTail = false;
  bool isUnderConvention = false;
  uint64_t calls = 0;
  /// The part of its function's that lies nearer to this call than to any other.
  uint64_t callerSaves = 0;
  uint64_t callerRestores = 0;
  uint64_t stackArguments = 0;

  uint64_t traffic() const { return callerSaves + callerRestores + stackArguments; }
  bool operator==(const CallSiteCounts&) const = default;
};

/// The part of a function's counts that its line table gives to one line.
struct LineCounts {
  std::string location;  ///< "file:line"; empty if the function has no lines.
  Totals totals;
  bool operator==(const LineCounts&) const = default;
};

struct FunctionCounts {
  std::string name;  ///< Its symbol: any bytes at all.
  bool isBridge = false;
  Totals totals;
  std::vector<CallSiteCounts> callSites;  ///< Those that were reached, by offset.
  std::vector<LineCounts> lines;          ///< Under -g, those that ran.
  bool operator==(const FunctionCounts&) const = default;
};

/// What a machine with register windows would have done. This is a model, not a measurement.
struct WindowCounts {
  static constexpr unsigned kFewestWindows = 2;
  static constexpr unsigned kValuesInWindow = 16;

  unsigned windows = 0;  ///< 0 if none were modelled.
  uint64_t overflows = 0;
  uint64_t underflows = 0;

  uint64_t traffic() const { return (overflows + underflows) * kValuesInWindow; }
  bool operator==(const WindowCounts&) const = default;
};

struct Counts {
  Totals totals;
  /// The same, less all that bridges executed. The stack depth is the whole program's.
  Totals withoutBridges;
  WindowCounts windows;
  std::vector<FunctionCounts> functions;  ///< Those that ran, by name.

  /// Of the calls and tail calls outside bridges, from 0 to 1.
  double shareUnderConvention() const;
  /// What windows make needless: return addresses, frame pointers, and saves of general registers.
  uint64_t savesAvoidedByWindows() const;
  /// The frame traffic of the machine with windows.
  uint64_t netTraffic() const {
    return totals.frameTraffic - savesAvoidedByWindows() + windows.traffic();
  }
  bool operator==(const Counts&) const = default;
};

// A Counts is an object with "totals", "without_bridges", "functions" and, if any were modelled,
// "window_model". A name need not be UTF-8, so dump with error_handler_t::replace.
// NOLINTBEGIN(readability-identifier-naming): the library looks for these names.
void to_json(nlohmann::ordered_json& json, const Totals& totals);
void from_json(const nlohmann::ordered_json& json, Totals& totals);
void to_json(nlohmann::ordered_json& json, const Counts& counts);
void from_json(const nlohmann::ordered_json& json, Counts& counts);
// NOLINTEND(readability-identifier-naming)

struct CountedRun {
  ProcessResult process;
  Counts counts;  ///< Up to the program's end, however that came.
  /// Under -g: by function, how often control passed each of its labels.
  std::map<std::string, std::vector<uint64_t>> labels;
};

/// A program with counters in it.
class CountedProgram {
 public:
  /// Compiles, as compileProgram() does. `windows` is how many register windows to
  /// model, or 0. Several threads may each build one at once.
  CountedProgram(std::span<const Input> inputs, BuildOptions options, unsigned windows = 0);
  ~CountedProgram();
  CountedProgram(const CountedProgram&) = delete;
  CountedProgram& operator=(const CountedProgram&) = delete;

  /// Links it, and runs it natively or under QEMU. Several threads may call it at once.
  CountedRun run(std::span<const std::string> arguments, const ProcessOptions& process) const;

  const Target& target() const;
  std::span<const PassTime> passTimes() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tenon
