#include "tenon/ir/optimize/load_forwarding.h"

#include <algorithm>

#include "tenon/ir/edit.h"

namespace tenon {
namespace {

using enum Opcode;

/// Blocks and accesses that one search may pass.
constexpr int kStepsOfASearch = 160;
constexpr size_t kMostWaysIn = 16;

/// Whether a `part` can be cut from the bits of a `whole`.
bool canBeCut(Type whole, Type part) {
  const auto isBytes = [](Type type) {
    return !type.isReference() && type.bits() <= 64 && type.bits() % 8 == 0;
  };
  return isBytes(whole) && isBytes(part);
}

}  // namespace

LoadForwarder::LoadForwarder(Function& function, const Dominance& flow, const Aliases& aliases,
                             const ModuleFacts& facts)
    : function_(function),
      flow_(flow),
      aliases_(aliases),
      facts_(facts),
      builder_(function),
      lastAccess_(function.blocks.size()),
      earlierAccess_(function.instructions.size()),
      findings_(function.blocks.size()) {
  for (const BlockId block : flow.graph.order()) {
    for (const Value value : function.instructionsOf(block)) {
      const Instruction& each = function[value];
      if (each.is(Load) | (each.has(trait::kEffect) & !each.has(trait::kTerminator)))
        earlierAccess_[value] = std::exchange(lastAccess_[block], value);
    }
  }
}

void LoadForwarder::noteEffect(Value effect, Value call) {
  earlierAccess_.resize(function_.instructions.size());
  earlierAccess_[effect] = std::exchange(earlierAccess_[call], effect);
}

bool LoadForwarder::supplies(Value access, const MemoryRange& place) const {
  const Instruction& source = function_[access];
  if (!(source.is(Load) | source.is(Store) | source.is(MemSet)) || !source.access().isPlain())
    return false;
  const bool isSet = source.is(MemSet), isLoad = source.is(Load);
  const Value value = isLoad ? access : source.operands[1];
  const MemoryRange written = placeOf(function_, access);
  if (!written.covers(place)) return false;
  if (isSet) return function_[value].is(Constant) && canBeCut(type_, type_);
  // To load part of a value again is quicker than to cut it out.
  const Type type = function_.typeOf(value);
  return type == type_ || (canBeCut(type, type_) && (!isLoad || type.bits() == type_.bits()));
}

Value LoadForwarder::valueIn(Value access) const {
  const Instruction& source = function_[access];
  return function_.resolve(source.is(Store) || source.is(MemSet) ? source.operands[1] : access);
}

Value LoadForwarder::extract(Value source, const MemoryRange& place, Value before) {
  const Value whole = valueIn(source);
  if (function_[source].is(MemSet))
    return function_.constant(type_, repeated(function_[whole].bits(), 8));
  if (function_.typeOf(whole) == type_) return whole;
  const int64_t skipped = 8 * (place.offset - placeOf(function_, source).offset);
  builder_.insertBefore(before);
  Value bits = builder_.convert(Bitcast, whole, Type::integer(function_.typeOf(whole).bits()));
  bits =
      builder_.convert(Truncate, builder_.binary(LShr, bits, skipped), Type::integer(type_.bits()));
  return builder_.convert(Bitcast, bits, type_);
}

/// Goes back from `access`, and leaves there the one that it finds.
LoadForwarder::Outcome LoadForwarder::scan(Value& access, const MemoryRange& place) {
  for (; access; access = earlierAccess_[access]) {
    if (--steps_ < 0) return Outcome::Blocked;
    if (!function_[access].block) {
      if (access.index < forwarded_.size() && forwarded_[access].first == place.base &&
          forwarded_[access].second == place.offset && function_.typeOf(access) == type_)
        return Outcome::Found;
      continue;
    }
    if (supplies(access, place)) return Outcome::Found;
    if (aliases_.mayWrite(access, place)) return Outcome::Blocked;
  }
  return --steps_ < 0 ? Outcome::Blocked : Outcome::Passed;
}

/// Whether every path to the end of `block` brings the value.
bool LoadForwarder::explore(BlockId block, const MemoryRange& place) {
  Finding& finding = findings_[block];
  if (finding.search == search_)
    return finding.place.base == place.base && finding.place.offset == place.offset;
  Value access = lastAccess_[block];
  const Outcome outcome = scan(access, place);
  if (outcome == Outcome::Blocked) return false;
  finding = {search_, access, {}, place};
  explored_.push_back(block);
  if (outcome == Outcome::Found) return true;
  const auto sources = flow_.graph.predecessors(block);
  return block != kEntryBlock && function_[place.base].block != block &&
         sources.size() <= kMostWaysIn &&
         std::ranges::all_of(sources, [&](BlockId source) { return explore(source, place); });
}

Value LoadForwarder::addPhi(BlockId block, Value& noted) {
  const Value phi = noted = function_.placeholder(type_);
  function_.insert(phi, block, function_.blocks[block].first);
  Vector<Value> inputs;
  for (const BlockId source : flow_.graph.predecessors(block)) inputs.push_back(valueAtEnd(source));
  function_.setPhiInputs(phi, inputs, flow_.graph.predecessors(block));
  return phi;
}

Value LoadForwarder::valueAtEnd(BlockId block) {
  Finding& finding = findings_[block];
  if (finding.value) return finding.value;
  if (finding.source)
    return finding.value = extract(finding.source, finding.place, function_.blocks[block].last);
  const auto sources = flow_.graph.predecessors(block);
  return sources.size() == 1 ? valueAtEnd(sources[0]) : addPhi(block, finding.value);
}

/// The value, if all paths bring one and the same.
Value LoadForwarder::soleValue(Value load, BlockId join) {
  Value only;
  for (const BlockId block : explored_) {
    const Value source = findings_[block].source;
    if (!source || source == load) continue;
    if (function_[source].is(MemSet)) return {};
    const Value value = valueIn(source);
    if (function_.typeOf(value) != type_ || (only && only != value)) return {};
    only = value;
  }
  const BlockId home = function_[only].block;
  return !home || (home != join && flow_.dominators.dominates(home, join)) ? only : Value();
}

/// What `place` is called on the edge from `source`.
MemoryRange LoadForwarder::placeFrom(BlockId source, BlockId join, const MemoryRange& place) {
  if (function_[place.base].block != join) return place;
  return placeAt(function_, phiInput(function_, place.base, source), place.offset, place.bytes,
                 place.tag);
}

bool LoadForwarder::mayReloadIn(BlockId source, BlockId join, Value load,
                                const MemoryRange& place) const {
  if (function_[load].block != join || !function_[function_.blocks[source].last].is(Jump) ||
      !fitsSigned(place.offset, 24))
    return false;
  // On the only way back to the top of a loop, it would run as often as before.
  const auto sources = flow_.graph.predecessors(join);
  if (flow_.graph.rank(source) >= flow_.graph.rank(join) && sources.size() == 2) return false;
  if (aliases_.isReadable(place, function_[load].access())) return true;
  for (Value access = earlierAccess_[load]; access; access = earlierAccess_[access]) {
    const Instruction& earlier = function_[access];
    if (earlier.block && earlier.hasEffect() && !earlier.is(Store) && !earlier.is(LifetimeMarker))
      return false;
  }
  return true;
}

void LoadForwarder::reloadIn(BlockId block, Value load, const MemoryRange& place) {
  Instruction copy = function_[load];
  copy.operands[0] = place.base;
  copy.immediate = static_cast<int32_t>(place.offset);
  builder_.insertBefore(function_.blocks[block].last);
  const Value reload = builder_.emit(copy);
  earlierAccess_.resize(function_.instructions.size());
  earlierAccess_[reload] = std::exchange(lastAccess_[block], reload);
  findings_[block] = {search_, reload, {}, place};
  explored_.push_back(block);
}

Value LoadForwarder::valueAtJoin(Value load, BlockId join, const MemoryRange& place) {
  const auto sources = flow_.graph.predecessors(join);
  const bool isRenamed = function_[place.base].block == join;
  if (sources.empty() || sources.size() > kMostWaysIn ||
      (isRenamed && !function_[place.base].is(Phi)))
    return {};
  ++search_;
  explored_.clear();
  BlockId lacking;
  // Back edges go first, so that a loop has the budget.
  for (size_t i = sources.size(); i-- > 0;) {
    const size_t before = explored_.size();
    if (explore(sources[i], placeFrom(sources[i], join, place))) continue;
    for (; explored_.size() > before; explored_.pop_back()) findings_[explored_.back()].search = 0;
    if (std::exchange(lacking, sources[i]) ||
        !mayReloadIn(lacking, join, load, placeFrom(lacking, join, place)))
      return {};
  }
  if (lacking && findings_[lacking].search == search_) return {};
  if (lacking) reloadIn(lacking, load, placeFrom(lacking, join, place));
  if (const Value only = isRenamed ? Value() : soleValue(load, join)) return only;
  Value phi;
  const bool isPassed = findings_[join].search == search_ && !findings_[join].source;
  return addPhi(join, isPassed ? findings_[join].value : phi);
}

Value LoadForwarder::valueOf(Value load) {
  const MemoryRange place = placeOf(function_, load);
  type_ = function_.typeOf(load);
  if (const Instruction& base = function_[place.base]; base.is(Address)) {
    if (const Data* data = facts_.constantAt(base.symbol()))
      return ModuleFacts::read(function_, *data, place.offset, type_);
  }
  if (load.index >= earlierAccess_.size()) return {};
  const Value value = search(load, place);
  if (value && fitsSigned(place.offset, 32)) {
    forwarded_.resize(earlierAccess_.size());
    forwarded_[load] = {place.base, static_cast<int32_t>(place.offset)};
  }
  return value;
}

Value LoadForwarder::search(Value load, const MemoryRange& place) {
  steps_ = kStepsOfASearch;
  BlockId block = function_[load].block;
  for (Value access = earlierAccess_[load];; access = lastAccess_[block]) {
    const Outcome outcome = scan(access, place);
    if (outcome != Outcome::Passed)
      return outcome == Outcome::Found ? extract(access, place, load) : Value();
    const auto sources = flow_.graph.predecessors(block);
    if (sources.size() != 1) return valueAtJoin(load, block, place);
    if (function_[place.base].block == block) return {};
    block = sources[0];
  }
}

bool LoadForwarder::isRedundant(Value store) {
  const Value value = function_[store].operands[1];
  if (store.index >= earlierAccess_.size() || !function_[value].is(Load)) return false;
  MemoryRange place = placeOf(function_, store);
  // A store may change the type of memory and nothing else.
  if (place.tag && place.tag != function_[value].aliasTag()) return false;
  place.tag = {};  // A store of another type may have taken the memory over.
  if (!placeOf(function_, value).covers(place)) return false;
  type_ = function_.typeOf(value);
  steps_ = kStepsOfASearch;
  Value access = earlierAccess_[store];
  return scan(access, place) == Outcome::Found && access == value;
}

}  // namespace tenon
