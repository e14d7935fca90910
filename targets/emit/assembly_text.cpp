#include "tenon/targets/emit/assembly_text.h"

#include <algorithm>

#include "tenon/targets/object/sections.h"

namespace tenon {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Between quotes, GNU as takes every byte of a name as it is, except after a backslash.
void writeSymbolName(const std::string& name, std::string& text) {
  if (isPlainName(name)) {
    text += name;
    return;
  }
  if (name.find_first_of(std::string_view("\n\0", 2)) != std::string::npos) {
    throw Error("a symbol's name holds a line end or a zero byte, which assembly cannot spell");
  }
  text += '"';
  for (const char c : name) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
  }
  text += '"';
}

}  // namespace

bool isPlainName(std::string_view name) {
  return !name.empty() && !isDigit(name.front()) && name != "." &&
         std::all_of(name.begin(), name.end(),
                     [](char c) { return isLetter(c) || isDigit(c) || c == '_' || c == '.'; });
}

void AssemblyText::name(Reference reference, int64_t offset) {
  const auto madeUp = [&](std::string_view prefix) {
    format("{}{}_{}", prefix, functionNumber_, reference.index());
  };
  switch (reference.kind()) {
    case Reference::Kind::Symbol:
      writeSymbolName(linkerNameOf(module_.symbols[reference.symbol()]), text_);
      break;
    case Reference::Kind::Literal: madeUp(".LC"); break;
    case Reference::Kind::Table: madeUp(".LT"); break;
    case Reference::Kind::Label: madeUp(".L"); break;
    case Reference::Kind::Slot:
    case Reference::Kind::None: throw Error("internal error: an operand has no name in assembly");
  }
  if (offset != 0) format("{:+}", offset);
}

}  // namespace tenon
