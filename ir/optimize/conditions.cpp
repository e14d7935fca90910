#include "tenon/ir/optimize/conditions.h"

#include <algorithm>

namespace tenon {
namespace {

using enum Opcode;

constexpr int kMostFactsTried = 8;
/// Finding the case of an edge takes a search.
constexpr size_t kMostCasesSearched = 64;

/// Two numbers are equal (1), or are ordered in one of four ways as signed and as unsigned ones.
unsigned outcomesOf(Condition condition) {
  constexpr std::array kOfEqSltSgtUltUgt{0b00001U, 0b00110U, 0b11000U, 0b01010U, 0b10100U};
  const auto code = static_cast<unsigned>(condition);
  return kOfEqSltSgtUltUgt[code / 2] ^ (code % 2 * 0b11111);
}

}  // namespace

std::optional<WrappedRange> WrappedRange::where(Condition condition, uint64_t bound,
                                                unsigned bits) {
  using enum Condition;
  const uint64_t mask = lowMask(bits);
  const uint64_t least = isSigned(condition) ? mask / 2 + 1 : 0;
  const uint64_t greatest = (least - 1) & mask;
  switch (withoutSign(condition)) {
    case Eq: return WrappedRange{bound, bound, mask};
    case Ule:
      return bound == greatest ? std::nullopt : std::optional(WrappedRange{least, bound, mask});
    case Uge:
      return bound == least ? std::nullopt : std::optional(WrappedRange{bound, greatest, mask});
    default: {
      const auto others = where(negated(condition), bound, bits);
      return others ? others->complement() : others;
    }
  }
}

std::optional<RangeTest> RangeTest::of(const Function& function, Condition condition, Value left,
                                       Value right) {
  const Instruction& bound = function[right];
  if (!bound.is(Constant) || !bound.type.isInteger()) return {};
  const auto range = WrappedRange::where(condition, bound.bits(), bound.type.bits());
  if (!range) return {};
  const Instruction& sum = function[left];
  if (!sum.is(Add) || !function[sum.operands[1]].is(Constant)) return RangeTest{left, *range};
  const uint64_t addend = function[sum.operands[1]].bits(), mask = range->mask;
  return RangeTest{sum.operands[0],
                   {(range->first - addend) & mask, (range->last - addend) & mask, mask}};
}

void Conditions::forgetOutside(BlockId block) {
  for (; !facts_.empty(); facts_.pop_back()) {
    const Fact& fact = facts_.back();
    if (fact.block && flow_.dominators.dominates(fact.block, block)) break;
    latest_[fact.subject] = fact.earlier;
  }
}

void Conditions::enter(BlockId block) {
  forgetOutside(block_ = block);
  const auto sources = flow_.graph.predecessors(block);
  if (sources.size() == 1) assumeEdge(sources[0], block, block);
}

void Conditions::leaveFor(BlockId target) {
  forgetOutside(block_);
  assumeEdge(block_, target, {});
}

void Conditions::assumeEdge(BlockId from, BlockId to, BlockId scope) {
  const Value last = function_.blocks[from].last;
  const auto edges = function_.edges(from);
  if (function_[last].is(Branch)) {
    assumeTruth(function_[last].operands[0], edges[0].target == to, scope, 2);
  } else if (function_[last].is(Switch) && edges.size() <= kMostCasesSearched &&
             edges[0].target != to && std::ranges::count(edges, to, &Edge::target) == 1) {
    const Value subject = function_.resolve(function_[last].operands[0]);
    const size_t edge = std::ranges::find(edges, to, &Edge::target) - edges.begin();
    add(subject, Condition::Eq,
        function_.constant(function_.typeOf(subject), function_.words(last)[edge - 1]), scope);
  }
}

void Conditions::assumeTruth(Value condition, bool holds, BlockId scope, int depth) {
  condition = function_.resolve(condition);
  const Instruction test = function_[condition];
  if (test.is(Compare)) {
    const Condition known = holds ? test.condition() : negated(test.condition());
    const Value left = function_.resolve(test.operands[0]);
    const Value right = function_.resolve(test.operands[1]);
    add(left, known, right, scope);
    add(right, swapped(known), left, scope);
  } else if (test.is(holds ? And : Or) && depth > 0) {
    assumeTruth(test.operands[0], holds, scope, depth - 1);
    assumeTruth(test.operands[1], holds, scope, depth - 1);
  }
  add(condition, Condition::Eq, truths_[holds], scope);
}

void Conditions::add(Value subject, Condition condition, Value other, BlockId scope) {
  if (!function_[subject].block) return;
  if (subject.index >= latest_.size()) latest_.resize(function_.instructions.size());
  latest_[subject] = facts_.add({subject, other, condition, scope, latest_[subject]});
}

std::optional<bool> Conditions::decide(Condition condition, Value left, Value right) const {
  unsigned possible = 0b11111;
  Id<Fact> id = latestAbout(left);
  for (int tried = 0; id && tried < kMostFactsTried; ++tried, id = facts_[id].earlier) {
    if (facts_[id].other != right) continue;
    possible &= outcomesOf(facts_[id].condition);
    if ((possible & ~outcomesOf(condition)) == 0) return true;
    if ((possible & outcomesOf(condition)) == 0) return false;
  }
  if (!function_[right].is(Constant) || (!latestAbout(left) && !function_[left].is(Add))) return {};
  const auto test = RangeTest::of(function_, condition, left, right);
  return test ? isWithin(*test) : std::nullopt;
}

std::optional<bool> Conditions::isWithin(const RangeTest& wanted) const {
  Id<Fact> id = latestAbout(wanted.subject);
  for (int tried = 0; id && tried < kMostFactsTried; ++tried, id = facts_[id].earlier) {
    const Instruction& bound = function_[facts_[id].other];
    if (!bound.is(Constant)) continue;
    const auto known = WrappedRange::where(facts_[id].condition, bound.bits(), bound.type.bits());
    if (known && wanted.range.contains(*known)) return true;
    if (known && wanted.range.complement().contains(*known)) return false;
  }
  return {};
}

Value Conditions::constantOf(Value value) const {
  const Id<Fact> id = latestAbout(value);
  const bool isKnown =
      id && facts_[id].condition == Condition::Eq && function_[facts_[id].other].is(Constant);
  return isKnown ? facts_[id].other : Value();
}

}  // namespace tenon
