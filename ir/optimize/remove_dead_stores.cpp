// Dead-store elimination. A write is dead if nothing reads its bytes before a later one in the same
// block covers them, or their local's life ends; or if its local is private and never read at all.
#include <algorithm>

#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/optimize/aliases.h"
#include "tenon/ir/optimize/optimize.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

constexpr size_t kMostDeadPlaces = 16;

bool isPlainWrite(const Instruction& instruction) {
  return (instruction.is(Store) || isFill(instruction)) && instruction.access().isPlain();
}

/// In a record of captured variables, a marker speaks only of the first.
bool endsWholeLocal(const Function& function, const Instruction& marker) {
  return marker.detail == kEndsLifetime &&
         !function.locals[function[marker.operands[0]].local()].isCaptured;
}

IdVector<LocalId, Flag> findUnreadLocals(Function& function, const Aliases& aliases) {
  IdVector<LocalId, Flag> isUnread(function.locals.size());
  for (const LocalId local : isUnread.ids())
    isUnread[local] = aliases.isPrivate(local) && function.locals[local].bytes != 0;
  if (std::ranges::count(isUnread, true) == 0) return isUnread;
  for (const Value value : function.instructions.ids()) {
    const Instruction& each = function[value];
    if (!each.block || !(each.is(Load) || each.is(MemCopy) || each.is(MemMove))) continue;
    if (const LocalId local =
            aliases.localOf(each.is(Load) ? placeOf(function, value) : sourceOf(function, value)))
      isUnread[local] = false;
  }
  return isUnread;
}

bool isRemovableCall(const Function& function, Value value, const UseCounts& uses) {
  constexpr uint8_t kHarmless = call::kFinishes | call::kNeverUnwinds;
  const Instruction& each = function[value];
  return each.is(Call) && uses[value] == 0 && (each.detail & call::kReadsOnly) != 0 &&
         (each.promises() & kHarmless) == kHarmless && !function.isInvoked(value);
}

}  // namespace

void removeDeadStores(Function& function, const ModuleFacts& facts) {
  const UseCounts uses = removeDeadCode(function);
  const Aliases aliases(function, facts);
  const IdVector<LocalId, Flag> isUnread = findUnreadLocals(function, aliases);
  Vector<MemoryRange> dead;
  for (const Block& block : function.blocks) {
    dead.clear();
    bool isFrameDead = block.last && function[block.last].is(Return) && !returnsStruct(function);
    for (Value next = block.last ? function[block.last].previous : Value(); next;) {
      const Value value = std::exchange(next, function[next].previous);
      const Instruction each = function[value];
      if (!each.hasEffect() && !each.is(Load)) continue;
      if (isRemovableCall(function, value, uses)) {
        function.remove(value);
        continue;
      }
      if (isPlainWrite(each) ||
          (each.is(LifetimeMarker) && function[each.operands[0]].is(LocalAddress))) {
        const MemoryRange place = placeOf(function, value);
        const LocalId local = aliases.localOf(place);
        const auto covers = [&](const MemoryRange& later) {
          // The reads in between were ruled out by the type of the later store.
          return (later.covers(place) && (!later.tag || later.tag == place.tag)) ||
                 (later.bytes == MemoryRange::kUnbounded && local &&
                  aliases.localOf(later) == local);
        };
        if ((local && isUnread[local]) ||
            (isPlainWrite(each) && ((local && isFrameDead) || std::ranges::any_of(dead, covers)))) {
          if (local && isPlainWrite(each)) forgetLocal(function, local, each.block, value);
          function.remove(value);
          continue;
        }
        if (dead.size() == kMostDeadPlaces) dead.erase(dead.begin());
        dead.pushIf(isPlainWrite(each) ? place.bytes != MemoryRange::kUnbounded
                                       : endsWholeLocal(function, each),
                    place);
      }
      if (each.is(Store) && isPlainWrite(each)) continue;
      isFrameDead &= each.is(LifetimeMarker) || each.is(MemSet);
      eraseIf(dead, [&](const MemoryRange& place) { return aliases.mayRead(value, place); });
    }
  }
}

}  // namespace tenon
