#include "tenon/targets/emit/branch_targets.h"

#include <utility>

namespace tenon {

void markBranchTargets(CodeList& code, const Target& target) {
  const Function& source = *code.function->source;
  if (target.callTargetRow == 0)
    throw source.error("marked branch targets are not supported on " +
                       std::string(target.platform.name));
  const auto returnsTwice = [&](const Operation& operation) {
    const Value call = operation.call ? code.function->calls[operation.call].instruction : Value();
    return call && (source[call].detail & call::kReturnsTwice) != 0;
  };
  const IdVector<LabelId, Flag> isIndirectTarget = code.indirectTargets();
  code.cause = Cause::Program;
  MachineOpcode due = 0;
  for (const Operation& operation : std::exchange(code.operations, {})) {
    // The unwind rules after a label hold from that label on.
    if (due != 0 && !operation.is(generic::kUnwind)) {
      code.operations.push_back({.opcode = std::exchange(due, 0), .source = operation.source});
    }
    if (code.operations.empty()) {
      due = target.callTargetRow;
    } else if (operation.is(generic::kLabel) ? isIndirectTarget[operation.symbolic.label()] != 0
                                             : returnsTwice(operation)) {
      due = target.jumpTargetRow;
    }
    code.operations.push_back(operation);
  }
  if (due != 0) code.operations.push_back({due});
}

}  // namespace tenon
