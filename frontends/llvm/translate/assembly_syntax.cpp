#include "tenon/frontends/llvm/translate/assembly_syntax.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "tenon/ir/assembly_dialect.h"

namespace tenon::ll {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

std::string_view takeFront(std::string_view& text, size_t count) {
  const std::string_view front = text.substr(0, count);
  text.remove_prefix(front.size());
  return front;
}

bool takeMark(std::string_view& text, char mark) {
  return text.starts_with(mark) && !takeFront(text, 1).empty();
}

std::string_view takeNumeral(std::string_view& text) {
  return takeFront(text, text.find_first_not_of(kDecimalDigits));
}

Constraint::Codes parseCodes(std::string_view text) {
  Constraint::Codes codes;
  while (!text.empty()) {
    if (text[0] == '{') {
      codes.push_back(takeFront(text, std::min(text.find('}'), text.size()) + 1));
    } else if (takeMark(text, '^')) {
      codes.push_back(takeFront(text, 2));
    } else if (takeMark(text, '@')) {
      codes.push_back(takeFront(text, numberAfter("", takeFront(text, 1), 10).value_or(1)));
    } else if (const std::string_view numeral = takeNumeral(text); !numeral.empty()) {
      codes.push_back(numeral);
    } else {
      codes.push_back(takeFront(text, 1));
    }
  }
  return codes;
}

}  // namespace

std::string_view nameIn(std::string_view code) {
  return takeMark(code, '{') ? takeUntil(code, '}') : std::string_view();
}

std::optional<size_t> tieIn(std::string_view code) { return numberAfter("", code, UINT32_MAX); }

std::string_view Constraint::name() const {
  return alternatives[0].size() == 1 ? nameIn(alternatives[0][0]) : std::string_view();
}

std::optional<size_t> Constraint::tie() const {
  return alternatives[0].size() == 1 ? tieIn(alternatives[0][0]) : std::nullopt;
}

Constraints parseConstraints(std::string_view text) {
  constexpr WordList kStatuses = "memory cc dirflag fpsr flags nzcv cpsr";
  Constraints constraints;
  while (!text.empty()) {
    std::string_view rest = takeUntil(text, ',');
    if (takeMark(rest, '~')) {
      if (!kStatuses.contains(nameIn(rest))) constraints.clobbers.push_back(nameIn(rest));
      continue;
    }
    Constraint& operand = constraints.operands.emplace_back(Constraint{rest});
    operand.isOutput = takeMark(rest, '=');
    operand.isLabel = takeMark(rest, '!');
    const std::string_view marks = takeFront(rest, rest.find_first_not_of("*&%"));
    operand.isIndirect = marks.find('*') != marks.npos;
    operand.isEarly = marks.find('&') != marks.npos;
    do {
      operand.alternatives.push_back(parseCodes(takeUntil(rest, '|')));
    } while (!rest.empty());
    if (operand.isLabel) {
      ++constraints.labelCount;
    } else if (operand.isOutput && !operand.isIndirect) {
      operand.result = constraints.resultCount++;
    } else {
      operand.argument = constraints.argumentCount++;
    }
  }
  return constraints;
}

std::vector<InlineAssembly::Piece> parseTemplate(std::string_view text, std::string_view comment,
                                                 const Cursor& in, const char* at) {
  std::vector<InlineAssembly::Piece> pieces(1);
  // Of `$(a$|b$)`, only the first variant is for GNU's syntax.
  enum class Within : uint8_t { Nothing, First, Other } within = Within::Nothing;
  while (!text.empty()) {
    InlineAssembly::Piece piece{std::string(takeFront(text, text.find('$')))};
    const bool isWanted = within != Within::Other;
    if (!takeMark(text, '$')) {
    } else if (takeMark(text, '$')) {
      piece.text += '$';
    } else if (takeMark(text, '(')) {
      within = Within::First;
    } else if (takeMark(text, '|')) {
      within == Within::Nothing ? void(piece.text += '|') : void(within = Within::Other);
    } else if (takeMark(text, ')')) {
      within == Within::Nothing ? void(piece.text += '}') : void(within = Within::Nothing);
    } else {
      std::string_view modifier = takeMark(text, '{') ? takeUntil(text, '}') : takeNumeral(text);
      const std::string_view whole = modifier;
      piece.operand = tieIn(takeUntil(modifier, ':'));
      piece.endsInUniqueNumber = whole == ":uid";
      if (whole == ":comment" || whole == ":private") {
        piece.text += whole == ":comment" ? comment : ".L";
      } else if (piece.operand && modifier.size() <= 1) {
        piece.modifier = modifier.empty() ? '\0' : modifier[0];
      } else if (!piece.endsInUniqueNumber) {
        in.failAt(at, fmt::format("'${{{}}}' means nothing in inline assembly", whole));
      }
    }
    if (!isWanted) continue;
    piece.text.insert(0, pieces.back().text);
    pieces.back() = std::move(piece);
    if (pieces.back().operand || pieces.back().endsInUniqueNumber) pieces.emplace_back();
  }
  return pieces;
}

bool isBlankAssembly(std::string_view text) {
  // Where a statement could start, each of these marks either opens a comment or is an error.
  for (size_t at; (at = text.find_first_not_of(" \t\r\n;")) != text.npos;) {
    text.remove_prefix(at);
    if (text.starts_with("/*") && text.find("*/", 2) != text.npos) {
      text.remove_prefix(text.find("*/", 2) + 2);
    } else if (text.starts_with('#') || text.starts_with('@') || text.starts_with("//")) {
      takeUntil(text, '\n');
    } else {
      return false;
    }
  }
  return true;
}

std::vector<std::string_view> namesInAssembly(std::string_view text) {
  const auto isInWord = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c > INT8_MAX;
  };
  std::vector<std::string_view> names;
  for (bool mayBeName = false; !text.empty();) {
    const std::string_view word =
        takeFront(text, std::ranges::find_if_not(text, isInWord) - text.begin());
    if (!word.empty() && std::exchange(mayBeName, true)) names.push_back(word);
    const std::string_view mark = takeFront(text, 1);
    if (mark == "\n" || mark == ";" || mark == "%") mayBeName = false;
  }
  return names;
}

}  // namespace tenon::ll
