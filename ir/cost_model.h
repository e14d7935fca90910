// The cost model: each tuned constant that decides what code is written, with what it trades.
// Limits that only bound compile time stand beside the loops that they bound.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tenon::cost {

// Branches. Guessing how often edges run, without a profile.

/// Against one exit. More trips weigh a loop's values above those around it.
inline constexpr uint32_t kTripsOfALoop = 31;
/// The same for one that lies in another loop, or that calls: those mostly turn only a few times.
inline constexpr uint32_t kTripsOfAShortLoop = 10;
/// The odds of an edge to a call, against one of its kind that leads to none.
inline constexpr float kOddsOfACall = 0.6F;

// Switches. Compare chains against jump tables.

/// Fewer ranges are quicker to compare than to look up.
inline constexpr size_t kMinTableRanges = 4;
/// A table's bytes, against the comparisons that it saves.
inline constexpr int64_t kMaxEntriesForEachCase = 10;
/// Entries added to start a table at zero, against a subtraction.
inline constexpr int64_t kMaxTablePadding = 8;
/// Tests in a row, against a binary search.
inline constexpr size_t kMaxClustersInARun = 3;
/// A test of its own costs a third of what a table does, and pays from about that share on.
inline constexpr double kLeastShareToPeel = 0.36;

// Inlining. Code size against calls. Sizes are in IR instructions.

/// Always copied: about the size of a call.
inline constexpr size_t kTinyLeaf = 10;
/// Copied where a profile shows that it pays,
inline constexpr size_t kLargestHotLeaf = 80;
/// which is if the call runs this often for each instruction that the copy adds.
inline constexpr double kRunsWorthACopy = 100;

/// A call's size, besides one for its callee and for each argument: it costs jumps and registers.
inline constexpr uint32_t kSizeOfACall = 3;
/// What a callee that calls others spends on its frame.
inline constexpr uint32_t kSizeOfAFrame = 6;
/// The optimiser lets a call grow by this much,
inline constexpr uint32_t kGrowthOfACall = 30;
/// or by this much in a loop,
inline constexpr uint32_t kGrowthInALoop = 60;
/// and by this much more if the source says `inline`.
inline constexpr uint32_t kGrowthIfHinted = 20;
inline constexpr uint32_t kLargestHotCopy = 120;
/// A call that runs less often than this, for each run of its function, stays a call.
inline constexpr float kColdCall = 0.02F;
/// Constant arguments may shrink a callee of up to this size enough.
inline constexpr uint32_t kLargestSpecialized = 1000;
/// A function with one caller moves there for nothing, but is optimised once more each time.
inline constexpr uint32_t kLargestMoved = 200;
inline constexpr uint32_t kLargestMovedIntoLoop = 1000;
inline constexpr unsigned kMostMoves = 4;
/// Bytes of locals, which the caller's frame then holds for the whole of its run.
inline constexpr uint64_t kLargestCopiedFrame = 1024;
inline constexpr uint64_t kLargestFrameCopiedIntoRecursion = 128;

// The optimiser's other copies, against branches and accesses. Sizes are as for inlining.

/// Copied to take an edge past the branches that it decides.
inline constexpr uint32_t kLongestThread = 6;
/// Instructions and selections that run in any case, in place of a branch;
inline constexpr unsigned kMostSpeculated = 3;
/// unless that is known to go one way this many times as often.
inline constexpr uint32_t kOddsOfAPredictableBranch = 16;
/// Copied in front of a loop, so that it is tested at the bottom.
inline constexpr uint32_t kLargestRotatedTest = 20;
/// What is left of all the trips of a loop that is unrolled, and how many those may be.
inline constexpr uint32_t kLargestUnrolledLoop = 200;
inline constexpr unsigned kMostUnrolledTrips = 32;
/// Accesses that stand in for one copy of a local, and for one load or store.
inline constexpr unsigned kMostPiecesOfACopy = 24;
inline constexpr unsigned kMostPiecesOfAScalar = 4;

// Loops. Work in a loop against registers that live throughout it. Costs are in instructions for
// each trip.

/// Kept from hoisted values, for those within one trip.
inline constexpr int kWorkingRegisters = 4;
/// Of one more induction variable,
inline constexpr float kStepCost = 1;
/// and of the product that it replaces.
inline constexpr float kMultiplyCost = 1.5F;
/// What a change must save, to pay for its set-up and its register;
inline constexpr float kLeastLoopGain = 0.2F;
/// and where that register must be callee-saved.
inline constexpr float kLeastGainAmongCalls = 0.9F;
/// Each takes a register.
inline constexpr size_t kMaxNewVariables = 6;

// Sinking. Running less often, against keeping operands alive for longer.

/// A block is worth moving to when it runs at most this share of the time,
inline constexpr float kColder = 0.9F;
/// and this is worth another live register.
inline constexpr float kMuchColder = 0.3F;
/// A block is reordered if this many of its values are live at once, which is sure to spill,
inline constexpr unsigned kLeastPressureToReorder = 48;
/// and if that leaves at most this share of them. The given order hides latencies better.
inline constexpr float kMostPressureAfterReordering = 0.75F;

// Constants. Making a constant in a loop, against a register that holds it throughout.

/// A block that runs on fewer of a loop's turns earns no register.
inline constexpr float kLeastShareOfTurns = 0.2F;
/// How much more often than the loop is entered the use must run.
inline constexpr float kLeastHoistingGain = 1.5F;

// Allocation. Costs are in accesses to memory.

/// Rematerialising needs no store, and no memory access.
inline constexpr float kConstantDiscount = 0.5F;
/// A slot that stands in for a register operand costs an access but no instruction.
inline constexpr float kFoldedDiscount = 0.75F;
/// A value with one definition is stored at most once, so leaving a register costs it little.
inline constexpr float kSingleStoreCost = 0.4F;
/// What an obstacle counts against the uses behind it, in bounding the search for a region. Less
/// searches further.
inline constexpr float kObstacleWeight = 2;
/// In choosing a region's register: being free where the uses are, against elsewhere,
inline constexpr float kUseEmphasis = 3;
/// and saving a move.
inline constexpr float kHintBonus = 1.05F;
/// Registers tried for each region: compile time against spills.
inline constexpr unsigned kRegionCandidates = 2;
/// Likewise, what an interval must cost in a slot to outbid others or to seek a region;
inline constexpr float kLeastHotCost = 0.5F;
/// or with a profile, what it must cost over all runs.
inline constexpr float kLeastHotAccesses = 100;
/// This many uses earn a region even if they are rare, as their reloads would lengthen the code.
inline constexpr uint32_t kUsesWorthARegion = 8;
/// A border on an edge, which may need a jump, against one inside a block.
inline constexpr float kEdgeBorderCost = 1.2F;
/// How many times what it gains an interval that crosses calls may take from one that it evicts. A
/// long one is light, but once out it may never get its register back.
inline constexpr float kMostLossByEviction = 3;
/// How many times their loss an interval must gain, to take a register from all who hold it;
inline constexpr float kLeastGainByOutbidding = 1.5F;
/// and the share of its cost that a holder loses even if its calls are rare.
inline constexpr float kLeastLossOfAHolder = 0.1F;
/// The uses in a loop, for each access on the way in or out, that earn a piece of their own.
inline constexpr float kUsesWorthALoop = 2;
/// A path is slow if it is at most this likely, against the value that it splits.
inline constexpr float kChanceOfASlowPath = 0.7F;
/// In a function of more instructions, what its entry costs is lost among the rest.
inline constexpr size_t kLargestWhoseEntryMatters = 1000;
/// An instruction that touches no memory.
inline constexpr double kPlainInstruction = 0.7;
/// The counted overhead that makes one instruction worth allocating again.
inline constexpr double kRunsWorthARetry = 50;
/// The first use of a callee-saved register. Under two, because later intervals use it for nothing.
inline constexpr float kFirstUseAccesses = 1.4F;
/// Added to every length, so that the weights of short intervals follow their uses.
inline constexpr float kLengthBias = 50;
/// A save serves all code that is no likelier to run than what it is for, by these tiers of chance.
inline constexpr std::array kLeastChances{0.5F, 0.15F, 0.02F};

// Vector spills. Accesses that become moves, against those that fill and empty the vector register.

/// An access at a border is an instruction more, so it must take away this many others.
inline constexpr double kBorderCost = 4;
/// What one more such access in the text costs, for each run of the function.
inline constexpr double kBorderSiteCost = 0.25;
/// A load that runs less often asks for no lease.
inline constexpr float kLeastLeaseFrequency = 0.25F;

// Saves. Costs are in saves for each run of the function.

/// A block on an edge ends in a jump, which weighs this much against a save and its restore.
inline constexpr float kEdgeBlockCost = 0.5F;
/// With a profile, one more save in the text must spare this many that run.
inline constexpr float kRunsWorthASite = 4;
struct SavePrices {
  /// One more save or restore in the text.
  float site;
  /// The prologue saves in fewer bytes, and often in fewer instructions. So a separate save may run
  /// at most this often for each run of the prologue.
  float shareOfPrologue;
  /// To callers, the loss of a register that outlasts their other calls, and of one that does not.
  float lasting;
  float scratch;
};
inline constexpr SavePrices kGuessedPrices{0.03F, 0.75F, 0.8F, 0.05F};
inline constexpr SavePrices kMeasuredPrices{0.002F, 0.9F, 0.85F, 0.05F};

// Layout. Taken branches and padding against code size. Frequencies are for each run of the
// function.

/// A chain that starts this rarely goes last.
inline constexpr float kColdFrequency = 1.0F / 256;
/// Falling through a jump saves an instruction; falling through a branch only makes it not taken.
inline constexpr float kJumpBonus = 1.5F;
/// Without a profile it also saves one in the text: a block that runs one time in five stays in
/// line.
inline constexpr float kGuessedJumpBonus = 4;
/// A taken branch at the bottom of a loop costs the least of all.
inline constexpr float kBackBranchShare = 0.001F;
/// Of all the branches in a profile: a block that runs this often is hot.
inline constexpr float kHotProminence = 1e-5F;
/// A loop is aligned if its top runs this often.
inline constexpr float kAlignedFrequency = 4;

// Tail duplication and merging. Jumps against code size.

/// The most instructions that are duplicated to save any jump,
inline constexpr size_t kTinyCopy = 2;
/// a hot one,
inline constexpr size_t kHotCopy = 6;
/// a hot one to an exit,
inline constexpr size_t kHotExitCopy = 10;
/// and one to an indirect jump, whose copies are predicted better.
inline constexpr size_t kDispatchCopy = 24;
/// Blocks duplicated for one jump.
inline constexpr unsigned kMostCopiesInARow = 3;
/// A jump is hot if it runs this often,
inline constexpr float kHotFrequency = 0.15F;
/// and makes up this share of its target's runs.
inline constexpr float kHotShare = 0.55F;
/// With a profile, a jump may cost its share of this many instructions, by its share of all the
/// branches. So a program grows by a bounded amount.
inline constexpr float kCopiesForAllBranches = 3e5F;
/// But it may cost no more instructions than this,
inline constexpr float kLongestCountedCopy = 48;
/// nor more blocks.
inline constexpr unsigned kMostCountedCopies = 8;
/// Without a profile, merging may cost a jump on every run if it saves this many instructions,
inline constexpr float kSizeWorthAJump = 32;
/// of which a prologue or an epilogue has about this many.
inline constexpr int kSizeOfAFrameChange = 3;
/// It may also cost a jump if it saves this many,
inline constexpr int kLeastTailWorthAJump = 2;
/// on so small a share of the ways to the target.
inline constexpr float kRareTailShare = 0.15F;

// Predication. Instructions whose condition fails, against a branch around them.

inline constexpr size_t kLongestPredicatedRun = 4;

}  // namespace tenon::cost
