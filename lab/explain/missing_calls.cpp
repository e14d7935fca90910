// Says which calls of the source are not in the code, so that nobody looks for them there.
#include <fmt/core.h>

#include <set>

#include "tenon/ir/analysis/calls.h"
#include "tenon/lab/explain/evidence.h"
#include "tenon/lab/readable.h"

namespace tenon {
namespace {

/// By the names that calleeOf() gives, where they are known.
std::set<std::string> inlinedCallees(const Function& function) {
  const Descriptions& all = function.module->descriptions;
  std::set<std::string> names;
  for (const SourceScope& scope : function.view.scopes) {
    if (scope.call.line == 0) continue;
    const DebugAttribute* symbol = all.find(scope.entry, dwarf::Attribute::LinkageName);
    names.insert(
        asProse(demangled(symbol != nullptr ? all.bytesOf(*symbol) : all.nameOf(scope.entry))));
  }
  return names;
}

unsigned countOf(const CallCounts& counts, const std::string& name) {
  return counts.contains(name) ? counts.at(name) : 0;
}

}  // namespace

CallCounts countCalls(const Function& function) {
  // Copies of one call have its line and column.
  std::set<std::tuple<SymbolId, uint32_t, uint32_t>> seen;
  CallCounts counts;
  for (const BlockId block : function.blocks.ids()) {
    for (const Value value : function.instructionsOf(block)) {
      const SymbolId callee =
          function[value].is(Opcode::Call) ? directCalleeOf(function, value) : SymbolId();
      const Location at = function.locationOf(value);
      if (callee && !function.view.isInlined(at.scope) &&
          seen.emplace(callee, at.line, uint32_t{at.column}).second)
        ++counts[calleeOf(*function.module, callee)];
    }
  }
  return counts;
}

void explainMissingCalls(const Unit& unit, const Evidence& evidence, std::string_view optimizer,
                         Explanation& out) {
  const std::string own = calleeOf(unit.module, unit.ir->symbol);
  const CallCounts made = countCalls(*unit.ir);
  const std::set<std::string> inlined = inlinedCallees(*unit.ir);
  std::vector<std::string> copied, removed, leaves;
  for (const auto& [callee, written] : evidence.writtenCalls) {
    const unsigned given = countOf(evidence.givenCalls, callee);
    if (callee == own && given < written) {
      out.remarks.push_back(
          given == 0
              ? fmt::format("{} removed the recursion: it no longer calls itself.", optimizer)
              : fmt::format("{} removed part of the recursion: of the source's {} calls of itself, "
                            "the code makes {}.",
                            optimizer, written, given));
    } else if (given == 0) {
      (inlined.contains(callee) ? copied : removed).push_back(callee);
    }
  }
  for (const auto& [callee, given] : evidence.givenCalls) {
    if (!made.contains(callee) && inlined.contains(callee)) leaves.push_back(callee);
  }
  if (!copied.empty())
    out.remarks.push_back(fmt::format("{} inlined {}.", optimizer, listOf(copied)));
  if (!removed.empty())
    out.remarks.push_back(
        fmt::format("{} removed or replaced each call of {}.", optimizer, listOf(removed)));
  if (!leaves.empty()) {
    out.remarks.push_back(fmt::format(
        "The back end inlined {}, which --interprocedural off prevents.", listOf(leaves)));
  }
}

}  // namespace tenon
