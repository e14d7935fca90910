#include "tenon/pipeline/pipeline.h"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <thread>

#include "tenon/frames/nesting/static_locals.h"
#include "tenon/ir/library_names.h"
#include "tenon/ir/linking.h"
#include "tenon/ir/text/text.h"
#include "tenon/ir/verifier.h"
#include "tenon/pipeline/boundary/glue.h"
#include "tenon/pipeline/optimizer/optimizer.h"
#include "tenon/pipeline/passes.h"
#include "tenon/pipeline/profile/apply_profile.h"
#include "tenon/pipeline/schedule.h"
#include "tenon/targets/object/module_writer.h"

namespace tenon {
namespace {

using Clock = std::chrono::steady_clock;

/// A frame of its own for each stage, by which a profiler, and so scripts/bench, tells them apart.
template <int kStage>
[[gnu::noinline]] void runInStage(const Pass& pass, Unit& unit) {
  pass.run(unit);
}
using StageRunner = void (*)(const Pass&, Unit&);

/// Each with its first pass.
constexpr std::pair<std::string_view, StageRunner> kStages[] = {
    {"read body", runInStage<0>},     {"promote locals", runInStage<1>},
    {"select", runInStage<2>},        {"allocate", runInStage<3>},
    {"separate pads", runInStage<4>}, {"trace variables", runInStage<5>}};

struct Report {
  std::vector<Warning> warnings;
  std::optional<StackUse> stackUse;
};

/// What is kept of each function, by its index in the module.
struct Outputs {
  std::vector<FunctionCode> codes;
  std::vector<std::string> texts;
  std::vector<FunctionDescription> descriptions;  ///< Empty unless the module keeps locations.
  std::map<uint32_t, Report> reports;             ///< Of the few that have one.
};

/// Compiles, on threads, the module's functions that have no output yet.
class ModuleCompiler {
 public:
  ModuleCompiler(Module& module, const CompileOptions& options,
                 const ModuleConventions& conventions, Glue* glue, Outputs& outputs)
      : module_(module),
        options_(options),
        conventions_(conventions),
        glue_(glue),
        passes_(passesFor(options)),
        outputs_(outputs),
        first_(outputs.codes.size()),
        schedule_(module.functions.size() - first_,
                  conventions.ipra() != nullptr ? &conventions.ipra()->graph() : nullptr,
                  options.threads) {
    const auto* stage = kStages;
    for (const Pass& pass : passes_) {
      times_.push_back({pass.name});
      stage += stage + 1 != std::end(kStages) && stage[1].first == pass.name;
      runners_.push_back(stage->second);
    }
    outputs.codes.resize(module.functions.size());
    outputs.texts.resize(module.functions.size());
    if (module.keepsLocations) outputs.descriptions.resize(module.functions.size());
  }

  std::vector<PassTime> run() {
    runScheduled(module_, schedule_, options_.threads,
                 [&](FunctionId id) { compileFunction(first_ + id.index); });
    return std::move(times_);
  }

 private:
  void compileFunction(uint32_t number) {
    Unit unit{module_,
              options_,
              *options_.target,
              conventions_,
              number,
              {outputs_.codes[number], outputs_.texts[number],
               module_.keepsLocations ? &outputs_.descriptions[number] : nullptr},
              glue_};
    for (size_t i = 0; i < passes_.size(); ++i) {
      const auto start = options_.timesPasses ? Clock::now() : Clock::time_point();
      runners_[i](passes_[i], unit);
      if (options_.verifies && passes_[i].leaves == Pass::Leaves::Ssa)
        verifyAfter(passes_[i].name, *unit.ir);
      if (!options_.timesPasses) continue;
      const Clock::duration time = Clock::now() - start;
      const std::lock_guard lock(mutex_);
      times_[i].time += time;
    }
    if (unit.frame) report(unit);
  }

  void report(Unit& unit) {
    const Function& function = unit.ir.value();
    const uint64_t bytes = unit.frame->size();
    Report report{function.warnings};
    if (function.frameLimit && bytes > *function.frameLimit) {
      report.warnings.push_back({function.origin, "frame-larger-than",
                                 fmt::format("the stack frame of {} bytes exceeds the limit of {}",
                                             bytes, *function.frameLimit)});
    }
    if (options_.reportsStackUse) {
      report.stackUse = {module_.symbols[function.symbol].name, function.origin, bytes,
                         unit.machine.movesStackPointer};
    }
    if (report.warnings.empty() && !report.stackUse) return;
    const std::lock_guard lock(mutex_);
    outputs_.reports[unit.number] = std::move(report);
  }

  Module& module_;
  const CompileOptions& options_;
  const ModuleConventions& conventions_;
  Glue* glue_;
  const std::vector<Pass> passes_;
  std::vector<StageRunner> runners_;
  Outputs& outputs_;
  const uint32_t first_;
  Schedule schedule_;
  std::mutex mutex_;  ///< Guards the members below.
  std::vector<PassTime> times_;
};

std::string join(const Outputs& outputs, const Module& module, const CompileOptions& options) {
  if (options.showsOnly) {
    std::string text;
    for (size_t i = 0; i < outputs.texts.size(); ++i) {
      if (options.showsOnly(module.symbols[module.functions[i].symbol])) text += outputs.texts[i];
    }
    return text;
  }
  if (options.makesCode()) {
    const Target& target = *options.target;
    std::vector<DebugSection> debug;
    if (module.keepsLocations) debug = writeDebugSections(module, target, outputs.descriptions);
    if (options.listing != nullptr)
      *options.listing = printModuleAssembly(module, target, outputs.texts, debug);
    return options.emit == Emit::Object ? writeObject(module, target, outputs.codes, debug)
                                        : printModuleAssembly(module, target, outputs.texts, debug);
  }
  std::string text = options.emit == Emit::Ir ? printDeclarations(module) : "";
  for (const std::string& function : outputs.texts) text += function;
  return text;
}

/// Glue is code for the real system, and may itself need more.
void compileGlue(Module& module, const CompileOptions& program, Glue& glue, Outputs& outputs) {
  const CompileOptions options{.target = program.target->physical,
                               .emit = program.emit,
                               .convention = "platform",
                               .boundary = Boundary::Ideal,
                               .threads = 1,
                               .isPositionIndependent = program.isPositionIndependent,
                               .verifies = program.verifies,
                               .rewriter = program.rewriter};
  const ModuleConventions conventions(module, options, chooseConvention(options), &glue);
  while (glue.defineBridges()) ModuleCompiler(module, options, conventions, &glue, outputs).run();
}

CompileResult compileFunctions(Module& module, const CompileOptions& options,
                               ConventionChoice choice, const ImaginedSystem* system) {
  const ModuleConventions conventions(module, options, std::move(choice), system);
  std::optional<Glue> glue;
  if (system != nullptr && options.makesCode()) glue.emplace(module, options, *system);
  applySectionOptions(options.sections, module);
  placeFarData(module, options.target->format);
  module.reserveRuntimeSymbols();
  Outputs outputs;
  std::vector<PassTime> times =
      ModuleCompiler(module, options, conventions, glue ? &*glue : nullptr, outputs).run();
  const auto start = Clock::now();
  if (glue) compileGlue(module, options, *glue, outputs);
  std::string output = join(outputs, module, options);
  times.push_back({"join functions", Clock::now() - start});
  CompileResult result{std::move(output)};
  if (options.timesPasses) result.passTimes = std::move(times);
  for (const auto& [number, report] : outputs.reports) {
    result.warnings.insert(result.warnings.end(), report.warnings.begin(), report.warnings.end());
    if (report.stackUse) result.stackUses.push_back(*report.stackUse);
  }
  return result;
}

/// What must see the whole module before any function is compiled. Gives the optimiser's times.
std::vector<PassTime> transformModule(Module& module, const CompileOptions& options) {
  const Surroundings surroundings = options.surroundings();
  const auto& registers = options.target->convention(ConventionName::Platform)->arguments.general;
  lowerNesting(module, {options.nesting, static_cast<unsigned>(registers.size()), surroundings});
  std::vector<PassTime> times = optimize(module, options);
  if (options.hasStaticLocals) makeLocalsStatic(module, surroundings);
  return times;
}

/// Assembly may call or read any symbol that it names, in the way that the platform does.
void keepWhatAssemblyNames(Module& module) {
  for (const auto& [name, local] : module.assemblyWords) {
    const SymbolId symbol = module.find(name);
    if (local && local != symbol) {
      throw module.errorAbout(
          local,
          fmt::format("inline assembly names this '{}', but another input has that name too; "
                      "compile them separately",
                      name));
    }
    if (symbol) module.symbols[symbol].isKept = true;
  }
}

unsigned threadsFor(const Module& module, const CompileOptions& options) {
  // Starting a thread, and its first use of memory, cost about as much as compiling a third of
  // this.
  constexpr uint64_t kInstructionsForAThread = 1500;
  if (options.threads != 0) return options.threads;
  uint64_t size = 0;
  for (const Definition& each : module.functions) size += each.size;
  const uint64_t useful =
      std::min<uint64_t>(size / kInstructionsForAThread, module.functions.size());
  if (useful < 2 || options.allocator || options.savePolicy || !options.extraPasses.empty())
    return 1;
  const unsigned others = std::clamp<uint64_t>(std::thread::hardware_concurrency(), 1, useful) - 1;
  return 1 + (options.grantThreads ? options.grantThreads(others) : others);
}

void refuseWhatCannotBeMade(const Module& module, const CompileOptions& options) {
  for (const Definition& each : module.functions) {
    if (each.isPartlyCompiled) {
      throw module.errorAt(each.location,
                           "a function in 'pieces' is partly compiled, and cannot be read back");
    }
  }
  if (options.emit == Emit::Assembly && isImagined(options)) {
    throw UsageError(
        "no assembly can be written for an ideal boundary or a larger machine; "
        "`tenon explain` shows the code that is counted");
  }
  if (module.usesReferences && module.demands.signsAnywhere)
    throw Error("stack maps are not supported together with signed return addresses");
}

}  // namespace

CompileResult compile(Module& module, const CompileOptions& given) {
  refuseWhatCannotBeMade(module, given);
  CompileOptions options = given;
  // By that, gdb on x86-64 finds where the prologue ends.
  options.keepsFramePointer |= module.keepsVariablesInMemory;
  if (module.hasAssembly && options.emit == Emit::Object) options.emit = Emit::Assembly;
  if (module.hasAssembly && options.rewriter != nullptr && options.warn)
    options.warn("tenon: warning: the instructions of inline assembly are not counted");
  const std::unique_ptr<Target> restricted =
      module.demands.restrictsTarget() ? restrictTarget(*options.target, module.demands) : nullptr;
  if (restricted) options.target = restricted.get();
  ConventionChoice choice = chooseConvention(options);
  const std::shared_ptr<const Target> machine = choice.machine;
  if (machine) options.target = machine.get();
  keepWhatAssemblyNames(module);
  if (options.isWholeProgram) claimInlineFunctions(module);
  releaseLibraryNames(module);
  if (options.prepare) options.prepare(module);
  std::optional<ImaginedSystem> system;
  if (isImagined(options)) {
    options.target = &system.emplace(module, options, choice.convention).target();
    options.threads = 1;  // Glue adds symbols as it goes.
  }
  options.threads = threadsFor(module, options);
  // A profile speaks of the bodies as they were read.
  const AppliedProfile profile(module, options.profile);
  const std::vector<PassTime> times = transformModule(module, options);
  CompileResult result =
      compileFunctions(module, options, std::move(choice), system ? &*system : nullptr);
  result.passTimes.insert(result.passTimes.begin(), times.begin(), times.end());
  if (options.warn) profile.reportMismatches(options.warn);
  return result;
}

}  // namespace tenon
