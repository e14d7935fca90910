// Finds the globals that a body names, without parsing it: memchr goes from one `@` to the next.
//
// It may report a name that stands in a comment or a string, or a call as an address. Both err on
// the safe side.
#include <algorithm>
#include <cstring>

#include "tenon/frontends/llvm/text/file.h"

namespace tenon::ll {
namespace {

const char* pastBlanks(const char* at) {
  while (*at == ' ' || *at == '\t') ++at;
  return at;
}

/// The name after the `@` at `sigil`, with its quotes.
std::string_view nameAfter(const char* sigil, const char* end) {
  const char* start = pastBlanks(sigil + 1);
  if (*start == '"') return {start, std::min(std::find(start + 1, end, '"') + 1, end)};
  const char* at = start;
  while (isOfClass(*at, kInName)) ++at;
  return {start, at};
}

/// Whether the line up to a callee's name is that of a call which need not be a tail call.
bool isPlainCall(const char* line, const char* sigil) {
  const char* at = pastBlanks(line);
  if (*at == '%') {
    for (++at; isOfClass(*at, kInName);) ++at;
    at = pastBlanks(at);
    if (*at == '=') at = pastBlanks(at + 1);
  }
  return startsWith(at, "tail ") || startsWith(at, "call ") || startsWith(at, "invoke ") ||
         !std::string_view(at, sigil).contains("musttail");
}

bool isForDebuggers(const char* line) {
  const char* at = pastBlanks(line);
  at += startsWith(at, "tail ") ? sizeof "tail" : 0;
  return *at == '#' || startsWith(at, "call void @llvm.dbg.");
}

/// `after` runs from a callee's name to the end of the body.
bool mayBeLastCall(std::string_view after) {
  do {
    after.remove_prefix(std::min(after.find('\n'), after.size() - 1) + 1);
  } while (!after.empty() && isForDebuggers(after.begin()));
  const char* next = pastBlanks(after.begin());
  return startsWith(next, "ret ") || startsWith(next, "br label");
}

}  // namespace

bool File::listMentions(uint32_t index, std::vector<Mention>& mentions) const {
  const Body& body = bodies[index];
  const char* const begin = body.personality != nullptr ? body.personality : body.open;
  const char* const end = body.close;
  const auto nextSigil = [&](const char* from) {
    return static_cast<const char*>(std::memchr(from, '@', end - from));
  };
  for (const char* at = nextSigil(begin); at != nullptr; at = nextSigil(at + 1)) {
    if (startsWith(at, "@llvm.") ||
        (at[-1] == '(' && std::string_view(begin, at).ends_with("blockaddress(")))
      continue;
    const std::string_view name = nameAfter(at, end);
    const bool dropsQuotes = name.size() > 2 && name[0] == '"' && !isDigit(name[1]);
    const auto global = globalNames.find(dropsQuotes ? name.substr(1, name.size() - 2) : name);
    if (!global || !globals[*global].symbol) continue;
    const auto* newline = static_cast<const char*>(memrchr(begin, '\n', at - begin));
    const char* line = newline != nullptr ? newline + 1 : begin;
    if (isForDebuggers(line)) continue;
    Mention::Kind kind = Mention::Kind::Address;
    if (*name.end() == '(' && isPlainCall(line, at))
      kind = mayBeLastCall({name.end(), end}) ? Mention::Kind::LastCall : Mention::Kind::Call;
    mentions.push_back({globals[*global].symbol, kind});
  }
  return true;
}

}  // namespace tenon::ll
