#include "tenon/frontends/llvm/text/debug_records.h"

#include <charconv>

#include "tenon/ir/debug/bindings.h"

namespace tenon::ll {
namespace {

constexpr int kDeepestScope = 1000;

uint64_t keyOf(NodeId node, NodeId inlinedAt) {
  return uint64_t{node.index} << 32 | inlinedAt.index;
}

/// `kind` is such as "!dbg ".
NodeId attachmentIn(std::string_view text, std::string_view kind) {
  const size_t at = text.find(kind);
  return at == text.npos ? NodeId() : nodeNamed(text.substr(at + kind.size()));
}

std::string_view takeArgument(std::string_view& rest) {
  constexpr std::string_view kPrefix = "metadata ";
  const std::string_view item = takeItem(rest);
  return item.substr(item.starts_with(kPrefix) ? kPrefix.size() : 0);
}

BoundValue floatIn(std::string_view text, Type type) {
  double number = 0;
  uint64_t bits = 0;
  const bool isBits = text.starts_with("0x");
  const auto read = isBits ? std::from_chars(text.begin() + 2, text.end(), bits, 16)
                           : std::from_chars(text.begin(), text.end(), number);
  if (read.ptr != text.end()) return {};
  if (isBits) number = std::bit_cast<double>(bits);
  return {BoundValue::Kind::Constant, type, 0,
          type == kF64 ? std::bit_cast<int64_t>(number)
                       : std::bit_cast<uint32_t>(static_cast<float>(number))};
}

}  // namespace

DebugRecords::DebugRecords(const File& file, Builder& builder, std::string_view header,
                           LocalLookup lookUp)
    : file_(file),
      builder_(builder),
      function_(builder.function()),
      view_(function_.view),
      lookUp_(std::move(lookUp)) {
  const NodeId own = attachmentIn(header, "!dbg ");
  const DebugNodes::Node node = file.debugNodes[own];
  if (!node.entry || !node.file) return;
  scopes_[keyOf(own, {})] = view_.scopes.add({node.entry});
  function_.sourceLocation = {.file = node.file, .scope = kRootScope};
  forEachField(file.metadata.textOf(own.index), [&](std::string_view name, std::string_view value) {
    if (name == "line") function_.sourceLocation.line = integerIn(value);
  });
  builder.setLocation(function_.sourceLocation);
}

DebugRecords::Position DebugRecords::positionOf(NodeId location) const {
  // There is one for each instruction, so this relies on the order in which LLVM writes the fields.
  std::string_view text = file_.metadata.textOf(location.index);
  const auto skip = [&](std::string_view label) {
    const bool isThere = text.starts_with(label);
    text.remove_prefix(isThere ? label.size() : 0);
    return isThere;
  };
  const auto numberAfter = [&](std::string_view label, uint32_t otherwise) {
    if (!skip(label)) return otherwise;
    uint32_t number = 0;
    for (; !text.empty() && isDigit(text[0]); text.remove_prefix(1))
      number = 10 * number + (text[0] - '0');
    return number;
  };
  if (!skip("= !DILocation(")) skip("= distinct !DILocation(");
  Position position;
  position.line = numberAfter("line: ", 0);
  position.column = numberAfter(", column: ", 0);
  position.scope = NodeId(numberAfter(", scope: !", NodeId().index));
  position.inlinedAt = NodeId(numberAfter(", inlinedAt: !", NodeId().index));
  return position;
}

Location DebugRecords::locationOf(Position position, int depth) {
  const uint64_t key = keyOf(position.scope, position.inlinedAt);
  if (key != latestScope_.first)
    latestScope_ = {key, scopeOf(position.scope, position.inlinedAt, depth)};
  return {file_.debugNodes[position.scope].file, position.line, position.column, false,
          latestScope_.second};
}

SourceScopeId DebugRecords::scopeOf(NodeId scope, NodeId inlinedAt, int depth) {
  const uint64_t key = keyOf(scope, inlinedAt);
  if (const auto known = scopes_.find(key); known != scopes_.end()) return known->second;
  if (!scope || depth > kDeepestScope) return kRootScope;
  const DebugNodes::Node node = file_.debugNodes[scope];
  const dwarf::Tag tag =
      node.entry ? function_.module->descriptions[node.entry].tag : dwarf::Tag::None;
  SourceScopeId found = kRootScope;
  if (tag == dwarf::Tag::Subprogram && inlinedAt) {
    const Location call = locationOf(positionOf(inlinedAt), depth + 1);
    found = view_.scopes.add({node.entry, call.scope, call});
  } else if (tag != dwarf::Tag::Subprogram) {
    found = scopeOf(node.scope, inlinedAt, depth + 1);
    if (tag == dwarf::Tag::LexicalBlock) found = view_.scopes.add({node.entry, found});
  }
  return scopes_[key] = found;
}

void DebugRecords::locate(std::string_view text) {
  if (view_.scopes.empty()) return;
  text.remove_prefix(std::min(text.find('!'), text.size()));
  const NodeId node = attachmentIn(text, "!dbg ");
  if (const NodeId store =
          attachmentIn(text.substr(std::min(text.find('D'), text.size())), "DIAssignID "))
    stores_.insert(store.index);
  isInPrologue_ &= !node;
  if (isInPrologue_) return;
  const Location own = node ? locationOf(positionOf(node)) : Location();
  Location latest = builder_.location();
  latest.isDisplaced = true;
  if (own.scope) latest.scope = own.scope;
  builder_.setLocation(own.file && own.line != 0 ? own : latest);
}

SourceVariableId DebugRecords::variableOf(NodeId variable, NodeId location) {
  const DebugNodes::Node node = file_.debugNodes[variable];
  if (!node.entry) return {};
  const NodeId inlinedAt = positionOf(location).inlinedAt;
  SourceVariableId& id = variables_[keyOf(variable, inlinedAt)];
  if (!id) id = view_.variables.add({node.entry, scopeOf(node.scope, inlinedAt, 0)});
  return id;
}

BoundValue DebugRecords::readOperand(std::string_view text, Vector<ExpressionStep>& steps) const {
  using Kind = BoundValue::Kind;
  const size_t space = text.rfind(' ');
  if (space == text.npos || text.starts_with('!') || text.ends_with(')')) return {};
  const std::string_view type = text.substr(0, space), word = text.substr(space + 1);
  const Type pointer = function_.pointerType();
  if (word.starts_with('%')) {
    const auto operand = lookUp_(word.data());
    if (!operand || !operand->type.isWhole() || operand->type.isMask()) return {};
    BoundValue value = boundValueOf(function_, operand->value());
    if (!value.is(Kind::Computed)) {
      value.bits += operand->offset;
    } else if (operand->offset != 0) {
      steps = {{dwarf::Op::Signed, operand->offset}, {dwarf::Op::Plus}};
    }
    return value;
  }
  if (word.starts_with('@')) {
    const auto index = file_.globalNames.find(word.substr(1));
    if (!index || !file_.globals[*index].symbol || file_.globals[*index].isThreadLocal) return {};
    return {Kind::Symbol, pointer, file_.globals[*index].symbol.index};
  }
  if (word == "null") return {Kind::Constant, pointer};
  if (word == "true" || word == "false") return {Kind::Constant, kI1, 0, word == "true"};
  if (word.empty() || (!isDigit(word[0]) && word[0] != '-')) return {};
  if (type == "double" || type == "float") return floatIn(word, type == "float" ? kF32 : kF64);
  const int64_t bits = type.starts_with('i') ? integerIn(type.substr(1)) : 0;
  if (bits < 1 || bits > 64) return {};
  return {Kind::Constant, Type::integer(bits), 0, int64_t(integerIn(word) & lowMask(bits))};
}

Binding DebugRecords::bindingOf(SourceVariableId variable, std::string_view operand,
                                std::string_view expression, bool isAddress) {
  Vector<ExpressionStep> steps;
  const BoundValue source = readOperand(operand, steps);
  Binding binding{.variable = variable, .source = source, .isAddress = isAddress};
  if (expression != "!DIExpression()") {
    const auto [more, fragment, isValue] =
        readExpression(expression, source.type.bits(), function_.pointerType().bits());
    // A constant may stand for a value of which only some bits were needed.
    if (!more ||
        (!more->empty() && (!source.type.isInteger() || source.is(BoundValue::Kind::Constant))))
      return {.variable = variable, .fragment = fragment};
    binding.fragment = fragment;
    appendTo(steps, *more);
    binding.isAddress |= !isValue && !more->empty();
    if (!isAddress && binding.isAddress && steps.back().op == dwarf::Op::Deref) steps.pop_back();
  }
  binding.steps = appendTo(view_.steps, steps);
  return binding;
}

void DebugRecords::readRecord(std::string_view line) {
  const size_t open = line.find('(');
  if (view_.scopes.empty() || open == line.npos || open < 4) return;
  const std::string_view kind = line.substr(4, open - 4);
  if (kind != "value" && kind != "declare" && kind != "assign") return;
  line.remove_prefix(open + 1);
  const std::string_view operand = takeArgument(line);
  const NodeId node = nodeNamed(takeArgument(line));
  const std::string_view expression = takeArgument(line);
  // In either spelling the location comes last.
  const SourceVariableId variable =
      variableOf(node, nodeNamed(line.substr(std::min(line.rfind('!'), line.size()))));
  if (!variable) return;
  Binding binding = bindingOf(variable, operand, expression, kind == "declare");
  binding.isDeclaration = kind == "declare";
  if (binding.isDeclaration && binding.source.is(BoundValue::Kind::Local))
    view_.variables[variable].bytes = function_.locals[binding.source.local()].bytes;
  bind(function_, binding, builder_.block(), builder_.latest());
  if (kind == "assign") readAssignment(binding, line);
}

// Memory holds what is assigned only if the store is still there, and has run.
void DebugRecords::readAssignment(Binding value, std::string_view rest) {
  const NodeId store = nodeNamed(takeArgument(rest));
  const std::string_view address = takeArgument(rest);
  Binding home = bindingOf(value.variable, address, takeArgument(rest), true);
  home.fragment = value.fragment;
  lacksStores_.resize(view_.variables.size());
  if (!home.source.is(BoundValue::Kind::Local) || !stores_.contains(store.index)) {
    lacksStores_[value.variable] = true;
    return;
  }
  assignments_.push_back({BindingId(view_.bindings.size() - 1), home});
}

void DebugRecords::finish() {
  IdVector<LocalId, SourceVariableId> holders(assignments_.empty() ? 0 : function_.locals.size());
  for (auto [id, home] : assignments_) {
    home.next = view_.bindings[id].next;
    if (lacksStores_[home.variable]) {
      view_.bindings[id] = home;
      continue;
    }
    // The first for each local is that of its `alloca`, which speaks of all of it.
    view_.bindings[id] = {.next = home.next};
    if (std::exchange(holders[home.source.local()], home.variable) == home.variable) continue;
    view_.variables[home.variable].bytes = function_.locals[home.source.local()].bytes;
    home.isDeclaration = true;
    view_.homes.push_back(home);
  }
}

}  // namespace tenon::ll
