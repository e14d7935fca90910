#include "tenon/frames/stack_maps.h"

#include <algorithm>
#include <utility>

#include "tenon/frames/live_references.h"
#include "tenon/ir/machine/unwind_state.h"

namespace tenon {
namespace {

constexpr uint32_t kStackMapVersion = 1;
/// In place of a register's number: the frame is found from the stack pointer.
constexpr uint32_t kFromStackPointer = 255;
constexpr size_t kMostRuns = UINT16_MAX;

/// References in consecutive words of the frame.
struct ReferenceRun {
  int32_t offset;
  int32_t count;
};

bool hasCallFlag(const MachineFunction& function, const Operation& call, uint8_t flags) {
  return ((*function.source)[function.calls[call.call].instruction].detail & flags) != 0;
}

class StackMapper {
 public:
  StackMapper(CodeList& code, const Frame& frame)
      : code_(code),
        function_(*code.function),
        source_(*function_.source),
        file_(*function_.registerFile),
        frame_(frame),
        wordBytes_(static_cast<int32_t>(file_.wordBytes)) {
    for (const LocalId id : source_.locals.ids()) {
      const Local& local = source_.locals[id];
      if (local.references == 0) continue;
      const int64_t end = frame.offsetOf(slotOf(id)) + static_cast<int64_t>(local.bytes);
      inLocals_.push_back(
          {static_cast<int32_t>(end) - local.references * wordBytes_, local.references});
    }
  }

  void run(std::span<const LiveReferences> safepoints) {
    const Vector<Operation> operations = std::exchange(code_.operations, {});
    const auto isOne = [&](const Operation& each) { return isSafepoint(function_, each); };
    if (std::ranges::count_if(operations, isOne) != std::ssize(safepoints)) {
      throw source_.internalError("calls were added or dropped after layout");
    }
    UnwindState unwind;
    for (const Operation& operation : operations) {
      code_.operations.push_back(operation);
      unwind.follow({&operation, 1});
      if (!isOne(operation)) continue;
      const LiveReferences& live = safepoints[code_.stackMaps.size()];
      check(operation, live, unwind);
      code_.stackMaps.push_back({code_.newLabel(), describe(live, unwind)});
      code_.bind(code_.stackMaps.back().returnAddress);
    }
  }

 private:
  void check(const Operation& call, const LiveReferences& live, const UnwindState& unwind) const {
    if (hasCallFlag(function_, call, call::kReturnsTwice) && live != LiveReferences()) {
      throw source_.error("only a local can keep a reference across a call that returns twice");
    }
    if (!(live.registers - RegisterSet::all(RegisterClass::General)).empty()) {
      throw source_.internalError("a reference is in a vector register at a call");
    }
    const RegisterSet lost = (function_.clobbersOf(call) & frame_.mustRestore()) - unwind.saved;
    if (!lost.general().empty()) {
      throw source_.internalError("at a call, a caller's register is not in the frame");
    }
  }

  std::vector<ReferenceRun> runsOf(const LiveReferences& live) const {
    std::vector<ReferenceRun> all = inLocals_;
    for (const int32_t offset : live.slots) all.push_back({offset, 1});
    std::ranges::sort(all, {}, &ReferenceRun::offset);
    std::vector<ReferenceRun> joined;
    for (const ReferenceRun run : all) {
      if (!joined.empty() &&
          joined.back().offset + joined.back().count * wordBytes_ == run.offset) {
        joined.back().count += run.count;
      } else {
        joined.push_back(run);
      }
    }
    if (joined.size() > kMostRuns) throw source_.error("too many references are live at one call");
    return joined;
  }

  std::vector<int32_t> describe(const LiveReferences& live, const UnwindState& unwind) const {
    const std::vector<ReferenceRun> runs = runsOf(live);
    const RegisterSet saved = unwind.saved.general() - RegisterSet::of({file_.linkRegister});
    // The stack pointer is known in every frame, so it serves wherever it can.
    const uint32_t base = function_.movesStackPointer ? unwind.cfa.reg.number() : kFromStackPointer;
    const bool isByRule = function_.movesStackPointer || unwind.cfa.reg == file_.stackPointer;
    std::vector<int32_t> words{
        static_cast<int32_t>(kStackMapVersion | base << 8 | runs.size() << 16),
        isByRule ? unwind.cfa.offset : static_cast<int32_t>(frame_.size()),
        file_.linkRegister ? unwind.offsets[file_.linkRegister.index] : -wordBytes_,
        static_cast<int32_t>(live.registers.mask), static_cast<int32_t>(saved.mask)};
    for (const Register reg : saved) words.push_back(unwind.offsets[reg.index]);
    for (const ReferenceRun run : runs) words.insert(words.end(), {run.offset, run.count});
    return words;
  }

  CodeList& code_;
  const MachineFunction& function_;
  const Function& source_;
  const RegisterFile& file_;
  const Frame& frame_;
  const int32_t wordBytes_;
  std::vector<ReferenceRun> inLocals_;
};

}  // namespace

void clobberAtCollectingCalls(MachineFunction& function) {
  const RegisterFile& file = *function.registerFile;
  RegisterSet general = file.allocatable.general();
  if (function.usesFramePointer) general.remove(file.framePointer);
  for (const Operation& call : function.instructions) {
    // A longjmp would bring back registers as they were before any collection since.
    constexpr uint8_t kFlags = call::kCollects | call::kReturnsTwice;
    if (!isSafepoint(function, call) || !hasCallFlag(function, call, kFlags)) continue;
    if (function.movesStackPointer && hasCallFlag(function, call, call::kCollects)) {
      throw function.source->error(
          "a function that moves its stack pointer cannot call 'collects'");
    }
    function.calls[call.call].clobbers |= general;
  }
}

void addStackMaps(CodeList& code, const Frame& frame, std::span<const BlockId> order) {
  if (!code.function->makesCalls) return;
  StackMapper(code, frame).run(findLiveReferences(*code.function, frame, order));
}

}  // namespace tenon
