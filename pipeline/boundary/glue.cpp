// The part of the glue that lies inside functions.
#include "tenon/pipeline/boundary/glue.h"

#include <fmt/core.h>

#include <utility>

#include "tenon/ir/analysis/calls.h"
#include "tenon/pipeline/conventions/bridges.h"
#include "tenon/pipeline/conventions/choice.h"
#include "tenon/targets/emit/counters.h"

namespace tenon {
namespace {

constexpr uint32_t kKeepsakeStride = 16;
/// A keepsake starts with room for an exception and its selector.
constexpr int64_t kCarrierCells = 2;

bool returnsTwice(const CallFacts& call, const MachineFunction& caller) {
  return ((*caller.source)[call.instruction].detail & call::kReturnsTwice) != 0;
}

}  // namespace

Glue::Glue(Module& module, const CompileOptions& options, const ImaginedSystem& system)
    : module_(module),
      system_(system),
      target_(*system.target().physical),
      isWholeProgram_(options.isWholeProgram) {
  if (target_.counters() == nullptr)
    throw Error(fmt::format("{} has no ideal boundary", target_.platform.name));
  const RegisterFile& file = target_.registers;
  if ((file.allocatable & file.imaginary).empty()) return;
  cells_ = module.addInternal("registers", SymbolKind::Data);
  module.symbols[cells_].isThreadLocal = true;
  module.symbols[cells_].alignment = file.wordBytes;
  module.data.push_back({cells_, uint64_t{file.imaginary.size()} * file.wordBytes});
}

SymbolId Glue::addSymbol(std::string_view name) {
  const SymbolId symbol = module_.addInternal(name, SymbolKind::Function);
  module_.reserveRuntimeSymbols();
  return symbol;
}

/// Whether the name is sure to mean this module's definition.
bool Glue::isOurs(SymbolId callee) const {
  const Symbol& symbol = module_.symbols[callee];
  return symbol.isDefined && (isWholeProgram_ || symbol.linkage != Linkage::Weak);
}

SymbolId Glue::symbolOf(const Route& route) {
  for (auto [known, end] = routesByCallee_.equal_range(route.callee); known != end; ++known) {
    if (routes_.at(known->second) == route) return known->second;
  }
  const SymbolId symbol = addSymbol(fmt::format("glue.{}", routes_.size()));
  routes_.emplace(symbol, route);
  routesByCallee_.emplace(route.callee, symbol);
  return symbol;
}

void Glue::planCalls(MachineFunction& function, const ConventionSource& conventions) {
  const Function& source = *function.source;
  if (source.glue != Function::Glue::None) return;
  SlotId keepsake;
  for (CallFacts& facts : function.calls) {
    if (!facts.instruction) continue;
    const Signature signature = source.signatureOf(facts.instruction);
    const Convention& convention = conventions.ofCall(source, facts.instruction).convention;
    Route route{.callee = directCalleeOf(source, facts.instruction),
                .convention = &convention,
                .family = system_.familyOf(convention),
                .name = signature.convention};
    facts.isUnderConvention |= system_.isChosen(route.family);
    const bool isSetjmp = returnsTwice(facts, function) && route.family != nullptr;
    if (isSetjmp || source.isInvoked(facts.instruction)) addKeepsake(facts, function, keepsake);
    const bool resumes = route.callee && resumesUnwinding(module_.symbols[route.callee].name);
    if (resumes && function.usesFramePointer) facts.clobbers.remove(target_.registers.framePointer);
    if (isSetjmp || (resumes && route.family != nullptr)) continue;
    if (!route.callee && route.family == nullptr)
      route.family = system_.familyOf(system_.ofCall(source, facts.instruction).convention);
    route.isTransparent = areAlike(convention, system_.realConvention(route.name));
    route.keepsFramePointer =
        function.usesFramePointer && facts.clobbers.contains(target_.registers.framePointer);
    if (route.keepsFramePointer) facts.clobbers.remove(target_.registers.framePointer);
    const bool isOutside = route.callee && !module_.symbols[route.callee].isDefined;
    if (route.isTransparent && isOutside) continue;
    // Only the linker knows what a weak name means, so its address is tested like any pointer.
    if (route.callee && !isOutside && !isOurs(route.callee) &&
        (route.isTransparent || suitsExitBridge(signature, module_))) {
      route.callee = {};
    }
    if (!route.isTransparent) route.prototype = Prototype::of(signature);
    facts.glue = symbolOf(route);
  }
}

/// What the caller expects to last, but the real `longjmp` or unwinder does not bring back.
RegisterSet Glue::lostOnTheWay(const CallFacts& call, const MachineFunction& function) const {
  const Convention& real = system_.realConvention(ConventionName::Platform);
  const Convention& imagined = *system_.target().convention(ConventionName::Platform);
  const RegisterSet restored = imagined.preservedFloatBytes > real.preservedFloatBytes
                                   ? real.preserved.general()
                                   : real.preserved;
  const RegisterSet expected = returnsTwice(call, function) || !function.landing
                                   ? function.registerFile->allocatable
                                   : function.landing->restored;
  return expected - call.clobbers - restored;
}

/// Calls can share one, since each fills it afresh; but not those that return twice.
void Glue::addKeepsake(CallFacts& call, MachineFunction& function, SlotId& shared) const {
  const RegisterSet lost = lostOnTheWay(call, function);
  if (lost.empty() && (!function.landing || function.landing->carriers == realCarriers())) return;
  SlotId& slot = returnsTwice(call, function) ? call.keepsake : shared;
  if (!slot) slot = function.slots.add({Slot::Kind::Keepsake, kKeepsakeStride});
  call.keepsake = slot;
  uint64_t& bytes = function.slots[call.keepsake].bytes;
  bytes = std::max<uint64_t>(bytes, (kCarrierCells + lost.size()) * kKeepsakeStride);
}

std::array<Register, 2> Glue::realCarriers() const { return landingOn(target_, module_).carriers; }

void Glue::transferKeepsake(MachineOpcode opcode, const CallFacts& call, const Frame& frame,
                            CodeList& code) const {
  const unsigned floatBytes =
      system_.target().convention(ConventionName::Platform)->preservedFloatBytes;
  auto [base, offset] = frame.addressOf(call.keepsake, true);
  offset += kCarrierCells * kKeepsakeStride;
  for (const Register reg : lostOnTheWay(call, *code.function)) {
    const unsigned bytes = reg.isFloat() ? floatBytes : target_.registers.wordBytes;
    target_.expand(memoryAccess(opcode, bytes, reg, base, offset), code);
    offset += kKeepsakeStride;
  }
}

/// Follows a call. The real unwinder lands here, and this does what the imagined one would have.
void Glue::addLandingPad(CallFacts& call, const Frame& frame, CodeList& code) const {
  const auto transferCarriers = [&](MachineOpcode opcode, std::array<Register, 2> carriers) {
    auto [base, offset] = frame.addressOf(call.keepsake, true);
    for (const Register reg : carriers) {
      target_.expand(memoryAccess(opcode, target_.registers.wordBytes, reg, base, offset), code);
      offset += kKeepsakeStride;
    }
  };
  const LabelId returned = code.newLabel();
  target_.expand({.opcode = generic::kJump, .symbolic = returned}, code);
  const LabelId counted = std::exchange(call.landingPad, code.newLabel());
  code.bind(call.landingPad);
  if (module_.demands.marksBranchTargets) code.add({target_.jumpTargetRow});
  transferCarriers(generic::kStoreSlot, realCarriers());
  transferKeepsake(generic::kLoadSlot, call, frame, code);
  transferCarriers(generic::kLoadSlot, code.function->landing.value().carriers);
  target_.expand({.opcode = generic::kJump, .symbolic = counted}, code);
  code.bind(returned);
}

void Glue::divert(Operation call, const CallFacts& facts, CodeList& code) const {
  const Route& route = routes_.at(facts.glue);
  if (!route.callee) {
    const auto width = static_cast<uint8_t>(target_.registers.wordBytes);
    const Register scratch = route.convention->tailCallTarget;
    if (call.hasMemory()) {
      Operation load = call;
      load.opcode = generic::kLoadSlot;
      load.width = width;
      load.registers = {scratch};
      load.traits = machine_trait::kMemory;
      load.call = {};
      target_.expand(load, code);
    } else if (call.symbolic) {
      target_.expand({.opcode = generic::kMaterialize,
                      .width = width,
                      .registers = {scratch},
                      .symbolic = call.symbolic},
                     code);
    } else if (call.registers[0] != scratch) {
      target_.expand({generic::kMove, width, {scratch, call.registers[0]}}, code);
    }
  }
  code.add({.opcode = target_.counters()->directCall(facts.isTail),
            .modifier = call.modifier,
            .traits = call.traits & ~machine_trait::kMemory,
            .symbolic = facts.glue,
            .call = call.call});
}

void Glue::divertCalls(CodeList& code, const Frame& frame, const Convention& declared,
                       const Convention& published) {
  constexpr Effects kTransfers = effect::kCalls | effect::kJumps | effect::kJumpsIndirectly;
  for (const Operation& operation : std::exchange(code.operations, {})) {
    const bool isCall = operation.call && target_.shapes()[operation.opcode].has(kTransfers);
    const CallFacts facts = isCall ? code.function->calls[operation.call] : CallFacts();
    code.source = operation.source;
    if (facts.keepsake) transferKeepsake(generic::kStoreSlot, facts, frame, code);
    facts.glue ? divert(operation, facts, code) : code.operations.push_back(operation);
    if (!facts.keepsake) continue;
    if (facts.landingPad) addLandingPad(code.function->calls[operation.call], frame, code);
    if (returnsTwice(facts, *code.function))
      transferKeepsake(generic::kLoadSlot, facts, frame, code);
  }
  if (cells_) target_.counters()->emulateRegisters(code, cells_);

  for (const Operation& operation : code.operations) {
    if (operation.symbolic.is(Symbolic::Kind::Symbol))
      mentioned_.push_back(operation.symbolic.symbol());
  }
  for (const MachineAssembly& assembly : code.function->assemblies) {
    for (const MachineAssembly::Binding& binding : assembly.bindings) {
      if (binding.symbolic.is(Symbolic::Kind::Symbol))
        mentioned_.push_back(binding.symbolic.symbol());
    }
  }
  if (const SymbolId personality = code.function->source->personality)
    mentioned_.push_back(personality);
  for (const Literal& literal : code.function->literals) mentioned_.push_back(literal.symbol);
  const Function& source = *code.function->source;
  if (source.glue != Function::Glue::None) return;
  const Signature signature = source.signature();
  bodies_[source.symbol] = {.convention = &published,
                            .family = system_.familyOf(declared),
                            .name = signature.convention,
                            .prototype = Prototype::of(signature)};
}

}  // namespace tenon
