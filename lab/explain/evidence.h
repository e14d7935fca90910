// What is noted of a function on its way through the passes, and the steps that make an
// Explanation of it. They run in this order, and each may read what the earlier ones wrote.
#pragma once

#include <map>

#include "tenon/lab/explain/explanation.h"
#include "tenon/pipeline/passes.h"
#include "tenon/regalloc/decisions.h"
#include "tenon/toolchain/input.h"

namespace tenon {

/// Why a local was not promoted to registers.
struct LocalReason {
  std::string reason;
  std::string detail;
};

/// Where a block lies in the machine code's listing.
struct BlockLines {
  uint32_t heading = 0;
  uint32_t firstInstruction = 0;
  uint32_t end = 0;
};

/// The source's names for things. Several are joined by commas.
struct SourceNames {
  std::map<Value, std::string> values;
  std::map<VirtualId, std::string> webs;
  std::map<LocalId, std::string> locals;
};

/// How many times a function's own code names each function that it calls.
using CallCounts = std::map<std::string, unsigned>;

struct Evidence {
  SourceNames names;
  std::vector<std::string> sourceLines;  ///< Of the function's file.
  /// In the source, if an optimiser has been over it, and in what the back end was given.
  CallCounts writtenCalls, givenCalls;
  IdVector<LocalId, LocalReason> locals;
  /// The entry's operands, before allocation could give the arguments other registers.
  std::vector<Operand> offered;
  IdVector<VirtualId, Value> sources;  ///< The IR instruction that each value comes from.
  Decisions decisions;
  std::optional<ValueFlow> flow;
  IdVector<BlockId, BlockLines> lines;
  /// Of the machine blocks: from a run if there was one, and else what the compiler went by.
  IdVector<BlockId, double> frequencies;

  VirtualId webOf(VirtualId value) const {
    return value.index < decisions.webOf.size() ? decisions.webOf[value] : value;
  }
  /// Such as "v3 (width)".
  std::string labelOf(VirtualId web) const;
  std::string labelsOf(std::span<const VirtualId> webs) const;
};

CallCounts countCalls(const Function& function);
/// Just after promoteLocals().
IdVector<LocalId, LocalReason> explainLocals(const Function& function);

SourceNames findSourceNames(const Unit& unit, const Evidence& evidence);
std::vector<std::string> readSourceLines(const Function& function, std::span<const Input> inputs);
/// Says which of the source's calls the code does not make. `optimizer` is whose that was.
void explainMissingCalls(const Unit& unit, const Evidence& evidence, std::string_view optimizer,
                         Explanation& out);
void writeListings(const Unit& unit, Evidence& evidence, Explanation& out);
/// Writes the stays and the stories, and says what each move in the machine code is for.
void explainValues(const Unit& unit, const Evidence& evidence, Explanation& out);
/// Says which assembly does the work of each move, store and load.
void linkAssembly(const Unit& unit, const Evidence& evidence, Explanation& out);
void explainFrame(const Unit& unit, const Evidence& evidence, Explanation& out);

// Wording that the steps share.

inline std::string nameOf(VirtualId value) { return 'v' + std::to_string(value.index); }
/// Such as "v1, v2, v3 and 4 more".
std::string listOf(std::span<const std::string> words, size_t most = 5);
/// For a name of the user's that stands in a sentence.
std::string asProse(std::string_view name);
/// Such as "0.5 times a run"; with a profile, "1,200 times".
std::string howOften(const Explanation& explanation, double frequency);
/// The same for a frequency that the compiler went by, which a run's counts do not replace.
std::string howOftenExpected(const Explanation& explanation, double frequency);
/// "a pointer", if the call is indirect.
std::string calleeOf(const Module& module, SymbolId symbol);
std::string locationOf(const Function& function, Value value);
/// See ListingLine::sourceLine.
uint32_t sourceLineOf(const Function& function, Value value);

}  // namespace tenon
