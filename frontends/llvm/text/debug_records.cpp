#include "tenon/frontends/llvm/text/debug_records.h"

#include <charconv>

namespace tenon::ll {
namespace {

std::string_view& atArgument(std::string_view& rest) {
  constexpr std::string_view kPrefix = "metadata ";
  if (rest.starts_with(kPrefix)) rest.remove_prefix(kPrefix.size());
  return rest;
}

DebugRecord::Term floatIn(std::string_view text, Type type) {
  double number = 0;
  uint64_t bits = 0;
  const bool isBits = text.starts_with("0x");
  const auto read = isBits ? std::from_chars(text.begin() + 2, text.end(), bits, 16)
                           : std::from_chars(text.begin(), text.end(), number);
  if (read.ptr != text.end()) return {};
  if (isBits) number = std::bit_cast<double>(bits);
  return DebugRecords::termOf(type, type == kF64
                                        ? std::bit_cast<uint64_t>(number)
                                        : std::bit_cast<uint32_t>(static_cast<float>(number)));
}

}  // namespace

void DebugRecordReader::readLocation(std::string_view text) {
  if (!*this) return;
  text.remove_prefix(std::min(text.find('!'), text.size()));
  const NodeId node = nodeAfter(text, "!dbg !");
  locate(node ? std::optional(file_.metadata.positionOf(node)) : std::nullopt,
         nodeAfter(text.substr(std::min(text.find('D'), text.size())), "DIAssignID !"));
}

DebugRecord::Term DebugRecordReader::readTerm(std::string_view operand) const {
  const size_t space = operand.rfind(' ');
  if (space == operand.npos || operand.starts_with('!') || operand.ends_with(')')) return {};
  const std::string_view type = operand.substr(0, space), word = operand.substr(space + 1);
  if (word.starts_with('%')) return termOf(lookUp_(word.begin()));
  if (word.starts_with('@')) {
    const auto index = file_.globalNames.find(word.substr(1));
    return index ? termOf(file_.globals[*index]) : DebugRecord::Term();
  }
  if (word == "null") return termOf(file_.layout.pointerType, 0);
  if (type == "double" || type == "float") return floatIn(word, type == "float" ? kF32 : kF64);
  const uint64_t bits = type.starts_with('i') ? datumOf(type.substr(1)).number() : 0;
  const Datum number = datumOf(word);
  if (bits < 1 || bits > 64 || !number.isNumber()) return {};
  return termOf(Type::integer(bits), number.number());
}

Vector<uint64_t> DebugRecordReader::takeExpression(std::string_view& rest) const {
  constexpr std::string_view kEmpty = "!DIExpression(), ";
  if (!atArgument(rest).starts_with(kEmpty)) return file_.metadata.expressionOf(takeDatum(rest));
  rest.remove_prefix(kEmpty.size());
  return {};
}

void DebugRecordReader::readRecord(std::string_view line) {
  constexpr size_t kPrefix = sizeof "dbg_" - 1;
  const size_t open = line.find('(');
  const auto* kind = *this && open != line.npos ? kRecordKinds.match(&line[0] + kPrefix) : nullptr;
  if (kind == nullptr) return;
  line.remove_prefix(open + 1);
  const std::string_view operand = takeItem(atArgument(line));
  DebugRecord record{.kind = kind->meaning,
                     .variable = takeDatum(atArgument(line)).node(),
                     .source = readTerm(operand)};
  record.source.expression = takeExpression(line);
  // In either spelling the location comes last.
  const NodeId location = nodeAfter(line.substr(std::min(line.rfind('!'), line.size())), "!");
  record.inlinedAt = file_.metadata.positionOf(location).inlinedAt;
  for (size_t at = 0; operand.starts_with('!') && (at = operand.find('%', at)) != operand.npos;
       ++at) {
    if (const auto used = lookUp_(&operand[at])) record.listed.push_back(used->value());
  }
  if (record.kind == DebugRecord::Kind::Assignment) {
    record.store = takeDatum(atArgument(line)).node();
    record.address = readTerm(takeItem(atArgument(line)));
    record.address.expression = takeExpression(line);
  }
  add(record);
}

}  // namespace tenon::ll
