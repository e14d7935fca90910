#include "tenon/pipeline/pipeline.h"

#include <fmt/core.h>

#include <exception>
#include <mutex>
#include <thread>

#include "tenon/frames/nesting/static_locals.h"
#include "tenon/ir/library_names.h"
#include "tenon/ir/text/text.h"
#include "tenon/ir/verifier.h"
#include "tenon/pipeline/passes.h"
#include "tenon/pipeline/profile/apply_profile.h"
#include "tenon/pipeline/schedule.h"
#include "tenon/targets/object/module_writer.h"

namespace tenon {
namespace {

using Clock = std::chrono::steady_clock;

/// Compiles the module's functions on threads, and joins their outputs.
class ModuleCompiler {
 public:
  ModuleCompiler(Module& module, const CompileOptions& options,
                 const ModuleConventions& conventions)
      : module_(module),
        options_(options),
        conventions_(conventions),
        passes_(passesFor(options)),
        codes_(module.functions.size()),
        texts_(module.functions.size()),
        schedule_(module.functions.size(),
                  conventions.ipra() != nullptr ? &conventions.ipra()->graph() : nullptr,
                  options.threads) {
    for (const Pass& pass : passes_) times_.push_back({pass.name});
  }

  CompileResult run() {
    const size_t threads = std::min<size_t>(options_.threads, module_.functions.size());
    threads > 1 ? workOnThreads(threads) : work();
    if (failure_) std::rethrow_exception(failure_);
    const auto start = Clock::now();
    std::string output = joinOutputs();
    times_.push_back({"join functions", Clock::now() - start});
    return {std::move(output), options_.timesPasses ? std::move(times_) : std::vector<PassTime>()};
  }

 private:
  void workOnThreads(size_t threads) {
    module_.freezeSymbols();
    {
      std::vector<std::jthread> helpers;
      for (size_t i = 1; i < threads; ++i) helpers.emplace_back([this] { work(); });
      work();
    }
    module_.thawSymbols();
  }

  void work() {
    std::vector<Clock::duration> times(passes_.size());
    for (FunctionId id; (id = schedule_.next(id));) {
      try {
        compileFunction(id.index, times);
      } catch (...) {
        // The rest are still compiled, so that the error reported is the first in the source.
        const std::lock_guard lock(mutex_);
        if (failure_ && failedFunction_ < id.index) continue;
        failure_ = std::current_exception();
        failedFunction_ = id.index;
      }
    }
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < times.size(); ++i) times_[i].time += times[i];
  }

  void compileFunction(uint32_t number, std::span<Clock::duration> times) {
    Unit unit{module_,      options_, *options_.target,
              conventions_, number,   {codes_[number], texts_[number]}};
    for (size_t i = 0; i < passes_.size(); ++i) {
      const auto start = options_.timesPasses ? Clock::now() : Clock::time_point();
      passes_[i].run(unit);
      if (options_.verifies && passes_[i].leaves == Pass::Leaves::Ssa)
        verifyAfter(passes_[i], *unit.ir);
      if (options_.timesPasses) times[i] += Clock::now() - start;
    }
  }

  static void verifyAfter(const Pass& pass, const Function& function) {
    if (const std::optional<std::string> fault = describeFault(function)) {
      throw function.internalError(fmt::format("{} (after pass '{}')", *fault, pass.name));
    }
  }

  std::string joinOutputs() const {
    if (options_.emit == Emit::Object) return writeObject(module_, *options_.target, codes_);
    if (options_.emit == Emit::Assembly)
      return printModuleAssembly(module_, *options_.target, texts_);
    std::string text = options_.emit == Emit::Ir ? printDeclarations(module_) : "";
    for (const std::string& function : texts_) text += function;
    return text;
  }

  Module& module_;
  const CompileOptions& options_;
  const ModuleConventions& conventions_;
  const std::vector<Pass> passes_;
  std::vector<FunctionCode> codes_;
  std::vector<std::string> texts_;
  Schedule schedule_;
  std::mutex mutex_;  ///< Guards the members below.
  std::vector<PassTime> times_;
  std::exception_ptr failure_;
  uint32_t failedFunction_ = 0;
};

/// What must see the whole module before any function is compiled.
void lowerFrames(Module& module, const CompileOptions& options) {
  const Surroundings surroundings = options.surroundings();
  const auto& registers = options.target->convention(ConventionName::Platform)->arguments.general;
  lowerNesting(module, {options.nesting, static_cast<unsigned>(registers.size()), surroundings});
  if (options.hasStaticLocals) makeLocalsStatic(module, surroundings);
}

}  // namespace

CompileResult compile(Module& module, const CompileOptions& options) {
  for (const Definition& each : module.functions) {
    if (each.isPartlyCompiled) {
      throw module.errorAt(each.location,
                           "a function in 'pieces' is partly compiled, and cannot be read back");
    }
  }
  releaseLibraryNames(module);
  if (options.prepare) options.prepare(module);
  // A profile speaks of the bodies as they were read.
  const AppliedProfile profile(module, options.profile);
  lowerFrames(module, options);
  const ModuleConventions conventions(module, options);
  applySectionOptions(options.sections, module);
  module.reserveRuntimeSymbols();
  CompileResult result = ModuleCompiler(module, options, conventions).run();
  if (options.warn) profile.reportMismatches(options.warn);
  return result;
}

}  // namespace tenon
