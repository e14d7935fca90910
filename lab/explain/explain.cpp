#include "tenon/lab/explain/explain.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/lab/explain/evidence.h"
#include "tenon/lab/explain/find_function.h"
#include "tenon/lab/readable.h"
#include "tenon/toolchain/translation.h"

namespace tenon {
namespace {

/// Just after selection.
void noteSources(Unit& unit, Evidence& evidence) {
  const MachineFunction& machine = unit.machine;
  const Function& ir = *unit.ir;
  evidence.sources.resize(machine.virtuals.size());
  for (const MachineInstruction& instruction : machine.instructions) {
    const auto operands = machine.operands(instruction);
    if (instruction.opcode == generic::kEntry) {
      evidence.offered.assign(operands.begin(), operands.end());
      continue;
    }
    for (const Operand& operand : operands) {
      if (operand.value && isDefinition(operand.role))
        evidence.sources[operand.value] = instruction.source;
    }
  }
  for (const BlockId block : machine.blocks.ids()) {
    Value phi;
    for (const PhiInput& input : machine.phiInputs(block)) {
      if (evidence.sources[input.to]) continue;
      phi = phi ? ir[phi].next : ir.blocks[machine.blocks[block].origin].first;
      evidence.sources[input.to] = phi;
    }
  }
  Placement placement;
  place(ir.signature(), unit.convention(), unit.module, placement);
  for (const Value value : ir.instructionsOf(kEntryBlock)) {
    if (!ir[value].is(Opcode::Parameter)) break;
    const Register reg = placement.arguments[ir[value].immediate].reg;
    const auto operand = std::ranges::find(evidence.offered, reg, &Operand::reg);
    if (operand != evidence.offered.end() && operand->value)
      evidence.sources[operand->value] = value;
  }
  unit.decisions = &evidence.decisions;
}

using Watcher = std::function<void(Unit&)>;

void watch(BuildOptions& options, const std::string& name, const char* pass, const Watcher& look) {
  options.extraPasses.push_back({"explain", pass, [&name, look](Unit& unit) {
                                   if (!unit.ir->isBridge &&
                                       isBodyOf(unit.module.symbols[unit.ir->symbol], name))
                                     look(unit);
                                 }});
}

struct BlockCounts {
  uint64_t entries = 0;
  std::vector<uint64_t> blocks;
};

/// Copying, merging and predicating blocks would blur their counts. All three follow allocation, so
/// a build that goes without them has the same blocks.
BlockCounts countBlocks(std::span<const Input> inputs, BuildOptions options,
                        const std::string& name, const RunCounted& run) {
  std::string symbol;
  CodeList unimproved;
  watch(options, name, "lay out blocks", [&](Unit& unit) {
    symbol = unit.module.symbols[unit.ir->symbol].name;
    unit.machine.policy.mergesTails = false;
    for (const BlockId block : unit.order)
      unit.machine.code(block).back().traits |= machine_trait::kUnique;
  });
  watch(options, name, "expand", [&](Unit& unit) { unimproved = unit.code; });
  watch(options, name, "peephole", [&](Unit& unit) { unit.code = unimproved; });
  CountedRun result = run(CountedProgram(inputs, options));
  const auto& functions = result.counts.functions;
  const auto function = std::ranges::find(functions, symbol, &FunctionCounts::name);
  if (function == functions.end()) return {};
  return {function->totals.activations, std::move(result.labels.at(symbol))};
}

void noteFrequencies(const Unit& unit, const std::optional<BlockCounts>& counts, Evidence& evidence,
                     Explanation& out) {
  out.isMeasured = counts && counts->entries != 0;
  out.entryCount = out.isMeasured ? counts->entries : unit.ir->entryCount;
  for (const BlockId block : unit.machine.blocks.ids()) {
    // Too little to show, but a value that is saved only where no run goes is still told of.
    constexpr double kNever = 1e-18;
    const double frequency = counts && out.isMeasured
                                 ? static_cast<double>(counts->blocks.at(block.index)) /
                                       static_cast<double>(counts->entries)
                                 : unit.machine.blocks[block].frequency;
    evidence.frequencies.add(std::max(frequency, kNever));
  }
  if (counts) {
    out.remarks.push_back(out.isMeasured
                              ? fmt::format("In the counted run it ran {}.", howOften(out, 1))
                              : "The counted run never reached it, so it gave no counts.");
  }
  if (out.entryCount && !out.isMeasured) {
    out.remarks.push_back(*out.entryCount == 0
                              ? "The profile never saw it run, so frequencies are guesses."
                              : fmt::format("In the profile it ran {}.", howOften(out, 1)));
  }
}

void conclude(const Unit& unit, const std::optional<BlockCounts>& counts, Evidence& evidence,
              Explanation& out) {
  out.target = unit.target.platform.name;
  out.convention = unit.convention().name;
  out.stackPointer = unit.target.registers.names[unit.target.registers.stackPointer.index];
  if (const std::string& symbol = unit.module.symbols[unit.ir->symbol].name;
      symbol.ends_with(kBodySuffix) && symbol != out.function) {
    out.remarks.push_back(
        fmt::format("This is {}; outside code reaches it through a bridge.", demangled(symbol)));
  }
  noteFrequencies(unit, counts, evidence, out);
  evidence.sources.resize(unit.machine.virtuals.size());
  evidence.names = findSourceNames(unit, evidence);
  writeListings(unit, evidence, out);
  explainValues(unit, evidence, out);
  linkAssembly(unit, evidence, out);
  explainFrame(unit, evidence, out);
}

/// By clang's unoptimised code, for C and C++.
CallCounts countWrittenCalls(std::span<const Input> inputs, BuildOptions options,
                             const std::string& name) {
  options.optimizationLevel = 0;
  options.clangFlags.insert(options.clangFlags.end(), {"-w", "-Xclang", "-disable-llvm-passes"});
  for (const Input& input : inputs) {
    const Input& original = input.translation ? input.translation->original : input;
    if (!original.isCompiledByTenon()) continue;
    Module module(options.target->pointerBits(), options.target->dialect);
    readInput(original, options, module);
    for (const Definition& definition : module.functions) {
      if (module.symbols[definition.symbol].name == name)
        return countCalls(module.bodyOf(definition));
    }
  }
  return {};
}

}  // namespace

Explanation explain(std::span<const Input> inputs, BuildOptions options, const std::string& wanted,
                    const RunCounted& run) {
  const bool isFromC = std::ranges::any_of(inputs, &Input::isCOrCxx);
  std::string name;
  Explanation explanation;
  Evidence evidence;
  options.target = &chooseTarget(inputs, options.target);
  std::string_view optimizer;
  options.prepare = [&](Module& module) {
    name = findFunction(module, wanted, isFromC);
    optimizer = isFromC && !module.keepsPromises ? "Clang" : "Tenon's optimiser";
    evidence = {};
    explanation = {};
    explanation.function = demangled(name);
  };
  options.emit = Emit::Object;
  // This changes no instruction in optimised code, and at -O0 gives the textbook frame.
  options.hasDebugInfo = options.describesVariables = true;
  options.clangFlags.insert(options.clangFlags.begin(), "-fno-discard-value-names");
  std::optional<BlockCounts> counts;
  if (run) counts = countBlocks(inputs, options, name, run);

  const BuildOptions unwatched = options;
  watch(options, name, "read body", [&](Unit& unit) {
    evidence.givenCalls = countCalls(*unit.ir);
    evidence.sourceLines = readSourceLines(*unit.ir, inputs);
    if (options.optimizationLevel != 0)
      evidence.writtenCalls = countWrittenCalls(inputs, unwatched, name);
  });
  watch(options, name, "promote locals",
        [&](Unit& unit) { evidence.locals = explainLocals(*unit.ir); });
  watch(options, name, "select", [&](Unit& unit) { noteSources(unit, evidence); });
  watch(options, name, "check frame", [&](Unit& unit) { evidence.flow.emplace(unit.machine); });
  watch(options, name, "tag bridges", [&](Unit& unit) {
    conclude(unit, counts, evidence, explanation);
    explainMissingCalls(unit, evidence, optimizer, explanation);
  });
  if (run) {
    const CountedProgram program(inputs, options);
  } else {
    compileInputs(inputs, options);
  }
  if (explanation.machine.empty()) throw noCodeLeftOf(wanted);
  return explanation;
}

}  // namespace tenon
