#include "tenon/targets/emit/assembly_text.h"

#include <algorithm>

#include "tenon/targets/object/sections.h"

#include "tenon/ir/support/word_list.h"

namespace tenon {
namespace {

bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

}  // namespace

bool isPlainName(std::string_view name) {
  return !name.empty() && !isDigit(name.front()) && name != "." &&
         std::all_of(name.begin(), name.end(),
                     [](char c) { return isLetter(c) || isDigit(c) || c == '_' || c == '.'; });
}

bool needsStandIn(const Symbol& symbol) {
  return symbol.name.starts_with('%') || symbol.name.find_first_of("\"\\") != std::string::npos;
}

/// Between quotes, GNU as takes every byte of a name as it is, except after a backslash.
void AssemblyText::ownName(SymbolId symbol) {
  const std::string name = linkerNameOf(module_.symbols[symbol]);
  if (isPlainName(name)) return write(name);
  if (name.find_first_of(std::string_view("\n\0", 2)) != std::string::npos) {
    throw module_.errorAbout(
        symbol, "a symbol's name holds a line end or a zero byte, which assembly cannot spell");
  }
  text_ += '"';
  for (const char c : name) {
    if (c == '"' || c == '\\') text_ += '\\';
    text_ += c;
  }
  text_ += '"';
}

std::string AssemblyText::nameOf(Symbolic symbolic) const {
  std::string text;
  AssemblyText(module_, functionNumber_, text).name(symbolic);
  return text;
}

void AssemblyText::name(Symbolic symbolic, int64_t offset) {
  const auto madeUp = [&](std::string_view prefix) {
    format("{}{}_{}", prefix, functionNumber_, symbolic.index());
  };
  switch (symbolic.kind()) {
    case Symbolic::Kind::Symbol:
      needsStandIn(module_.symbols[symbolic.symbol()]) ? format(".LN{}", symbolic.index())
                                                       : ownName(symbolic.symbol());
      break;
    case Symbolic::Kind::Literal: madeUp(".LC"); break;
    case Symbolic::Kind::Table: madeUp(".LT"); break;
    case Symbolic::Kind::Label: madeUp(".L"); break;
    case Symbolic::Kind::Assembly: format("asm{}", symbolic.index()); break;  // In dumps.
    case Symbolic::Kind::Slot:
    case Symbolic::Kind::None: throw InternalError("an operand has no name in assembly");
  }
  if (offset != 0) format("{:+}", offset);
}

}  // namespace tenon
