#include "tenon/pipeline/optimizer/optimizer.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/ir/analysis/calls.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/passes/passes.h"
#include "tenon/ir/verifier.h"
#include "tenon/pipeline/optimizer/steps.h"
#include "tenon/pipeline/optimizer/unused.h"
#include "tenon/pipeline/schedule.h"

namespace tenon {
namespace {

using Clock = std::chrono::steady_clock;

bool isWanted(const Definition& definition, const CompileOptions& options) {
  if (definition.provenance == Provenance::UnoptimizedLlvm) return true;
  // By default, the text that is printed is the text that was read.
  const bool isDefault = options.optimizer == Optimizer::Auto &&
                         definition.provenance == Provenance::Tenon && options.emit != Emit::Ir;
  return options.optimizationLevel > 0 && (isDefault || options.optimizer == Optimizer::Tenon);
}

/// To name a convention or a way of nesting is to ask what calls cost under it. C is the exception,
/// since clang's optimiser inlines that under any.
bool keepsCalls(const Definition& definition, const CompileOptions& options) {
  const bool isExperiment = options.convention != "auto" ||
                            options.nesting != NestingStrategy::Auto || options.hasStaticLocals;
  const bool inlinesByDefault = !isExperiment || options.optimizer == Optimizer::Tenon ||
                                definition.provenance != Provenance::Tenon;
  return !options.isInterprocedural.value_or(inlinesByDefault);
}

bool hasCycle(const Function& function) {
  const FlowGraph graph(function);
  return std::ranges::any_of(graph.order().subspan(1), [&](BlockId block) {
    return graph.rank(graph.predecessors(block).back()) >= graph.rank(block);
  });
}

class ModuleOptimizer {
 public:
  ModuleOptimizer(Module& module, const CompileOptions& options)
      : module_(module),
        options_(options),
        defined_(addInlineBodies(module)),
        facts_(module, [this](const Symbol& symbol) { return isExact(symbol); }),
        graph_(module, options.surroundings(), true, options.threads,
               [this](const Definition& each) { return isCopyable(each); }),
        results_(module.functions.size()) {}

  std::vector<PassTime> run() {
    Schedule schedule(results_.size(), &graph_, options_.threads);
    runScheduled(module_, schedule, options_.threads, [&](FunctionId id) { summarize(id); });
    module_.functions.resize(defined_);
    dropUnused(module_, [&](size_t index) { finish(FunctionId(index)); });
    return std::move(times_);
  }

 private:
  struct Result {
    std::optional<InlineBody> body;
    Summary summary;
  };

  /// They come after the functions that the module defines, whose number it gives.
  static size_t addInlineBodies(Module& module) {
    const size_t defined = module.functions.size();
    IdVector<SymbolId, Flag> hasBody(module.symbols.size());
    for (const Definition& each : std::exchange(module.inlineBodies, {})) {
      if (!module.symbols[each.symbol].isDefined && !std::exchange(hasBody[each.symbol], true))
        module.functions.push_back(each);
    }
    return defined;
  }

  bool isExact(const Symbol& symbol) const {
    return symbol.isExact || options_.surroundings().isFinal(symbol);
  }
  bool isCopyable(const Definition& definition) const {
    const Symbol& symbol = module_.symbols[definition.symbol];
    return isWanted(definition, options_) && (!symbol.isDefined || isExact(symbol));
  }

  void runSteps(StepContext& context, std::span<const Step> steps) {
    Function& function = context.function;
    // Around a setjmp, locals must stay in memory, and calls where they are.
    const bool optimizes =
        !function.forbidsOptimizing && !function.isNaked && !callsReturnsTwice(function);
    context.keepsCalls |= !optimizes;
    std::optional<bool> hasLoops;
    for (const Step& step : steps) {
      if (step.when != Step::When::Required && !optimizes) continue;
      const auto start = options_.timesPasses ? Clock::now() : Clock::time_point();
      if (step.when == Step::When::InLoops && !hasLoops)
        hasLoops = function.blocks.size() > 1 && hasCycle(function);
      if (step.when == Step::When::InLoops && !*hasLoops) continue;
      step.run(context);
      if (options_.timesPasses) charge(step.name, start);
      if (!options_.verifies) continue;
      Function checked = function;
      simplifyControlFlow(checked);
      verifyAfter(step.name, checked);
    }
  }

  void charge(std::string_view name, Clock::time_point start) {
    const auto time = Clock::now() - start;
    const std::lock_guard lock(mutex_);
    const auto known = std::ranges::find(times_, name, &PassTime::name);
    (known != times_.end() ? *known : times_.emplace_back(PassTime{std::string(name)})).time +=
        time;
  }

  const Result* resultFor(FunctionId caller, SymbolId symbol) const {
    const FunctionId id = graph_.finalFunctionAt(symbol);
    return id && std::ranges::binary_search(graph_.calleesOf(caller), id) && results_[id].body
               ? &results_[id]
               : nullptr;
  }

  void summarize(FunctionId id) {
    const Definition& definition = module_.functions[id.index];
    if (!isWanted(definition, options_)) return;
    const auto lookUp = [&](SymbolId symbol) {
      const Result* callee = resultFor(id, symbol);
      return callee != nullptr ? &callee->summary : nullptr;
    };
    const auto start = options_.timesPasses ? Clock::now() : Clock::time_point();
    StepContext context{module_.bodyOf(definition), facts_, lookUp,
                        keepsCalls(definition, options_), isCopyable(definition)};
    if (options_.timesPasses) charge("read to optimise", start);
    runSteps(context, stepsBeforeCallers());

    Result& result = results_[id];
    const Function& function = result.body.emplace(std::move(context.function)).function;
    if (!graph_[id].hasCallers) return;
    // A call that stays goes to the definition elsewhere, which in C need not do the same.
    const bool isOnlyForInlining = id.index >= defined_;
    if (!context.keepsCalls && !function.forbidsInlining && !isOnlyForInlining)
      result.summary.effects = inferEffects(result.body->function, facts_);
    if (canBeInlined(function)) result.summary.body = &*result.body;
    result.summary.hasOneCaller = graph_[id].mentions == 1 && !graph_[id].hasBlindCallers &&
                                  module_.symbols[definition.symbol].isModuleLocal() &&
                                  mayBeDropped(module_.symbols[definition.symbol]);
  }

  void finish(FunctionId id) {
    if (!results_[id].body) return;
    StepContext context{std::move(results_[id].body->function), facts_};
    runSteps(context, stepsBeforeBackEnd());
    Function& function = context.function;
    std::vector<Mention> mentions;
    if (!function.warnings.empty() || results_.size() > defined_) findMentions(function, mentions);
    std::erase_if(function.warnings, [&](const Warning& warning) {
      return warning.callee && std::ranges::count(mentions, warning.callee, &Mention::symbol) == 0;
    });
    for (const auto [symbol, kind] : mentions) {
      const FunctionId callee = graph_.finalFunctionAt(symbol);
      if (kind != Mention::Kind::Address && callee && callee.index >= defined_ &&
          results_[callee].body &&
          results_[callee].body->function.inlining == Function::Inlining::Always &&
          !canBeInlined(results_[callee].body->function))
        throw function.error(fmt::format("'{}' is always to be inlined, but cannot be",
                                         module_.symbols[symbol].name));
    }
    module_.functions[id.index].source = storedBody(std::move(function));
  }

  Module& module_;
  const CompileOptions& options_;
  const size_t defined_;
  const ModuleFacts facts_;
  const CallGraph graph_;
  IdVector<FunctionId, Result> results_;
  std::mutex mutex_;
  std::vector<PassTime> times_;
};

}  // namespace

std::vector<PassTime> optimize(Module& module, const CompileOptions& options) {
  if (std::ranges::none_of(module.functions,
                           [&](const Definition& each) { return isWanted(each, options); }))
    return {};
  module.reserveRuntimeSymbols();
  return ModuleOptimizer(module, options).run();
}

}  // namespace tenon
