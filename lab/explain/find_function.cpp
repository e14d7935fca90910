#include "tenon/lab/explain/find_function.h"

#include <fmt/core.h>

#include "tenon/lab/explain/evidence.h"
#include "tenon/lab/readable.h"

namespace tenon {
namespace {

/// A demangled name, less its result type, its parameters and what follows them.
std::string_view bareNameOf(std::string_view name) {
  int depth = 0;
  size_t end = name.rfind(')');
  if (end == name.npos) return name;
  for (; end != 0 && (depth += (name[end] == ')') - (name[end] == '(')) != 0;) --end;
  name = name.substr(0, std::min(end, name.rfind("[abi:", end)));
  for (size_t start = name.size(); start-- > 0;) {
    depth +=
        (name[start] == '>' || name[start] == ')') - (name[start] == '<' || name[start] == '(');
    if (depth == 0 && name[start] == ' ' && !name.substr(0, start).ends_with("operator"))
      return name.substr(start + 1);
  }
  return name;
}

}  // namespace

std::string findFunction(const Module& module, const std::string& name, bool isFromC) {
  std::vector<std::string> all;
  std::vector<std::string> alike;
  std::vector<std::string> matches;
  std::vector<std::string> overloads;
  for (const Definition& definition : module.functions) {
    const std::string& symbol = module.symbols[definition.symbol].name;
    const std::string readable = demangled(symbol);
    if (symbol == name || readable == name) return symbol;
    all.push_back(printable(readable));
    if (readable.contains(name)) alike.push_back(all.back());
    if (readable == symbol || bareNameOf(readable) != name) continue;
    matches.push_back(symbol);
    overloads.push_back(all.back());
  }
  if (matches.size() == 1) return matches.front();
  if (!matches.empty())
    throw Error(fmt::format("'{}' may be any of {}", printable(name), listOf(overloads)));
  const bool mayBeInlined = isFromC && !module.find(name);
  throw Error(fmt::format("the inputs define no function '{}'{}; they have {}", printable(name),
                          mayBeInlined ? ", or clang has inlined it everywhere" : "",
                          all.empty() ? "none" : listOf(alike.empty() ? all : alike)));
}

bool isBodyOf(const Symbol& symbol, const std::string& name) {
  return symbol.name == name || symbol.name == name + std::string(kBodySuffix);
}

Error noCodeLeftOf(const std::string& name) {
  return Error(
      fmt::format("no code is left of '{}': it is unused, or inlined everywhere, which "
                  "--interprocedural off prevents",
                  printable(name)));
}

}  // namespace tenon
