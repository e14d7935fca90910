#include "tenon/ir/lower/thread_locals.h"

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/builder.h"

namespace tenon {

void emulateThreadLocals(Function& function) {
  static constexpr OpcodeSet kThreadAddress{Opcode::ThreadAddress};
  const Type pointer = function.pointerType();
  Builder b(function);
  for (const Value use : instructionsWith(function, kThreadAddress)) {
    const Instruction variable = function[function[use].operands[0]];
    b.insertBefore(use);
    b.setLocation(function.locationOf(use));
    const Value start =
        b.callRuntime(kFindThreadLocal, pointer, {function.address(variable.symbol())});
    function.replace(use, b.binary(Opcode::Add, start, b.constant(pointer, variable.immediate)));
  }
  function.resolveAliases();
}

}  // namespace tenon
