// Builds a program with probes in it, runs it, and adds up the blocks of counters that it leaves.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <mutex>

#include "tenon/lab/counts/counting_runtime.h"
#include "tenon/lab/counts/counts.h"
#include "tenon/lab/counts/ledger.h"
#include "tenon/targets/emit/assembler.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

/// Puts the probes in each function, and keeps its ledger.
class Instrumenter final : public CodeRewriter {
 public:
  Instrumenter(const Target& target, bool modelsWindows)
      : target_(target), modelsWindows_(modelsWindows) {}

  void rewrite(CodeList& code, const Frame& frame) override {
    assemble(code, target_);
    const Runs runs(code, target_);
    Probes probes(code, runs, target_);
    Ledger ledger(code, frame, runs, probes);
    const bool takesWindow = !ledger.isBridge();

    std::unique_lock lock(mutex_);
    if (!symbols_.block) {
      symbols_ = declareCountingRuntime(*code.function->source->module, modelsWindows_);
    }
    ProbeSymbols symbols = symbols_;
    const uint32_t first = counterCount;
    counterCount += probes.reader().counterCount;
    functions.push_back({first, std::move(ledger), code.function->source->glue});
    lock.unlock();

    if (!takesWindow) symbols.enter = {};
    probes.insert({static_cast<int32_t>(first * sizeof(uint64_t))}, symbols);
  }

  void startAfresh() {
    functions.clear();
    counterCount = kRuntimeCounters;
    symbols_ = {};
  }

  std::vector<CountedFunction> functions;
  uint32_t counterCount = kRuntimeCounters;

 private:
  const Target& target_;
  bool modelsWindows_;
  std::mutex mutex_;
  ProbeSymbols symbols_;
};

/// All the threads' counters, added up.
std::vector<uint64_t> sumOfBlocks(std::string_view file, size_t counterCount) {
  const size_t blockBytes = blockBytesFor(counterCount);
  std::vector<uint64_t> sums(counterCount);
  std::vector<uint64_t> block(counterCount);
  for (; file.size() >= blockBytes; file.remove_prefix(blockBytes)) {
    std::memcpy(block.data(), file.data(), counterCount * sizeof(uint64_t));
    for (size_t i = 0; i < counterCount; ++i) {
      sums[i] = i == kDeepestStack ? std::max(sums[i], block[i]) : sums[i] + block[i];
    }
  }
  return sums;
}

}  // namespace

struct CountedProgram::Parts {
  void settle(std::span<const uint64_t> counters, CountedRun& run) const {
    Counts& counts = run.counts;
    counts.windows = {windows, counters[kOverflows], counters[kUnderflows]};
    for (const auto& [firstCounter, ledger, glue] : functions) {
      FunctionCounts function = ledger.settle(counters.subspan(firstCounter));
      if (glue == Function::Glue::Exit) {
        counts.totals.outsideCalls += function.totals.activations;
        counts.withoutBridges.outsideCalls += function.totals.activations;
      }
      // The copy of a variadic function is part of the program only if outside code called it.
      if (glue != Function::Glue::None && (function.isBridge || function.totals.activations == 0))
        continue;
      counts.totals.add(function.totals);
      if (!function.isBridge) counts.withoutBridges.add(function.totals);
      if (function.totals.instructions == 0) continue;
      if (!function.lines.empty())
        run.labels[function.name] = ledger.settleLabels(counters.subspan(firstCounter));
      counts.functions.push_back(std::move(function));
    }
    counts.totals.maxStackBytes = counts.withoutBridges.maxStackBytes = counters[kDeepestStack];
    std::sort(counts.functions.begin(), counts.functions.end(),
              [](const FunctionCounts& a, const FunctionCounts& b) { return a.name < b.name; });
  }

  Program program{};
  unsigned windows = 0;
  std::vector<CountedFunction> functions;
  uint32_t counterCount = 0;
};

CountedProgram::CountedProgram(std::span<const Input> inputs, BuildOptions options,
                               unsigned windows)
    : parts_(std::make_unique<Parts>()) {
  const Target& target = chooseTarget(inputs, options.target);
  if (target.counters() == nullptr) {
    throw Error(fmt::format("code for {} cannot be counted", target.platform.name));
  }
  if (windows != 0 && windows < WindowCounts::kFewestWindows) {
    throw Error(fmt::format("a machine needs at least {} windows", WindowCounts::kFewestWindows));
  }
  if (std::none_of(inputs.begin(), inputs.end(), std::mem_fn(&Input::isCompiledByTenon))) {
    throw Error("there is nothing to count: only code that Tenon compiles gets counters");
  }
  Instrumenter instrumenter(target, windows != 0);
  options.rewriter = &instrumenter;
  options.prepare = [&, prepare = options.prepare](Module& module) {
    instrumenter.startAfresh();
    if (prepare) prepare(module);
  };
  parts_->program = compileProgram(inputs, options);
  parts_->windows = windows;
  parts_->functions = std::move(instrumenter.functions);
  parts_->counterCount = instrumenter.counterCount;
}

CountedProgram::~CountedProgram() = default;

CountedRun CountedProgram::run(std::span<const std::string> arguments,
                               const ProcessOptions& process) const {
  // The executable holds the path of its counters, and so finds them however it is started again.
  const TemporaryDirectory directory;
  const std::string file = realPathOf(directory.add("counts", ""));
  Program program = parts_->program;
  addCountingRuntime(program.items, target(), blockBytesFor(parts_->counterCount), parts_->windows,
                     file);
  CountedRun result{runProgram(program, arguments, process)};
  const std::string blocks = readFile(file);
  if (blocks.empty()) result.process.refuseFailureToStart();
  parts_->settle(sumOfBlocks(blocks, parts_->counterCount), result);
  return result;
}

const Target& CountedProgram::target() const { return *parts_->program.target; }

std::span<const PassTime> CountedProgram::passTimes() const { return parts_->program.passTimes; }

}  // namespace tenon
