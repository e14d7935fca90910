// Checks that a function is well formed: its types, its blocks, its phis and its dominance.
//
// Blocks that the entry does not reach are skipped, and so are the phi inputs that come from them.
#pragma once

#include <optional>
#include <string>

#include "tenon/ir/analysis/dominators.h"
#include "tenon/ir/function.h"

namespace tenon {

/// The first fault, and the instruction that has it; nothing if the function is well formed.
std::optional<std::string> describeFault(const Function& function);
/// Throws that as an Error.
void verify(const Function& function);
/// The same, but blames Tenon's own `pass`.
void verifyAfter(std::string_view pass, const Function& function);

struct Fault {
  Value instruction;  ///< None when no one instruction is to blame.
  std::string cause;
};

/// For a reader, which can say where the instruction came from. Also checks the types and edges of
/// unreachable blocks, since no pass has had a chance to leave those half removed.
std::optional<Fault> findFault(const Function& function, const FlowGraph& graph,
                               const Dominators& dominators);

}  // namespace tenon
