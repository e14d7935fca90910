// The phrases that several parts of an explanation share.
#include <fmt/core.h>

#include <cmath>

#include "tenon/lab/explain/evidence.h"
#include "tenon/lab/readable.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {

std::string listOf(std::span<const std::string> words, size_t most) {
  const size_t listed = words.size() > most ? most - 1 : words.size();
  std::string text;
  for (size_t i = 0; i < listed; ++i) {
    text += (i == 0 ? "" : i + 1 == words.size() ? " and " : ", ") + words[i];
  }
  return listed == words.size() ? text : fmt::format("{} and {} more", text, words.size() - listed);
}

std::string asProse(std::string_view name) {
  std::string text;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i != 0 && (name[i - 1] == 'v' || name[i - 1] == 'm') && name[i] >= '0' && name[i] <= '9')
      text += kNotALink;
    text += name[i];
  }
  return text;
}

std::string Evidence::labelOf(VirtualId web) const {
  const auto known = names.webs.find(web);
  return known == names.webs.end() ? nameOf(web)
                                   : fmt::format("{} ({})", nameOf(web), asProse(known->second));
}

std::string Evidence::labelsOf(std::span<const VirtualId> webs) const {
  std::vector<std::string> labels;
  for (const VirtualId web : webs) labels.push_back(labelOf(web));
  return listOf(labels);
}

std::string howOften(const Explanation& explanation, double frequency) {
  if (explanation.entryCount.value_or(0) != 0) {
    const double count = std::round(frequency * static_cast<double>(*explanation.entryCount));
    if (count == 1) return "once";
    return grouped(static_cast<uint64_t>(std::min(count, 1e18))) + " times";
  }
  if (frequency < 0.005) return "under 0.01 times a run";
  const std::string number = fmt::format("{:.{}f}", frequency,
                                         frequency < 1    ? 2
                                         : frequency < 10 ? 1
                                                          : 0);
  return number == "1.0" || number == "1.00" ? "once a run" : number + " times a run";
}

std::string howOftenExpected(const Explanation& explanation, double frequency) {
  return explanation.isMeasured ? howOften({}, frequency) + ", by its estimate"
                                : howOften(explanation, frequency);
}

std::string calleeOf(const Module& module, SymbolId symbol) {
  if (!symbol) return "a pointer";
  std::string_view name = module.symbols[symbol].name;
  if (name.ends_with(kBodySuffix)) name.remove_suffix(kBodySuffix.size());
  return asProse(demangled(name));
}

std::string locationOf(const Function& function, Value value) {
  const Location at = value ? function.locationOf(value) : Location();
  if (!at.file || at.line == 0 || at.isDisplaced) return {};
  return fmt::format("{}:{}", asProse(baseNameOf(function.module->files[at.file])), at.line);
}

uint32_t sourceLineOf(const Function& function, Value value) {
  const Value original = function.resolve(value);
  Location at = value ? function.locationOf(original ? original : value) : Location();
  const auto& scopes = function.view.scopes;
  for (SourceScopeId scope = at.scope; scope.index < scopes.size(); scope = scopes[scope].parent) {
    if (scopes[scope].call.line != 0) at = scopes[scope].call;
  }
  return at.file == function.sourceLocation.file && at.line >= function.sourceLocation.line
             ? at.line
             : 0;
}

}  // namespace tenon
