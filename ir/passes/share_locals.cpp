// Stack colouring, after LLVM's pass of that name: locals that are never live at once become one.
//
//   a:  lifetime start %x;  call @f(%x);  lifetime end %x
//   b:  lifetime start %y;  call @g(%y);  lifetime end %y      // %y becomes %x
//
// A local may be live from each of its births to the ends that follow, along any path. Of two
// locals that are live together, one was live at a birth of the other, so only births are compared.
// The largest locals choose first, and each joins the smallest host that it does not interfere
// with.
//
// The addresses themselves are replaced, so every later pass sees which accesses overlap.
#include <algorithm>
#include <bit>
#include <string>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

/// A marker, or another instruction that names a local.
struct LocalEvent {
  enum class Kind : uint8_t { Start, End, Effect, Mention };
  Value user;
  uint32_t operand;
  BlockId block;
  Kind kind;
};
/// A run of events, which are numbered in reverse postorder.
using EventRun = Slice;

/// Says where a local may be live, in terms of the events of all.
class LocalLiveness {
 public:
  LocalLiveness(const Function& function, const IdVector<LocalId, Flag>& isScoped)
      : graph_(function), blocks_(function.blocks.size()), eventsOf_(function.locals.size()) {
    for (const BlockId block : graph_.order()) {
      const auto first = static_cast<uint32_t>(events_.size());
      for (const Value value : function.instructionsOf(block)) {
        const auto isLocal = [&](Value each) { return function[each].is(Opcode::LocalAddress); };
        if (anyOperand(function[value], isLocal) | function[value].has(trait::kList))
          note(function, value, isScoped);
      }
      blocks_[block].events = {first, static_cast<uint32_t>(events_.size() - first)};
    }
    findCycles();
  }

  /// A second return from a call arrives by an edge that the flow graph lacks.
  bool isTrustworthy() const { return !returnsTwice_; }
  size_t eventCount() const { return events_.size(); }
  const LocalEvent& event(uint32_t number) const { return events_[number]; }
  std::span<const uint32_t> eventsOf(LocalId local) const { return eventsOf_[local]; }
  size_t size() const { return events_.size() + blocks_.size(); }
  std::span<const uint32_t> births() const { return births_; }
  std::span<const EventRun> runs() const { return runs_; }

  /// Fills births() and runs(), unless that takes more than `steps`.
  bool analyse(LocalId local, size_t steps) {
    births_.clear();
    runs_.clear();
    ends_.clear();
    pending_.clear();
    findBirthsAndEnds(local);
    size_t taken = 0;
    const auto liveFrom = [&](uint32_t event, BlockId block) {
      const uint32_t limit = blocks_[block].events.first + blocks_[block].events.count;
      const auto end = std::ranges::lower_bound(ends_, event);
      const bool survives = end == ends_.end() || *end >= limit;
      runs_.push_back({event, (survives ? limit : *end) - event});
      taken += 1 + runs_.back().count;
      if (!survives) return;
      for (const BlockId next : graph_.successors(block)) {
        if (std::exchange(blocks_[next].liveIn, local) != local) pending_.push_back(next);
        ++taken;
      }
    };
    for (const uint32_t birth : births_) {
      const bool isCovered = !runs_.empty() && birth < runs_.back().first + runs_.back().count;
      if (!isCovered) liveFrom(birth, events_[birth].block);
    }
    for (size_t next = 0; next < pending_.size() && taken <= steps; ++next) {
      liveFrom(blocks_[pending_[next]].events.first, pending_[next]);
    }
    return !births_.empty() && taken <= steps;
  }

 private:
  using enum LocalEvent::Kind;
  struct BlockFacts {
    EventRun events;
    LocalId liveIn;  ///< The latest to be found so.
    bool mayRepeat = false;
  };

  void note(const Function& function, Value value, const IdVector<LocalId, Flag>& isScoped) {
    const Instruction& user = function[value];
    returnsTwice_ |= user.is(Opcode::Call) & ((user.detail & call::kReturnsTwice) != 0);
    const auto operands = function.operands(value);
    for (const Value& operand : operands) {
      const Instruction& address = function[operand];
      if (!address.is(Opcode::LocalAddress) || !isScoped[address.local()]) continue;
      LocalEvent::Kind kind = user.hasEffect() ? Effect : Mention;
      if (user.is(Opcode::LifetimeMarker)) kind = user.detail == kEndsLifetime ? End : Start;
      eventsOf_[address.local()].push_back(static_cast<uint32_t>(events_.size()));
      events_.push_back(
          {value, static_cast<uint32_t>(&operand - operands.data()), user.block, kind});
    }
  }

  /// A block can be reached from itself or a later one only if a retreating edge spans it.
  void findCycles() {
    uint32_t earliest = UINT32_MAX;
    for (auto rank = static_cast<uint32_t>(graph_.order().size()); rank-- > 0;) {
      const BlockId block = graph_.order()[rank];
      for (const BlockId next : graph_.successors(block)) {
        earliest = std::min(earliest, graph_.rank(next));
      }
      blocks_[block].mayRepeat = earliest <= rank;
    }
  }

  /// C starts a variable where it is declared, which may be long before the one branch that uses
  /// it. If nothing can know its address at its only start, it is born where it is named instead.
  /// Whatever may write to a local is a birth in any case, even outside its markers.
  void findBirthsAndEnds(LocalId local) {
    const Vector<uint32_t>& own = eventsOf_[local];
    const auto isStart = [&](uint32_t event) { return events_[event].kind == Start; };
    const auto starts = std::ranges::count_if(own, isStart);
    const auto isUse = [&](uint32_t event) {
      return events_[event].kind == Effect || events_[event].kind == Mention;
    };
    if (starts == 0 || std::ranges::none_of(own, isUse)) return;
    const bool waitsForUse =
        starts == 1 && isStart(own[0]) && !blocks_[events_[own[0]].block].mayRepeat;
    for (const uint32_t event : own) {
      const LocalEvent::Kind kind = events_[event].kind;
      if (kind == End) ends_.push_back(event);
      if (kind == Effect || kind == (waitsForUse ? Mention : Start)) births_.push_back(event);
    }
  }

  const FlowGraph graph_;
  IdVector<BlockId, BlockFacts> blocks_;
  Vector<LocalEvent> events_;
  IdVector<LocalId, Vector<uint32_t>> eventsOf_;
  bool returnsTwice_ = false;

  // Of the latest local.
  Vector<uint32_t> births_;
  Vector<uint32_t> ends_;
  Vector<EventRun> runs_;
  Vector<BlockId> pending_;
};

/// The locals that keep their own room, with the liveness of all that have moved in.
class Hosts {
 public:
  Hosts(const Function& function, const LocalLiveness& liveness)
      : function_(function), liveness_(liveness) {}

  /// Gives the host of the local whose liveness is the latest, which may be itself.
  LocalId place(LocalId local) {
    for (size_t group = groups_.size(); group-- > 0;) {
      for (uint64_t free = membersOf(group) & ~interfering(groups_[group]); free != 0;) {
        const unsigned bit = std::bit_width(free) - 1;
        const size_t host = group * kGroupSize + bit;
        if (suits(function_.locals[hosts_[host]], function_.locals[local])) return moveIn(host);
        free ^= 1ULL << bit;
      }
    }
    if (hosts_.size() == kMostHosts) return local;
    if (hosts_.size() % kGroupSize == 0) groups_.emplace_back(liveness_.eventCount());
    hosts_.push_back(local);
    return moveIn(hosts_.size() - 1);
  }

 private:
  static constexpr size_t kGroupSize = 64;
  /// Keeps time and memory linear.
  static constexpr size_t kMostHosts = 16 * kGroupSize;
  /// One bit for each host of a group.
  struct AtEvent {
    uint64_t live = 0;
    uint64_t born = 0;
  };
  using Group = Vector<AtEvent>;

  uint64_t membersOf(size_t group) const {
    const size_t count = hosts_.size() - group * kGroupSize;
    return count >= kGroupSize ? ~0ULL : (1ULL << count) - 1;
  }

  uint64_t interfering(const Group& group) const {
    uint64_t hosts = 0;
    for (const uint32_t birth : liveness_.births()) hosts |= group[birth].live;
    for (const EventRun run : liveness_.runs()) {
      for (const AtEvent& event : run.in(group)) hosts |= event.born;
    }
    return hosts;
  }

  bool suits(const Local& host, const Local& guest) const {
    // Under a stack protector, larger locals stay above a scalar, out of its way when they overrun.
    if (function_.needsStackProtector && !guest.isArray && guest.bytes != host.bytes) return false;
    // A small local saves little in a large or over-aligned one, and takes longer code to reach.
    constexpr uint64_t kSmall = 128;
    constexpr uint64_t kMostWaste = 8;
    const auto isOverAligned = [&](const Local& local) {
      return local.alignment > 2 * function_.pointerType().bytes();
    };
    if (guest.bytes <= kSmall && isOverAligned(host) != isOverAligned(guest)) return false;
    return host.bytes <= kSmall || host.bytes / kMostWaste <= guest.bytes;
  }

  LocalId moveIn(size_t host) {
    Group& group = groups_[host / kGroupSize];
    const uint64_t bit = 1ULL << host % kGroupSize;
    for (const uint32_t birth : liveness_.births()) group[birth].born |= bit;
    for (const EventRun run : liveness_.runs()) {
      for (AtEvent& event : run.in(group)) event.live |= bit;
    }
    return hosts_[host];
  }

  const Function& function_;
  const LocalLiveness& liveness_;
  Vector<LocalId> hosts_;  ///< The largest first.
  Vector<Group> groups_;
};

/// The locals that have markers and can rely on them. One that a marker may reach through an
/// offset, a phi or a select cannot.
IdVector<LocalId, Flag> findScopedLocals(const Function& function, std::span<const Value> markers) {
  IdVector<LocalId, Flag> isScoped(function.locals.size());
  Vector<Value> unclear;
  for (const Value marker : markers) {
    const Value operand = function[marker].operands[0];
    if (function[operand].is(Opcode::LocalAddress) && function[operand].immediate == 0) {
      const Local& local = function.locals[function[operand].local()];
      isScoped[function[operand].local()] =
          local.bytes != 0 && local.references == 0 && !local.isCaptured && !local.isGuard;
    } else {
      unclear.push_back(operand);
    }
  }
  IdVector<Value, Flag> isSeen(unclear.empty() ? 0 : function.instructions.size());
  for (size_t next = 0; next < unclear.size(); ++next) {
    const Value value = unclear[next];
    if (std::exchange(isSeen[value], true)) continue;
    const Instruction& source = function[value];
    if (source.is(Opcode::LocalAddress)) isScoped[source.local()] = false;
    if (source.has(trait::kPure) || source.is(Opcode::Phi) || source.is(Opcode::Opaque))
      appendTo(unclear, function.operands(value));
  }
  return isScoped;
}

/// The name is for people to read, so it lists only a few.
void joinNames(Function& function, LocalId guest, LocalId host) {
  constexpr size_t kLongName = 40;
  constexpr std::string_view kMore = ", ...";
  std::string names(function.nameOf(host));
  const std::string_view name = function.nameOf(guest);
  if (name.empty() || names.ends_with(kMore)) return;
  if (names.size() >= kLongName) return function.setName(host, names.append(kMore));
  function.setName(host, names.append(names.empty() ? "" : ", ").append(name));
}

void mergeLocal(Function& function, const LocalLiveness& liveness, LocalId guest, LocalId host) {
  Local& room = function.locals[host];
  room.alignment = std::max(room.alignment, function.locals[guest].alignment);
  function.locals[guest] = {0, 1};
  joinNames(function, guest, host);
  for (const uint32_t number : liveness.eventsOf(guest)) {
    const LocalEvent& event = liveness.event(number);
    const int32_t offset = function[function.operands(event.user)[event.operand]].immediate;
    const Value address = function.address(host, offset);
    function.operands(event.user)[event.operand] = address;
  }
}

void colourLocals(Function& function, std::span<const Value> markers) {
  const IdVector<LocalId, Flag> isScoped = findScopedLocals(function, markers);
  Vector<LocalId> order;
  for (const LocalId local : function.locals.ids())
    order.pushIf(isScoped[local] && !function.locals[local].isPinned, local);
  if (order.size() < 2) return;
  std::ranges::sort(order, [&](LocalId first, LocalId second) {
    return std::pair(function.locals[second].bytes, first) <
           std::pair(function.locals[first].bytes, second);
  });

  LocalLiveness liveness(function, isScoped);
  if (!liveness.isTrustworthy()) return;
  // Among thousands of locals, one that lives very long keeps its room: that keeps time linear.
  constexpr size_t kLeastSteps = 4096;
  constexpr size_t kWholeWalks = 128;
  const size_t steps = kLeastSteps + kWholeWalks * liveness.size() / order.size();
  Hosts hosts(function, liveness);
  IdVector<LocalId, LocalId> hostOf(function.locals.size());
  for (const LocalId local : order) {
    if (!liveness.analyse(local, steps)) continue;
    const LocalId host = hosts.place(local);
    if (host != local) mergeLocal(function, liveness, local, hostOf[local] = host);
  }
  relocateLocals(function, [&](Binding& binding) {
    if (const LocalId host = hostOf[binding.source.local()]) binding.source.index = host.index;
  });
}

}  // namespace

void shareLocals(Function& function) {
  if (function.locals.empty()) return;
  static constexpr OpcodeSet kMarkers{Opcode::LifetimeMarker};
  const Vector<Value> markers = instructionsWith(function, kMarkers);
  if (markers.empty()) return;
  function.resolveAliases();
  colourLocals(function, markers);
  for (const Value marker : markers) function.remove(marker);
}

}  // namespace tenon
