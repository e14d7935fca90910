#include "tenon/pipeline/ipra/check_clobbers.h"

#include <fmt/core.h>

#include <algorithm>

namespace tenon {
namespace {

class ClobberChecker {
 public:
  ClobberChecker(const MachineFunction& function, const Frame& frame, const Convention& published,
                 const ConventionSource& conventions)
      : function_(function),
        source_(*function.source),
        frame_(frame),
        published_(published),
        conventions_(conventions),
        promised_(published.preserved - function.resultRegisters) {
    if (source_.forbidsFloatRegisters) promised_ = promised_.general();
  }

  void run() {
    for (const BlockId block : function_.blocks.ids()) {
      for (const MachineInstruction& instruction : function_.code(block)) {
        if (instruction.opcode == generic::kEntry) checkEntry(instruction);
        if (instruction.call && function_.calls[instruction.call].instruction)
          checkCall(instruction);
        const RegisterSet lost = function_.registersWritten(instruction) - frame_.mustRestore();
        require(function_.blocks[block].neverReturns || (lost & promised_).empty(),
                "a register is written that callers are told is preserved");
      }
    }
  }

 private:
  void require(bool holds, const char* fault) const {
    if (!holds) throw source_.internalError(fmt::format("clobber check failed: {}", fault));
  }

  std::vector<Register> argumentRegisters(const Signature& signature,
                                          const Convention& convention) const {
    Placement placement;
    place(signature, convention, *source_.module, placement);
    std::vector<Register> registers;
    for (const Piece& piece : placement.arguments) registers.push_back(piece.reg);
    return registers;
  }

  void checkEntry(const MachineInstruction& entry) const {
    const auto offered = argumentRegisters(source_.signature(), conventions_.ofFunction(source_));
    const auto told = argumentRegisters(source_.signature(), published_);
    auto arrival = function_.arrivals.begin();
    for (const Operand& operand : function_.operands(entry)) {
      if (function_.arrivals.empty() || !function_.negotiation.carriers.contains(operand.reg))
        continue;
      require(arrival != function_.arrivals.end(), "an argument arrives from nowhere");
      const size_t piece = std::ranges::find(offered, arrival++->offered) - offered.begin();
      require(piece < told.size() && told[piece] == operand.reg &&
                  std::ranges::count(told, operand.reg) == 1,
              "an argument is read from another register than callers put it in");
    }
  }

  void checkCall(const MachineInstruction& call) const {
    const CallFacts& facts = function_.calls[call.call];
    const auto [callee, isExact, isNegotiated] = conventions_.ofCall(source_, facts.instruction);
    const RegisterFile& file = *function_.registerFile;
    const RegisterSet lost = file.allocatable - (callee.preserved - file.veneerScratch());
    const auto wanted = argumentRegisters(source_.signatureOf(facts.instruction), callee);
    for (const Operand& operand : function_.operands(call)) {
      if (operand.role != Role::FixedUse || !isNegotiated) continue;
      require(std::ranges::count(wanted, operand.reg) != 0,
              "an argument is passed where the callee does not look for it");
    }
    if (call.has(machine_trait::kExit)) {
      require((lost & promised_).empty(), "a tail call loses a register that is promised");
    } else {
      require(!function_.usesFramePointer || !facts.clobbers.contains(file.framePointer),
              "a callee does not preserve the frame pointer");
      const RegisterSet keptByGlue = RegisterSet::of({facts.glue ? file.framePointer : Register()});
      require((lost - facts.clobbers - keptByGlue).empty(),
              "a call is trusted with more than it preserves");
    }
  }

  const MachineFunction& function_;
  const Function& source_;
  const Frame& frame_;
  const Convention& published_;
  const ConventionSource& conventions_;
  RegisterSet promised_;
};

}  // namespace

void checkClobbers(const MachineFunction& function, const Frame& frame, const Convention& published,
                   const ConventionSource& conventions) {
  ClobberChecker(function, frame, published, conventions).run();
}

}  // namespace tenon
