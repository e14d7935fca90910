// All that `tenon explain` has to say about one function under one configuration, in plain words
// and numbers. A frequency counts for each run of the function.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tenon/ir/machine/function.h"
#include "tenon/ir/machine/value_flow.h"

namespace tenon {

/// An argument, a result or the return address, and where it travels.
struct Travel {
  std::string what;
  std::string where;
};

struct FrameRow {
  enum class Kind : uint8_t { Argument, ReturnAddress, Saved, Variable, Spilled, Other, Padding };
  Kind kind;
  int64_t offset;  ///< From the CFA.
  uint64_t bytes;  ///< 0 if that varies.
  std::string name;
  std::string reason;  ///< Such as "address taken".
  std::string detail;
  std::vector<VirtualId> values;
};

struct ListingLine {
  std::string text;
  bool isHeading = false;
  double frequency = 0;
  Value source;  ///< The IR instruction that it comes from.
  Cause cause = Cause::Program;
  VirtualId value;  ///< What a move, a store or a load carries.
  std::string remark;
  uint32_t sourceLine = 0;  ///< In the function's own file; for inlined code, that of the call.
  /// Machine code and assembly that have the same step are one instruction. 0 for none.
  uint32_t step = 0;
};
using Listing = std::vector<ListingLine>;

/// A stretch of the machine code's listing for which a value is needed in one place. It is measured
/// in half lines, so that it can start and end in the middle of an instruction.
struct Stay {
  Whereabouts place;
  uint32_t start;
  uint32_t end;
  VirtualId value;
};

/// What became of one web.
struct ValueStory {
  VirtualId value;
  std::vector<VirtualId> members;  ///< All the SSA values in it.
  std::string variables;           ///< Those of the source that it is the value of.
  std::string definition;
  std::string location;
  std::string sourceText;      ///< The line at that location.
  std::string places;          ///< In the order in which it reaches them.
  bool outlivesCalls = false;  ///< While it is out of its register.
  std::string fate;            ///< Such as "spilled"; empty if it keeps a register.
  std::vector<std::string> reasons;
  double traffic = 0;  ///< The frequency of its stores and loads.
};

struct Explanation {
  std::string configuration;
  std::string function;
  std::string target;
  std::string convention;  ///< Its own, which may not be the one that the options name.
  std::string stackPointer;
  std::optional<uint64_t> entryCount;
  bool isMeasured = false;  ///< Whether frequencies are from a run of this very code.
  std::vector<std::string> remarks;

  std::vector<Travel> travels;
  uint64_t frameBytes = 0;
  unsigned prologueSaves = 0;   ///< Of registers that it keeps for its caller.
  std::vector<FrameRow> frame;  ///< From high addresses to low.

  Listing source;  ///< Empty if it is not at hand.
  Listing ir;
  Listing machine;
  Listing assembly;
  std::vector<uint32_t> calls;  ///< Their lines in `machine`.

  IdVector<Whereabouts, std::string> placeNames;
  std::vector<Stay> stays;         ///< By place, then by start.
  std::vector<ValueStory> values;  ///< The costliest first.
};

/// Breaks up a name of the user's, such as `v3`, that the page would take for one of ours.
inline constexpr std::string_view kNotALink = "\u2060";

/// For a terminal: the frame, then each value that does not keep one register.
std::string formatDiagram(const Explanation& explanation);
/// One page that needs no other file, with the explanations side by side.
std::string formatPage(std::span<const Explanation> explanations);

}  // namespace tenon
