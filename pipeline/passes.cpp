#include "tenon/pipeline/passes.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/frames/align_stack_objects.h"
#include "tenon/frames/check_frame.h"
#include "tenon/frames/landing_pads.h"
#include "tenon/frames/place_frame.h"
#include "tenon/frames/save_around_calls.h"
#include "tenon/frames/spill_to_vectors.h"
#include "tenon/frames/stack_maps.h"
#include "tenon/ir/analysis/calls.h"
#include "tenon/ir/analysis/notes.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/lower/lower.h"
#include "tenon/ir/lower/thread_locals.h"
#include "tenon/ir/machine/prospects.h"
#include "tenon/ir/passes/lower_references.h"
#include "tenon/ir/passes/passes.h"
#include "tenon/ir/text/text.h"
#include "tenon/pipeline/boundary/glue.h"
#include "tenon/pipeline/ipra/check_clobbers.h"
#include "tenon/pipeline/register_budget.h"
#include "tenon/regalloc/checker.h"
#include "tenon/regalloc/pin_operands.h"
#include "tenon/targets/emit/branch_targets.h"
#include "tenon/targets/emit/dump.h"
#include "tenon/targets/emit/exception_table.h"
#include "tenon/targets/emit/layout.h"
#include "tenon/targets/emit/linearize.h"
#include "tenon/targets/select/selector.h"

namespace tenon {
namespace {

struct PassRow {
  /// It runs only if the options want at least this much, and never after the output is made.
  enum class When : uint8_t {
    Always,
    Optimizing,
    Across,
    Verifying,
    Rewriting,
    Imagining,
    Loading
  };

  std::string_view name;
  When when;
  Pass::Leaves leaves;
  void (*run)(Unit& unit);
};

using enum PassRow::When;
using enum Pass::Leaves;

bool optimizes(const Unit& u) { return u.options.optimizationLevel > 0; }

const Convention& platformOf(const Unit& u) {
  return *u.target.convention(ConventionName::Platform);
}

/// Needs to know what the function calls, and so follows selection.
FunctionPolicy policyFor(const Unit& u) {
  // Bridges are measured by themselves, so the knobs leave them at their cheapest.
  const bool obeysKnobs = !u.ir->isBridge && !u.ir->isNaked;
  const bool savesSimply = obeysKnobs && u.options.saves == SavePlacement::Simple;
  // A longjmp comes back for slots that seemed dead, restores no vector register, and leaves only
  // the prologue's saves where the exits look for them.
  const bool isReentered = u.machine.callsReturnsTwice;
  const bool pinsSaves = isReentered || u.machine.savesEverything;
  // A collector needs a map for each call, and like an unwinder walks the frames of dead ends too.
  const bool isCollected = u.module.usesReferences;
  const bool keepsPlatformSaves = (platformOf(u).preserved - u.convention().preserved).empty();
  return {.sharesSlots = !isReentered,
          .splitsAtCalls = !savesSimply || isReentered,
          .spillsToVectors = !savesSimply && !pinsSaves && !isCollected,
          .shrinkWraps = optimizes(u) && !savesSimply && !pinsSaves,
          .mergesTails = optimizes(u) && !isCollected,
          .neglectsDeadEnds = !isCollected && keepsPlatformSaves,
          .keepsFullFrame = obeysKnobs && u.options.framesLeaves && !u.machine.makesCalls,
          .storesReturnAddress = (obeysKnobs && u.options.storesReturnAddress) ||
                                 u.ir->signing().scope == ReturnSigning::Scope::All};
}

void readBody(Unit& u) {
  const Definition& definition = u.module.functions[u.number];
  u.conventions.apply(u.ir.emplace(u.module.bodyOf(definition)), definition);
  u.ir->features |= u.target.features();
  if (u.module.keepsVariablesInMemory) keepVariablesInMemory(*u.ir);
  forgetNotes(*u.ir);
  takeNotes(*u.ir);
}

void alignStack(Unit& u) {
  static constexpr OpcodeSet kAllocations{Opcode::StackAllocate};
  const unsigned alignment = u.convention().stackAlignment;
  const auto isOverAligned = [&](const Local& local) { return local.alignment > alignment; };
  if (u.ir->realignsStack || std::ranges::any_of(u.ir->locals, isOverAligned) ||
      !instructionsWith(*u.ir, kAllocations).empty())
    alignStackObjects(*u.ir, alignment);
}

void draftConvention(Unit& u) { u.conventions.ipra()->open(*u.ir, u.convention()); }

void select(Unit& u) {
  const Ipra* ipra = u.conventions.ipra();
  // Any callee may longjmp back into this frame.
  const bool makesTailCalls = optimizes(u) && !callsReturnsTwice(*u.ir);
  u.machine =
      u.target.select({u.target, *u.ir, *u.flow, u.uses, u.conventions,
                       u.options.isPositionIndependent, u.options.keepsFramePointer, makesTailCalls,
                       u.references, ipra != nullptr ? ipra->negotiationOf(*u.ir) : Negotiation()});
  u.machine.policy = policyFor(u);
  if (u.glue != nullptr) u.glue->planCalls(u.machine, u.conventions);
  if (u.module.usesReferences) clobberAtCollectingCalls(u.machine);
}

void allocate(Unit& u) {
  weighProspects(u.machine);
  const Convention& real = *u.target.physical->convention(ConventionName::Platform);
  // Such a function counts a register that survives a call only in part as clobbered.
  const bool keepsWholeVectors = u.convention().preservedFloatBytes > real.preservedFloatBytes;
  if (keepsWholeVectors && u.machine.landing)
    u.machine.landing->restored = u.machine.landing->restored.general();
  clobberAtCatchingCalls(u.machine);
  // Wide floats keep to the registers that it clobbers, as another may preserve part of every one.
  const Convention& widths = keepsWholeVectors ? u.convention() : real;
  u.budget = budgetFor(u.machine, u.convention(), widths, u.options.allocatorSeed);
  if (u.conventions.hasChosen() || u.machine.callsExactly || u.glue != nullptr)
    protectWideFloats(u.machine, u.budget);
  u.budget.decisions = u.decisions;
  pinAssemblyOperands(u.machine, u.budget);
  if (u.machine.policy.splitsAtCalls)
    return allocateRegisters(u.machine, u.budget, u.options.allocator);
  const auto calls = hideClobbers(u.machine);
  adaptToHiddenClobbers(u.budget, calls);
  allocateRegisters(u.machine, u.budget, u.options.allocator);
  saveAroundCalls(u.machine, calls);
}

void useVectors(Unit& u) {
  const Convention& convention = u.convention();
  spillToVectors(u.machine,
                 u.target.registers.vectorSlots - convention.preserved - convention.reserved);
}

void buildFrame(Unit& u) {
  u.frame = u.target.makeFrame(u.machine, u.convention());
  const RegisterSet unwound =
      platformOf(u).preserved | RegisterSet::of({u.target.registers.framePointer});
  placeFrame(u.machine, *u.frame,
             {.framedAtCalls = u.target.format.hasEhFrame ? RegisterSet() : unwound,
              .floatBytes = u.convention().preservedFloatBytes,
              .sparesCallers = u.ir->isCold && !u.ir->entryCount,
              .policy = u.options.savePolicy && !u.ir->isBridge ? &u.options.savePolicy : nullptr});
  if (u.ir->isNaked && !u.frame->isEmpty()) throw u.ir->error("it is naked, but needs a frame");
}

void publishClobbers(Unit& u) {
  u.conventions.ipra()->publish(u.machine, *u.frame, u.convention());
}

const Convention& publishedBy(const Unit& u) {
  const Ipra* ipra = u.conventions.ipra();
  const Convention* published = ipra != nullptr ? ipra->published(*u.ir) : nullptr;
  return published != nullptr ? *published : u.convention();
}

void checkFeatures(const Unit& u) {
  for (const BlockId block : u.machine.blocks.ids()) {
    for (const MachineInstruction& each : u.machine.code(block)) {
      if ((u.target.featuresNeededBy(each) & ~u.ir->features) == 0) continue;
      throw u.ir->internalError(
          fmt::format("its processor has no instruction '{}'", u.target.nameOf(each.opcode)));
    }
  }
}

void checkPromises(Unit& u) {
  checkFeatures(u);
  checkFrame(u.machine, *u.frame);
  checkClobbers(u.machine, *u.frame, publishedBy(u), u.conventions);
}

void addGlue(Unit& u) {
  u.glue->divertCalls(u.code, *u.frame, u.convention(), publishedBy(u));
  u.glue->giveUpName(*u.ir);
}

void protectBranches(Unit& u) {
  if (u.module.demands.marksBranchTargets || u.ir->marksBranchTargets)
    markBranchTargets(u.code, u.target);
}

/// A naked function is all assembly. The loader calls a resolver before anything can count, perhaps
/// by way of glue.
void addCounters(Unit& u) {
  const auto runsTooEarly = [&](const SymbolAlias& alias) {
    return u.module.symbols[alias.symbol].isIndirect &&
           (alias.target == u.ir->symbol || u.ir->glue != Function::Glue::None);
  };
  if (!u.ir->isNaked && std::ranges::none_of(u.module.aliases, runsTooEarly))
    u.options.rewriter->rewrite(u.code, *u.frame);
}

void tagBridge(Unit& u) {
  if (!u.ir->isBridge) return;
  for (Operation& operation : u.code.operations) operation.cause = Cause::Bridge;
}

void traceVariables(Unit& u) {
  if (!u.module.keepsLocations) return;
  u.variables = std::make_unique<VariableFlow>(u.machine, *u.ir, u.points.emplace(u.machine, *u.ir),
                                               *u.frame);
}

void describe(Unit& u) {
  if (u.points)
    *u.output.description =
        describeFunction(u.code, *u.ir, *u.points, *u.variables, *u.frame, u.target);
}

void expand(Unit& u) {
  u.code = linearize(u.machine, u.order, *u.frame, u.target, u.options.isPositionIndependent);
}

void encode(Unit& u) {
  if (u.options.listing != nullptr) {
    CodeList copy = u.code;  // Assembling changes the list.
    u.output.text = printAssembly(copy, u.target, u.number);
  }
  u.output.code = assemble(u.code, u.target);
}

/// The first of each pair must run before the second. Beyond these, each pass needs the form that
/// those above it leave: SSA up to "select", virtual registers up to "allocate", blocks up to
/// "expand".
constexpr auto kOrder = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"promote locals", "inline leaves"},   // A leaf is one that needs no frame.
    {"inline leaves", "open contract"},    // Inlining can make a leaf of the caller.
    {"emulate TLS", "open contract"},      // It adds calls.
    {"open contract", "split arguments"},  // The pieces depend on the convention.
    {"split arguments", "legalize"},       // Splitting makes copies and shifts that need lowering.
    {"lower switches", "tidy blocks"},     // These three add blocks. Tidying analyses the flow,
    {"legalize", "tidy blocks"},           // so what follows it may add none, or must redo that.
    {"copy returns", "tidy blocks"},
    {"number values", "remove dead code"},  // That counts the uses, which later passes keep right.
    {"remove dead code", "combine"},
    {"sink values", "lower references"},    // Nothing may move an address across a call afterwards.
    {"spill to vectors", "build frame"},    // It changes which registers and slots are used.
    {"spill to vectors", "separate pads"},  // That adds code after calls too.
    {"separate pads", "check allocation"},
    {"check allocation", "build frame"},    // The checker knows nothing of saves.
    {"build frame", "publish contract"},    // The frame settles what is clobbered.
    {"build frame", "lay out blocks"},      // Saves on edges add blocks.
    {"trace variables", "lay out blocks"},  // That drops empty blocks, which may have bindings.
    {"list call sites", "describe"},        // It names operations by their numbers.
    {"peephole", "mark targets"},           // That may move or copy what a label leads to.
    {"peephole", "add counters"},           // Counting changes no decision.
    {"add counters", "add glue"},           // Glue is not counted.
    {"add glue", "list call sites"},        // Glue takes the place of landing pads.
    {"add glue", "map stack"},              // A map's label must follow its call at once.
});

// clang-format off
constexpr std::array kPasses = std::to_array<PassRow>({
  {"read body",        Always,     Ssa,     readBody},
  {"promote locals",   Always,     Ssa,     [](Unit& u) { promoteLocals(*u.ir); shareLocals(*u.ir); }},
  {"lower switches",   Always,     Ssa,     [](Unit& u) { lowerSwitches(*u.ir); }},
  {"merge gotos",      Always,     Ssa,     [](Unit& u) { mergeIndirectJumps(*u.ir); }},
  {"inline leaves",    Across,     Ssa,     [](Unit& u) { u.conventions.ipra()->inlineLeavesInto(*u.ir); }},
  {"emulate TLS",      Loading,    Ssa,     [](Unit& u) { emulateThreadLocals(*u.ir); }},
  {"open contract",    Across,     Ssa,     draftConvention},
  {"split arguments",  Always,     Ssa,     [](Unit& u) { splitIntoPieces(*u.ir, u.conventions); }},
  {"align stack",      Always,     Ssa,     alignStack},
  {"legalize",         Always,     Ssa,     [](Unit& u) { legalize(*u.ir, u.target); }},
  {"copy returns",     Optimizing, Ssa,     [](Unit& u) { duplicateReturns(*u.ir); }},
  {"tidy blocks",      Always,     Ssa,     [](Unit& u) { u.flow.emplace(*u.ir, tidyControlFlow(*u.ir)); }},
  {"number values",    Optimizing, Ssa,     [](Unit& u) { numberValues(*u.ir, *u.flow); }},
  {"remove dead code", Always,     Ssa,     [](Unit& u) { u.uses = removeDeadCode(*u.ir); }},
  {"combine",          Optimizing, Ssa,     [](Unit& u) { combineInstructions(*u.ir, u.target, u.uses); }},
  {"optimise loops",   Optimizing, Ssa,     [](Unit& u) { optimizeLoops(*u.ir, *u.flow, u.target, u.uses); }},
  {"sink values",      Optimizing, Ssa,     [](Unit& u) { sinkValues(*u.ir, *u.flow, u.target, u.uses); }},
  {"lower references", Always,     Ssa,     [](Unit& u) { if (u.module.usesReferences) u.references = lowerReferences(*u.ir, *u.flow, u.target, u.uses); }},
  {"select",           Always,     Machine, select},
  {"allocate",         Always,     Machine, allocate},
  {"spill to vectors", Across,     Machine, useVectors},
  {"separate pads",    Always,     Machine, [](Unit& u) { separateLandingPads(u.machine); }},
  {"check allocation", Verifying,  Machine, [](Unit& u) { checkAllocation(u.machine, u.budget); }},
  {"build frame",      Always,     Machine, buildFrame},
  {"publish contract", Across,     Machine, publishClobbers},
  {"check frame",      Verifying,  Machine, checkPromises},
  {"trace variables",  Always,     Machine, traceVariables},
  {"lay out blocks",   Always,     Machine, [](Unit& u) { u.order = layOutBlocks(u.machine); }},
  {"expand",           Always,     Machine, expand},
  {"peephole",         Optimizing, Machine, [](Unit& u) { u.target.improve(u.code); }},
  {"mark targets",     Always,     Machine, protectBranches},
  {"tag bridges",      Always,     Machine, tagBridge},
  {"add counters",     Rewriting,  Machine, addCounters},
  {"add glue",         Imagining,  Machine, addGlue},
  {"map stack",        Always,     Machine, [](Unit& u) { if (u.module.usesReferences) addStackMaps(u.code, *u.frame, u.order); }},
  {"list call sites",  Always,     Machine, [](Unit& u) { listCallSites(u.code, u.target); }},
  {"describe",         Always,     Machine, describe},
});

/// By Emit: the last pass that an output needs, and the step that then makes it.
constexpr std::array kOutputs = std::to_array<std::pair<std::string_view, PassRow>>({
  {"describe", {"encode", Always, Machine, encode}},
  {"describe", {"print",  Always, Machine, [](Unit& u) { u.output.text = printAssembly(u.code, u.target, u.number); }}},
  {"promote locals", {"print",  Always, Machine, [](Unit& u) { u.output.text = printFunction(*u.ir); }}},
  {"check frame", {"print",  Always, Machine, [](Unit& u) { u.output.text = dumpMachineFunction(u.machine, u.target); }}},
  {"check frame", {"print",  Always, Machine, [](Unit& u) { u.output.text = dumpFrame(u.machine, *u.frame, u.convention()); }}},
});
// clang-format on

static_assert(std::ranges::all_of(kOrder, [](const auto& pair) {
  const auto* later = std::ranges::find(kPasses, pair.second, &PassRow::name);
  return later != kPasses.end() && std::ranges::find(kPasses, pair.first, &PassRow::name) < later;
}));

/// A pass from outside may edit any instruction in place.
std::function<void(Unit&)> withoutNotes(const ExtraPass& extra) {
  return [run = extra.run](Unit& u) {
    forgetNotes(*u.ir);
    run(u);
    forgetNotes(*u.ir);
  };
}

void checkPlaces(std::span<const ExtraPass> extras) {
  for (const ExtraPass& extra : extras) {
    if (std::ranges::count(kPasses, extra.after, &PassRow::name) == 0) {
      throw Error(fmt::format("pass '{}' follows '{}', which is no pass", extra.name, extra.after));
    }
  }
}

}  // namespace

std::vector<Pass> passesFor(const CompileOptions& options) {
  const auto& [last, output] = kOutputs[static_cast<size_t>(options.emit)];
  checkPlaces(options.extraPasses);
  std::vector<Pass> passes;
  passes.reserve(kPasses.size() + 1);
  for (const PassRow& pass : kPasses) {
    const bool isWanted = pass.when == Always || (pass.when == Verifying && options.verifies) ||
                          (pass.when == Across && looksAcrossCalls(options)) ||
                          (pass.when == Rewriting && options.rewriter != nullptr) ||
                          (pass.when == Imagining && isImagined(options) && options.makesCode()) ||
                          (pass.when == Loading && options.emulatesThreadLocals) ||
                          (pass.when == Optimizing && options.optimizationLevel > 0);
    if (isWanted) passes.push_back({std::string(pass.name), pass.leaves, pass.run});
    for (const ExtraPass& extra : options.extraPasses) {
      if (extra.after == pass.name)
        passes.push_back({extra.name, pass.leaves, withoutNotes(extra)});
    }
    if (pass.name == last) break;
  }
  passes.push_back({std::string(output.name), output.leaves, output.run});
  return passes;
}

}  // namespace tenon
