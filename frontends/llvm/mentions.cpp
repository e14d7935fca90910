// Finds the globals that a body names, without parsing it: memchr goes from one `@` to the next.
//
// It may report a name that stands in a comment or a string, or a call as an address. Both err on
// the safe side.
#include <algorithm>
#include <cstring>

#include "tenon/frontends/llvm/file.h"

namespace tenon::ll {
namespace {

/// The name after the `@` at `sigil`, with its quotes.
std::string_view nameAfter(const char* sigil, const char* end) {
  const char* start = sigil + 1;
  while (*start == ' ' || *start == '\t') ++start;
  if (*start == '"') return {start, std::min(std::find(start + 1, end, '"') + 1, end)};
  const char* at = start;
  while (isOfClass(*at, kInName)) ++at;
  return {start, at};
}

std::string_view withoutIndent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

/// `before` runs from the start of the line to the `@`, and `after` from the end of the name on.
Mention::Kind kindOfMention(std::string_view before, std::string_view after) {
  if (!after.starts_with('(') || before.find("musttail") != before.npos) {
    return Mention::Kind::Address;
  }
  const std::string_view next = withoutIndent(after.substr(after.find('\n') + 1));
  return next.starts_with("ret ") || next.starts_with("br label") ? Mention::Kind::LastCall
                                                                  : Mention::Kind::Call;
}

}  // namespace

bool File::listMentions(uint32_t index, std::vector<Mention>& mentions) const {
  const char* const begin = bodies[index].open;
  const char* const end = bodies[index].close;
  const auto nextSigil = [&](const char* from) {
    return static_cast<const char*>(std::memchr(from, '@', end - from));
  };
  for (const char* at = nextSigil(begin); at != nullptr; at = nextSigil(at + 1)) {
    if (std::string_view(at, end).starts_with("@llvm.")) continue;
    const std::string_view name = nameAfter(at, end);
    const bool dropsQuotes = name.size() > 2 && name[0] == '"' && !isDigit(name[1]);
    const auto global = globalNames.find(dropsQuotes ? name.substr(1, name.size() - 2) : name);
    if (!global || !globals[*global].symbol) continue;
    const auto* newline = static_cast<const char*>(memrchr(begin, '\n', at - begin));
    const std::string_view before(newline != nullptr ? newline : begin, at);
    if (before.ends_with("blockaddress(")) continue;
    mentions.push_back({globals[*global].symbol, kindOfMention(before, {name.end(), end})});
  }
  return true;
}

}  // namespace tenon::ll
