#include "tenon/targets/debug/variable_flow.h"

#include <algorithm>

namespace tenon {
namespace {

// These keep time linear. What lies beyond them is forgotten.
constexpr size_t kMostFacts = 1024;
constexpr size_t kMostCellsOfASet = 6;

/// Gives whether anything went.
bool intersect(Vector<uint64_t>& facts, const Vector<uint64_t>& others) {
  const size_t before = facts.size();
  const uint64_t* other = others.begin();
  eraseIf(facts, [&](uint64_t fact) {
    while (other != others.end() && *other < fact) ++other;
    return other == others.end() || *other != fact;
  });
  return facts.size() != before;
}

}  // namespace

void VariableFlow::touch(ThingId thing) {
  touched_.pushIf(!std::exchange(links_[thing].isTouched, true), thing);
}

void VariableFlow::noteChange(ThingId thing) {
  if (things_[thing].is(Thing::Kind::Piece)) changed.push_back(thing);
  for (ThingId other = links_[thing].next; other != thing; other = links_[other].next)
    changed.pushIf(things_[other].is(Thing::Kind::Piece), other);
}

void VariableFlow::leave(ThingId thing) {
  Link& link = links_[thing];
  if (link.next == thing) return;
  if (isSolved_) things_[thing].isCell() ? noteChange(thing) : changed.push_back(thing);
  links_[link.previous].next = link.next;
  links_[link.next].previous = link.previous;
  link.next = link.previous = thing;
}

bool VariableFlow::unite(ThingId first, ThingId second) {
  if (links_[first].next != first) {
    for (ThingId other = second; (other = links_[other].next) != second;) {
      if (other == first) return false;
    }
  }
  touch(first);
  touch(second);
  const ThingId afterFirst = links_[first].next, afterSecond = links_[second].next;
  links_[links_[first].next = afterSecond].previous = first;
  links_[links_[second].next = afterFirst].previous = second;
  return true;
}

void VariableFlow::forget(ThingId piece) {
  const Binding& form = formOf(piece);
  for (ThingId id = latestPieces_[form.variable]; id; id = pieces_[things_[id].index].next) {
    if (links_[id].next != id && formOf(id).fragment.overlaps(form.fragment)) leave(id);
  }
}

void VariableFlow::clobber(PointId point) {
  const RegisterSet written = writtenAt(point);
  const bool isCall = points_[point].has(machine_trait::kCall);
  for (const Register reg : written) leave(thingOf(reg));
  if (!isCall) return;
  // A callee may keep only part of a float register.
  for (const Register reg :
       machine_.registerFile->allocatable - written - RegisterSet::all(RegisterClass::General)) {
    bool isWide = false;
    forEachEqual(thingOf(reg), [&](ThingId other) { isWide |= things_[other].bytes > 8; });
    if (isWide) leave(thingOf(reg));
  }
  // A collector moves objects, and corrects only the references that are needed.
  for (size_t i = 0; function_.module->usesReferences && i < touched_.size(); ++i) {
    const Thing& thing = things_[touched_[i]];
    if (thing.is(Thing::Kind::Piece) ? formOf(touched_[i]).source.type.isReference()
                                     : thing.is(Thing::Kind::Virtual) &&
                                           machine_.virtuals[VirtualId(thing.index)].isReference)
      leave(touched_[i]);
  }
}

void VariableFlow::runUntil(uint32_t end) {
  for (; nextAction_ < end; ++nextAction_) {
    const auto [kind, to, from] = actions_[nextAction_];
    switch (kind) {
      case Action::Kind::Bind:
        forget(to);
        if (!from || isShared_) break;
        unite(to, from);
        if (isSolved_) changed.push_back(to);
        break;
      case Action::Kind::Copy: leave(to); [[fallthrough]];
      case Action::Kind::Unite:
        if (!from) break;
        unite(to, from);
        if (isSolved_) noteChange(to);
        break;
      case Action::Kind::Clobber: clobber(PointId(from.index));
    }
  }
}

void VariableFlow::load(const Facts& facts) {
  for (const ThingId thing : touched_) {
    links_[thing] = {thing, thing};
    changed.pushIf(isSolved_ && things_[thing].is(Thing::Kind::Piece), thing);
  }
  touched_.clear();
  for (const uint64_t fact : facts) {
    const ThingId holder(fact >> 32);
    unite(holder, ThingId(fact));
    changed.pushIf(isSolved_, holder);
  }
}

/// A scope that lies wholly ahead may be bound already. One that a loop leads back to is bound
/// anew.
VariableFlow::Extent VariableFlow::extentAfter(BlockId block) const {
  Extent extent;
  for (BlockId next : graph_.successors(block)) {
    if (!points_.turnOf(points_.firstOf(next)) && graph_.successors(next).size() == 1)
      next = graph_.successors(next)[0];
    const uint32_t rank = graph_.rank(next);
    if (!points_.turnOf(points_.firstOf(next))) return {0, UINT32_MAX};
    extent.add({rank, rank > graph_.rank(block) ? UINT32_MAX : rank});
  }
  return extent;
}

void VariableFlow::save(BlockId block, Facts& facts, Extent wanted) {
  const uint32_t rank = graph_.rank(block);
  facts.clear();
  for (const ThingId first : touched_) {
    if (!links_[first].isTouched || links_[first].next == first) continue;
    ThingId awaited;
    for (ThingId id = first; std::exchange(links_[id].isTouched, false); id = links_[id].next) {
      const Thing& thing = things_[id];
      if (thing.isCell()) {
        cells_.pushIf(cells_.size() < kMostCellsOfASet, id);
      } else if (thing.is(Thing::Kind::Piece)) {
        holders_.pushIf(pieceExtents_[thing.index].overlaps(wanted), id);
      } else if (const BoundVirtual& value = virtuals_[VirtualId(thing.index)];
                 value.firstRank > rank) {
        awaited = id;  // It has sunk below its binding.
      } else {
        holders_.pushIf(value.lastRank > rank, id);
      }
    }
    cells_.pushIf(cells_.empty() && awaited, awaited);
    for (const ThingId holder : holders_) {
      for (const ThingId cell : cells_) facts.push_back(uint64_t{holder.index} << 32 | cell.index);
    }
    holders_.clear();
    cells_.clear();
  }
  for (const ThingId thing : touched_) links_[thing].isTouched = true;
  facts.resize(std::min(facts.size(), kMostFacts));
  std::ranges::sort(facts);
}

void VariableFlow::enter(BlockId block) {
  // What holds at the end of its only predecessor need not be built again.
  const auto from = graph_.predecessors(block);
  if (from.size() == 1 && from[0] == walked_ && !isShared_ && !machine_.invokes(walked_)) {
    runUntil(endOf(walked_));
  } else {
    load(onEntry_[block]);
  }
  walked_ = block;
  for (const uint64_t fact : liveOnEntry_[block]) {
    if (unite(ThingId(fact >> 32), ThingId(fact)) && isSolved_) noteChange(ThingId(fact));
  }
  isShared_ = false;
  nextAction_ = actionsOf_[points_.firstOf(block)].first;
}

void VariableFlow::advanceTo(PointId point) { runUntil(actionsOf_[point].firstEffect); }

void VariableFlow::solve() {
  onEntry_.resize(machine_.blocks.size());
  enum class State : uint8_t { Unreached, Pending, Settled };
  IdVector<BlockId, State> states(machine_.blocks.size());
  states[kEntryBlock] = State::Pending;
  Facts facts;
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    for (const BlockId block : graph_.order()) {
      const auto successors = graph_.successors(block);
      if (std::exchange(states[block], State::Settled) != State::Pending || successors.empty())
        continue;
      enter(block);
      runUntil(endOf(block));
      save(block, facts, extentAfter(block));
      for (size_t i = 0; i < successors.size(); ++i) {
        if (i == kUnwindEdge && machine_.invokes(block)) {
          for (const Register reg :
               machine_.registerFile->allocatable - machine_.landing.value().restored)
            leave(thingOf(reg));
          save(block, facts, extentAfter(block));
        }
        const BlockId next = successors[i];
        if (states[next] == State::Unreached) {
          onEntry_[next] = facts;
        } else if (!intersect(onEntry_[next], facts)) {
          continue;
        }
        states[next] = State::Pending;
        hasChanged |= graph_.rank(next) <= graph_.rank(block);
      }
    }
  }
  load({});
  walked_ = {};
  isSolved_ = true;
}

void VariableFlow::share(const MergedTail& tail) {
  const auto pointIn = [&](BlockId block, uint32_t place) {
    return PointId(points_.firstOf(block).index + place);
  };
  advanceTo(pointIn(tail.keeper, tail.entry));
  const uint32_t resumed = nextAction_;
  Facts facts, others;
  save(tail.keeper, facts);
  walked_ = {};
  enter(tail.block);
  advanceTo(pointIn(tail.block, tail.ownCount));
  save(tail.block, others);
  intersect(facts, others);
  load(facts);
  const uint32_t end = endOf(tail.block);
  for (; nextAction_ < end; ++nextAction_) {
    if (actions_[nextAction_].kind == Action::Kind::Bind) forget(actions_[nextAction_].to);
  }
  nextAction_ = resumed;
  isShared_ = true;
}

}  // namespace tenon
