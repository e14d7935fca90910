// Reads what throws, catches and cleans up.
#include "tenon/ir/text/body_reader.h"

namespace tenon::text {

SymbolId BodyReader::parseCaughtType() {
  return parser_.accept("null") ? SymbolId() : parser_.parseGlobal().symbol;
}

void BodyReader::readPersonality() {
  if (function_->personality)
    parser_.fail(parser_.peek(), "'personality' comes once, and before any 'landingpad'");
  function_->personality = parser_.parseGlobal().symbol;
  while (parser_.accept(',')) function_->selectorOf(parseCaughtType());
}

Value BodyReader::readLandingPad() {
  Handler handler;
  while (!parser_.atStatementEnd()) {
    if (parser_.accept("cleanup")) {
      handler.cleansUp = true;
      continue;
    }
    Clause clause{.isFilter = parser_.accept("filter")};
    if (!clause.isFilter && !parser_.accept("catch"))
      parser_.failExpecting("'catch', 'filter' or 'cleanup'");
    if (clause.isFilter || parser_.peek().is('(')) {
      parser_.expect('(');
      while (!parser_.accept(')')) {
        if (!clause.types.empty()) clause.isFilter ? parser_.expect(',') : parser_.expect(')');
        clause.types.push_back(function_->selectorOf(parseCaughtType()));
      }
    } else {
      clause = builder_->thrownValues();
    }
    handler.clauses.push_back(std::move(clause));
  }
  const Value exception = builder_->landingPad(std::move(handler));
  for (uint32_t i = 1; i < destinations_.size(); ++i)
    variables_.assign(*destinations_[i], builder_->result(exception, i, kI32));
  return exception;
}

void BodyReader::readThrow() {
  builder_->throwValue(parseValue(function_->pointerType()));
  if (parser_.accept("unwind")) builder_->unwindTo(parseBlock());
  builder_->unreachable();
}

/// After a call, once its destinations are assigned. A variable that is assigned more than once is
/// stored to only when the call has returned.
void BodyReader::readUnwinding() {
  const bool namesNext = parser_.accept("to");
  if (!namesNext && !parser_.isWord(parser_.peek(), "unwind")) return;
  const Edge named = namesNext ? parseEdge() : Edge();
  parser_.expect("unwind");
  const Edge pad = parseEdge();
  if (namesNext && !variables_.hasStores()) return builder_->invoke(named, pad);
  const BlockId onward = builder_->addBlock();
  continuations_.resize(function_->blocks.size());
  continuations_[builder_->block()] = onward;
  builder_->invoke({onward, named.weight}, pad);
  builder_->appendTo(onward);
  if (!namesNext) return;
  variables_.emitStores();
  builder_->jump(named.target);
}

/// Calls with landing pads cut a named block into parts. Gives the first that leads to `to`.
BlockId BodyReader::partLeadingTo(BlockId part, BlockId to) const {
  while (part.index < continuations_.size() && continuations_[part] &&
         std::ranges::count(function_->edges(part), to, &Edge::target) == 0) {
    part = continuations_[part];
  }
  return part;
}

}  // namespace tenon::text
