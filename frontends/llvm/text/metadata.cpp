#include "tenon/frontends/llvm/text/metadata.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "tenon/ir/support/word_list.h"

namespace tenon::ll {
namespace {

/// What follows the first `label` in `text`; empty if there is none.
std::string_view after(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  return at == text.npos ? std::string_view() : text.substr(at + label.size());
}

int64_t numberAt(std::string_view text, int64_t otherwise = 0) {
  std::from_chars(text.begin(), text.end(), otherwise);
  return otherwise;
}

std::string stringAfter(std::string_view text, std::string_view label) {
  const std::string_view rest = after(text, label);
  return unescaped(rest.substr(0, rest.find('"')));
}

std::string pathOf(std::string_view file) {
  const std::string name = stringAfter(file, "filename: \"");
  const std::string directory = stringAfter(file, "directory: \"");
  return name.starts_with('/') || directory.empty() ? name : directory + '/' + name;
}

}  // namespace

void Metadata::indexDefinition(Scanner& in, Module& module, size_t fileBytes) {
  in.expect('!');
  if (!isDigit(in.peek())) {
    const std::string_view name = in.readName();
    const char* start = in.position();
    in.skipItems();
    named_.emplace_back(name, std::string_view(start, in.position()));
    return;
  }
  const uint64_t number = in.readUnsigned();
  const std::string_view line = in.restOfLine();
  in.moveTo(line.end());
  // The size of the file bounds the table, whatever numbers the file uses.
  if (number >= fileBytes) return;
  if (number >= nodes_.size()) nodes_.resize(std::max(number + 1, 2 * nodes_.size()));
  nodes_[number] = {line.data(), static_cast<uint32_t>(line.size())};
  if (module.keepsLocations && line.starts_with("= !DIFile(")) {
    nodes_[number].file = module.internFile(pathOf(line));
  }
}

Metadata::Node Metadata::nodeAfter(std::string_view text, std::string_view label) const {
  const uint64_t number = numberAt(after(text, label), -1);
  return number < nodes_.size() ? nodes_[number] : Node();
}

std::vector<std::string_view> Metadata::elementsOf(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  std::vector<std::string_view> elements;
  text = after(text, "{");
  text = text.substr(0, text.rfind('}'));
  while (text.find_first_not_of(kBlanks) != text.npos) {
    text.remove_prefix(text.find_first_not_of(kBlanks));
    if (text.starts_with("!\"")) {
      text.remove_prefix(2);
      elements.push_back(takeUntil(text, '"'));
      takeUntil(text, ',');
    } else {
      std::string_view element = takeUntil(text, ',');
      element = element.substr(0, element.find_last_not_of(kBlanks) + 1);
      elements.push_back(element.substr(element.find_last_of(kBlanks) + 1));
    }
  }
  return elements;
}

std::vector<std::string_view> Metadata::fieldsOf(std::string_view reference) const {
  if (reference.starts_with("!{")) return elementsOf(reference);
  const Node node = nodeAfter(reference, "!");
  return elementsOf({node.text, node.length});
}

std::string_view Metadata::stringOf(std::string_view reference) const {
  if (reference.starts_with("!\"")) return reference.substr(2, reference.rfind('"') - 2);
  const auto fields = fieldsOf(reference);
  return fields.size() == 1 ? fields[0] : std::string_view();
}

// A tag is `!{!struct, !scalar, i64 offset}`. A type is a name, and then pairs of a member and its
// offset; a scalar's one member is the type that may alias it.
void Metadata::findAliasTags(Module& module) {
  constexpr size_t kLongestPath = 64;
  const auto numberOf = [](std::string_view reference) {
    return numberAt(after(reference, "!"), -1);
  };
  std::unordered_map<uint64_t, std::vector<AliasPath::Step>> types;
  const auto membersOf = [&](uint64_t type) -> std::span<const AliasPath::Step> {
    const auto [known, isNew] = types.try_emplace(type);
    if (!isNew || type >= nodes_.size()) return known->second;
    const auto fields = elementsOf({nodes_[type].text, nodes_[type].length});
    for (size_t i = 1; i + 1 < fields.size(); i += 2)
      known->second.push_back({uint32_t(numberOf(fields[i])), uint64_t(numberAt(fields[i + 1]))});
    return known->second;
  };
  tags_.resize(nodes_.size());
  for (size_t number = 0; number < nodes_.size(); ++number) {
    const std::string_view text(nodes_[number].text, nodes_[number].length);
    if (!text.starts_with("= !{!") || text.find(", i64 ") == text.npos) continue;
    const auto fields = elementsOf(text);
    if (fields.size() < 3 || fields.size() > 4 || !isDigit(text[5]) || numberOf(fields[1]) < 0)
      continue;
    AliasPath path{.scalar = uint32_t(module.aliasTypes + numberOf(fields[1]))};
    AliasPath::Step step{uint32_t(numberOf(fields[0])), uint64_t(numberAt(fields[2]))};
    while (path.steps.size() < kLongestPath) {
      path.steps.push_back({module.aliasTypes + step.type, step.offset});
      const auto members = membersOf(step.type);
      const auto past =
          std::ranges::upper_bound(members, step.offset, {}, &AliasPath::Step::offset);
      if (past == members.begin()) break;
      step = {past[-1].type, step.offset - past[-1].offset};
    }
    if (std::ranges::count(path.steps, path.scalar, &AliasPath::Step::type) == 1)
      tags_[number] = module.aliasPaths.add(std::move(path));
  }
  module.aliasTypes += nodes_.size();
}

bool Metadata::readWeights(std::string_view line, std::span<Edge> edges) const {
  const Node node = nodeAfter(line, "!prof !");
  std::string_view rest = after({node.text, node.length}, "!\"branch_weights\"");
  for (Edge& edge : edges) {
    rest = after(rest, "i32 ");
    edge.weight = numberAt(rest);
  }
  if (!rest.empty()) return true;
  for (Edge& edge : edges) edge.weight = 0;
  return false;
}

SourcePosition Metadata::positionIn(std::string_view line) const {
  const auto textAfter = [&](std::string_view text, std::string_view label) {
    const Node node = nodeAfter(text, label);
    return std::string_view(node.text, node.length);
  };
  std::string_view text = textAfter(line, "!dbg !");
  if (text.starts_with("= !DIGlobalVariableExpression(")) text = textAfter(text, "var: !");
  SourcePosition position{.line = static_cast<uint32_t>(numberAt(after(text, "line: "))),
                          .column = static_cast<uint32_t>(numberAt(after(text, "column: ")))};
  for (; !text.empty() && position.function.empty(); text = textAfter(text, "scope: !")) {
    if (const std::string_view file = textAfter(text, "file: !"); position.file.empty()) {
      position.file = stringAfter(file, "filename: \"");
      position.path = pathOf(file);
    }
    position.function = stringAfter(text, "!DISubprogram(name: \"");
  }
  return position;
}

}  // namespace tenon::ll
