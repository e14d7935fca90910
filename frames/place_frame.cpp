#include "tenon/frames/place_frame.h"

#include <algorithm>
#include <cassert>

#include "tenon/frames/frame_needs.h"
#include "tenon/frames/save_policy.h"
#include "tenon/frames/save_regions.h"
#include "tenon/ir/cost_model.h"

namespace tenon {
namespace {

cost::SavePrices pricesFor(const Function& function, const FramePlacement& placement) {
  constexpr float kAlways = 1.5F;
  constexpr cost::SavePrices kGuessed = cost::kGuessedPrices;
  if (placement.sparesCallers) return {kGuessed.site, kGuessed.shareOfPrologue, kAlways, kAlways};
  if (!function.entryCount || *function.entryCount == 0) return kGuessed;
  cost::SavePrices prices = cost::kMeasuredPrices;
  prices.site = std::clamp(cost::kRunsWorthASite / static_cast<float>(*function.entryCount),
                           prices.site, kGuessed.site);
  return prices;
}

bool isFramedThroughout(const MachineFunction& function) {
  return function.usesFramePointer || function.argumentSaveBytes != 0 ||
         function.policy.keepsFullFrame ||
         (function.policy.storesReturnAddress && function.registerFile->linkRegister);
}

void insertMarker(MachineFunction& function, BlockId block, uint32_t position,
                  MachineOpcode marker) {
  const MachineInstruction instruction{{.opcode = marker}};
  insertAt(function, block, position, std::span(&instruction, 1));
}

class FramePlacer {
 public:
  FramePlacer(MachineFunction& function, Frame& frame, const FramePlacement& placement)
      : function_(function),
        frame_(frame),
        placement_(placement),
        prices_(pricesFor(*function.source, placement)),
        theFrame_(function.registerFile->stackPointer),
        link_(RegisterSet::of({function.registerFile->linkRegister})) {}

  void run() {
    const bool wraps = function_.policy.shrinkWraps && function_.blocks.size() > 1;
    const FrameNeeds needs(function_, frame_);
    survey(needs);
    if (wraps && placement_.policy != nullptr) return followPolicy(needs);
    if (wraps && hasChoice()) return shrinkWrap(needs);
    negotiate([&](Register) { return function_.blocks[kEntryBlock].neverReturns ? 0.0F : 1.0F; });
    frame_.layOut(needs.use());
    frameEverything();
  }

 private:
  void frameEverything() {
    for (const BlockId block : function_.blocks.ids()) {
      if (!function_.code(block).back().has(machine_trait::kExit)) continue;
      insertMarker(function_, block, function_.code(block).size() - 1, generic::kLeaveFrame);
    }
    function_.blocks[kEntryBlock].isInsideFrame = false;
    insertMarker(function_, kEntryBlock, 0, generic::kEnterFrame);
  }

  void leaveToCallers(RegisterSet registers) {
    function_.leftToCallers |= registers & function_.negotiation.negotiable;
    written_ = written_ & frame_.mustRestore();
  }

  void negotiate(auto costOfSaving) {
    for (const Register reg : written_& function_.negotiation.negotiable) {
      const bool isLasting = !function_.negotiation.disposable.contains(reg);
      if (costOfSaving(reg) >= (isLasting ? prices_.lasting : prices_.scratch)) {
        leaveToCallers(RegisterSet::of({reg}));
      }
    }
  }

  /// Finds written_ and usual_, and negotiates what can be from the likeliest block that writes
  /// each register.
  void survey(const FrameNeeds& needs) {
    RegisterSet dearIfLasting;
    RegisterSet dearIfScratch;
    for (const BlockId block : function_.blocks.ids()) {
      const RegisterSet written = needs.written(block);
      const float chance = function_.blocks[block].chance;
      written_ |= written;
      hasCallOrSlot_ |= needs.hasCallOrSlot(block);
      if (function_.blocks[block].neverReturns) continue;
      usuallyNeedsFrame_ |= needs.hasCallOrSlot(block) && chance > 1 - prices_.site;
      if (chance > prices_.shareOfPrologue) usual_ |= written;
      if (chance >= prices_.lasting) dearIfLasting |= written;
      if (chance >= prices_.scratch) dearIfScratch |= written;
    }
    // An epilogue would undo the arguments of a tail call.
    leaveToCallers(written_ & (dearIfLasting | (dearIfScratch & function_.negotiation.disposable) |
                               needs.readByExits()));
  }

  bool entryNeedsFrame() const {
    return isFramedThroughout(function_) || usuallyNeedsFrame_ || !(written_ & usual_).empty();
  }

  bool hasChoice() const {
    return !(written_ - usual_ - link_).empty() ||
           (!entryNeedsFrame() && (hasCallOrSlot_ || !written_.empty()));
  }

  /// The cheaper, for each register, of two regions. `busy` ends up with the paths between.
  SaveRegions regionsAround(const SweptGraph& graph, SetsByBlock& busy, RegisterSet among) const {
    SaveRegions regions(function_, graph, busy, among, placement_.framedAtCalls);
    for (const Register reg : RegisterSet(among)) {
      if (regions.costOf(reg, prices_.site) < 3 * prices_.site) among.remove(reg);
    }
    if (among.empty()) return regions;
    among = among & fillPathsBetween(graph, busy);
    if (among.empty()) return regions;
    regions.takeCheaper({function_, graph, busy, among, placement_.framedAtCalls}, prices_.site);
    return regions;
  }

  /// Where several ways on need the frame, and little is lost by it, one prologue serves them all.
  void hoistFrame(const SweptGraph& graph, SetsByBlock& busy, float siteCost) const {
    IdVector<BlockId, float> chanceOfNeed(busy.size());
    for (size_t rank = graph.order().size(); rank-- > 0;) {
      const BlockId block = graph.order()[rank];
      float ways = 0;
      for (const MachineEdge& edge : function_.edges(block)) {
        chanceOfNeed[block] += edge.probability * chanceOfNeed[edge.target];
        ways += chanceOfNeed[edge.target] > 0 ? 1 : 0;
      }
      const float waste = function_.blocks[block].frequency * (1 - chanceOfNeed[block]);
      if (ways > 1 && waste < siteCost * (ways - 1)) busy[block].add(theFrame_);
      if (busy[block].contains(theFrame_)) chanceOfNeed[block] = 1;
    }
  }

  /// Adds the frame's region to `regions`, and gives how often its prologue runs.
  float addFrame(const SweptGraph& graph, const FrameNeeds& needs, SaveRegions& regions) const {
    const RegisterSet frame = RegisterSet::of({theFrame_});
    if (!entryNeedsFrame()) {
      SetsByBlock busy(regions.saved.size());
      for (const BlockId block : busy.ids()) {
        if (!(regions.saved[block] & written_).empty()) busy[block] = frame;
      }
      needs.addBusyFrame(graph, busy);
      hoistFrame(graph, busy, prices_.site);
      const SaveRegions own = regionsAround(graph, busy, frame);
      if (own.costOf(theFrame_, prices_.site) < 1 + 2 * prices_.site &&
          own.runs[theFrame_.index] < 1) {
        for (const BlockId block : busy.ids()) regions.saved[block] |= own.saved[block];
        return own.runs[theFrame_.index];
      }
    }
    for (RegisterSet& saved : regions.saved) saved |= frame;
    return 1;
  }

  void shrinkWrap(const FrameNeeds& needs) {
    const SweptGraph graph(function_);
    SetsByBlock busy = needs.busyRegisters(graph, written_ - usual_);
    SaveRegions regions = regionsAround(graph, busy, written_ - usual_);
    negotiate([&](Register reg) {
      return usual_.contains(reg) ? 1 : std::min(regions.runs[reg.index], 1.0F);
    });
    const float prologueRuns = addFrame(graph, needs, regions);
    const auto costSeparately = [&](Register reg) {
      return usual_.contains(reg) || link_.contains(reg) ? 2 : regions.costOf(reg, prices_.site);
    };
    negotiate([&](Register reg) { return std::min(costSeparately(reg), prologueRuns); });

    RegisterSet separate;
    for (const Register reg : written_) {
      if (costSeparately(reg) < prices_.shareOfPrologue * prologueRuns) separate.add(reg);
    }
    carryOut(graph, needs, regions.saved, separate);
  }

  void followPolicy(const FrameNeeds& needs) {
    leaveToCallers(written_);
    const SweptGraph graph(function_);
    SaveProblem problem(function_, graph, needs, written_, placement_.framedAtCalls);
    if (isFramedThroughout(function_)) problem.keepFrameIn(kEntryBlock);
    (*placement_.policy)(problem);
    auto [saved, separate] = problem.solution();
    carryOut(graph, needs, saved, separate);
  }

  void carryOut(const SweptGraph& graph, const FrameNeeds& needs, SetsByBlock& regions,
                RegisterSet separate) {
    const RegisterSet kept = separate | RegisterSet::of({theFrame_});
    for (const Register reg : separate) {
      const unsigned bytes =
          reg.isFloat() ? placement_.floatBytes : function_.registerFile->wordBytes;
      function_.separateSaves.push_back(
          {reg, function_.slots.add({Slot::Kind::Save, bytes, bytes})});
    }
    frame_.layOut(needs.use());
    const RegisterSet everywhere = RegisterSet::of({frame_.isEmpty() ? theFrame_ : Register()});
    for (RegisterSet& saved : regions) saved = (saved & kept) | everywhere;
    assert(std::ranges::all_of(graph.order(), [&](BlockId block) {
      const RegisterSet written = needs.written(block) & written_;
      const bool needsFrame = needs.hasCallOrSlot(block) || !(written | regions[block]).empty();
      return ((written & separate) - regions[block]).empty() &&
             needsFrame <= regions[block].contains(theFrame_);
    }));
    insertSaves(function_, graph, regions);
  }

  MachineFunction& function_;
  Frame& frame_;
  const FramePlacement& placement_;
  const cost::SavePrices prices_;
  const Register theFrame_;
  const RegisterSet link_;
  /// What the function writes and must restore, and those of them that most runs write.
  RegisterSet written_;
  RegisterSet usual_;
  bool hasCallOrSlot_ = false;
  bool usuallyNeedsFrame_ = false;
};

}  // namespace

void placeFrame(MachineFunction& function, Frame& frame, const FramePlacement& placement) {
  FramePlacer(function, frame, placement).run();
}

}  // namespace tenon
