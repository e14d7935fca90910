// Sharing with the block that falls through costs nothing, since the others had to jump anyway; nor
// does sharing a whole block. Any other sharing adds a jump, and is for rare paths.
#include "tenon/targets/emit/merge_tails.h"

#include <algorithm>
#include <cstring>

#include "tenon/ir/cost_model.h"

namespace tenon {
namespace {

constexpr unsigned kMostKeepersTried = 6;

using Code = std::span<const MachineInstruction>;

/// What is merged reports one cause, so that is compared too.
bool areAlike(const MachineFunction& function, const Operation& first, const Operation& second) {
  if (std::memcmp(&first, &second, offsetof(Operation, source)) != 0) return false;
  const auto termsOf = [&](CallId call) {
    const CallFacts& facts = function.calls[call];
    return std::tuple(facts.clobbers, facts.isUnderConvention, facts.glue, facts.keepsake,
                      facts.landingPad);
  };
  return first.immediate == second.immediate && !first.is(generic::kEnterFrame) &&
         !first.has(machine_trait::kUnique) &&
         (!first.call || termsOf(first.call) == termsOf(second.call));
}

/// Whether the last `length` instructions are whole groups, so that no flag is live before them.
bool startsAfresh(Code code, uint32_t length) {
  const auto isGrouped = [](const MachineInstruction& each) { return each.group != 0; };
  const auto after = std::find_if(code.end() - length, code.end(), isGrouped);
  const auto before = std::find_if(code.rbegin() + length, code.rend(), isGrouped);
  return after == code.end() || before == code.rend() || after->group != before->group;
}

uint32_t commonTail(const MachineFunction& function, Code first, Code second) {
  const auto ends =
      std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend(),
                    [&](const auto& a, const auto& b) { return areAlike(function, a, b); });
  auto length = static_cast<uint32_t>(ends.first - first.rbegin());
  while (length != 0 && !(startsAfresh(first, length) && startsAfresh(second, length))) --length;
  return length;
}

}  // namespace

Vector<MergedTail> mergeTails(const MachineFunction& function, std::span<const BlockId> order,
                              const std::function<bool(BlockId, BlockId)>& takesJump) {
  const auto bodyOf = [&](BlockId block) {
    return function.code(block).first(function.code(block).size() - 1);
  };
  struct Links {
    BlockId fallsIn;
    BlockId latestKeeper;   ///< Of those that jump here.
    BlockId earlierKeeper;  ///< The one before this, of those that jump where it does.
  };
  IdVector<BlockId, Links> links(function.blocks.size());
  Vector<uint32_t> jumpers;
  for (uint32_t i = 0; i < order.size(); ++i) {
    if (function.code(order[i]).back().opcode != generic::kJump) continue;
    const BlockId target = function.edges(order[i])[0].target;
    if (i + 1 < order.size() && order[i + 1] == target) {
      links[target].fallsIn = order[i];
    } else if (i != 0) {
      jumpers.push_back(i);
    }
  }

  Vector<MergedTail> tails;
  for (const uint32_t place : jumpers) {
    const BlockId block = order[place];
    const BlockId target = function.edges(block)[0].target;
    const Code body = bodyOf(block);
    const bool isRare =
        function.blocks[block].frequency < cost::kRareTailShare * function.blocks[target].frequency;
    MergedTail best{block, static_cast<uint32_t>(body.size())};
    const auto tryKeeper = [&](BlockId keeper, bool isFree) {
      const uint32_t length = commonTail(function, body, bodyOf(keeper));
      const bool pays =
          isFree || length == body.size() || (isRare && length >= cost::kLeastTailWorthAJump);
      if (!pays || body.size() - length >= best.ownCount) return;
      best = {block, static_cast<uint32_t>(body.size() - length), keeper,
              static_cast<uint32_t>(bodyOf(keeper).size() - length)};
    };
    if (links[target].fallsIn) tryKeeper(links[target].fallsIn, true);
    BlockId keeper = links[target].latestKeeper;
    for (unsigned tried = 0; keeper && tried < kMostKeepersTried; ++tried) {
      tryKeeper(keeper, false);
      keeper = links[keeper].earlierKeeper;
    }
    if (best.keeper && takesJump(block, place + 1 < order.size() ? order[place + 1] : BlockId())) {
      tails.push_back(best);
    } else {
      links[block].earlierKeeper = std::exchange(links[target].latestKeeper, block);
    }
  }
  return tails;
}

}  // namespace tenon
