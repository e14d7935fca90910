#include "tenon/pipeline/ipra/indirect_targets.h"

#include <algorithm>

namespace tenon {
namespace {

constexpr size_t kMostValuesFollowed = 32;

/// The symbol that `address` is, perhaps plus a scaled index; or none.
SymbolId arrayAt(const Function& function, Value address) {
  const Instruction& sum = function[function.resolve(address)];
  if (sum.is(Opcode::Address)) return sum.symbol();
  if (!sum.is(Opcode::Add)) return {};
  for (const size_t side : {0, 1}) {
    const Instruction& base = function[function.resolve(sum.operands[side])];
    const Instruction& index = function[function.resolve(sum.operands[1 - side])];
    if (base.is(Opcode::Address) && (index.is(Opcode::Shl) || index.is(Opcode::Mul))) {
      return base.symbol();
    }
  }
  return {};
}

}  // namespace

std::vector<SymbolId> targetsOf(const Function& caller, Value call, const CallGraph& graph) {
  std::vector<SymbolId> targets;
  std::vector<Value> seen{caller.resolve(caller.operands(call)[0])};
  for (size_t next = 0; next < seen.size(); ++next) {
    const Instruction& source = caller[seen[next]];
    const auto operands = caller.operands(seen[next]);
    if (source.is(Opcode::Address) && source.immediate == 0) {
      targets.push_back(source.symbol());
    } else if (source.is(Opcode::Load)) {
      const auto table = graph.tableAt(arrayAt(caller, operands[0]));
      if (table.empty()) return {};
      for (const DataAddress& entry : table) targets.push_back(entry.symbol);
    } else if (source.is(Opcode::Phi) || source.is(Opcode::Select)) {
      for (const Value input : operands.subspan(source.is(Opcode::Select) ? 1 : 0)) {
        const Value value = caller.resolve(input);
        if (std::ranges::count(seen, value) == 0) seen.push_back(value);
        if (seen.size() > kMostValuesFollowed) return {};
      }
    } else {
      return {};
    }
  }
  return targets;
}

}  // namespace tenon
