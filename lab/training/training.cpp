#include "tenon/lab/training/training.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "tenon/ir/builder.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/text/text.h"
#include "tenon/lab/counts/counting_runtime.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

constexpr size_t kLargestPageBytes = 1 << 16;
constexpr std::string_view kCountersName = "tenon.profile.counters";

// Lays the file over the counters. It calls libc by names that no C program would take for its own.
constexpr std::string_view kTrainingRuntime = R"(
declare @__open64(ptr, i32, ...) -> i32
declare @__write(i32, ptr, ptr) -> ptr
declare @__close(i32) -> i32
declare @mmap64(ptr, ptr, i32, i32, i32, i64) -> ptr
declare @_exit(i32)

hidden data @{counters} align {page} = zero {bytes}
private constant @path = {path}
private constant @complaint = "tenon: error: the program cannot reach its counters\n"

internal function @start() {{
  %file = call @__open64(@path, 2)                                 # O_RDWR
  %mapped = call @mmap64(@{counters}, {bytes}, 3, 0x11, %file, 0)  # Shared, and fixed.
  %works = cmp eq %mapped, @{counters}
  branch %works, fine, broken
broken:
  call @__write(2, @complaint, 52)
  call @_exit(125)
fine:
  call @__close(%file)
  return
}}
constructor @start priority 0
)";

std::string compileTrainingRuntime(const Target& target, size_t bytes, std::string_view path) {
  const std::string text =
      fmt::format(kTrainingRuntime, fmt::arg("counters", kCountersName), fmt::arg("bytes", bytes),
                  fmt::arg("page", kLargestPageBytes), fmt::arg("path", cStringItems(path)));
  Module module(target.pointerBits());
  readTenon(SourceText::fromString("training-runtime.tn", text), module);
  return compile(module, {.target = &target, .convention = "platform"}).output;
}

/// An atomic addition takes several times as long, so only a program that needs it pays.
bool mayRunInParallel(const Module& module) {
  // A program that starts another may be starting itself, and dlsym may give it any of these.
  constexpr std::array kStarters{
      "pthread_create", "thrd_create",  "timer_create", "fork",   "_Fork",   "__fork",
      "vfork",          "forkpty",      "daemon",       "clone",  "__clone", "syscall",
      "posix_spawn",    "posix_spawnp", "popen",        "system", "dlsym"};
  const auto startsTeamOrThread = [](const Symbol& symbol) {
    return symbol.name.starts_with("_ZNSt6thread15_M_start_thread") ||
           symbol.name.starts_with("__kmpc_");
  };
  return std::ranges::any_of(kStarters,
                             [&](const char* name) { return bool(module.find(name)); }) ||
         std::ranges::any_of(module.symbols, startsTeamOrThread);
}

/// Puts counters in each function, and later reads them.
class EdgeCounters {
 public:
  /// A module is alone if only the standard libraries are linked with it.
  void insertInto(Module& module, bool isAlone) {
    isAtomic_ = !isAlone || mayRunInParallel(module);
    counters_ = module.runtimeSymbol(kCountersName, SymbolKind::Data);
    module.symbols[counters_].visibility = Visibility::Hidden;
    for (Definition& definition : module.functions) {
      Function function = module.bodyOf(definition);
      insertInto(function);
      definition.source = storedBody(std::move(function));
    }
  }

  size_t bytes() const { return alignUp((count_ + 1) * sizeof(uint64_t), kLargestPageBytes); }

  Profile read(std::string file) const {
    file.resize(bytes());
    const auto valueOf = [&](uint64_t counter) {
      uint64_t value = 0;
      std::memcpy(&value, file.data() + counter * sizeof value, sizeof value);
      return value;
    };
    Profile profile;
    std::vector<uint64_t> counts;
    for (const auto& [name, counters] : functions_) {
      FunctionProfile function{counters.shape, valueOf(counters.entries)};
      for (const FunctionProfile::Branch& branch : counters.branches) {
        counts.clear();
        for (const uint64_t counter : counters.countsOf(branch)) counts.push_back(valueOf(counter));
        if (std::ranges::max(counts) != 0) function.addBranch(branch.block, counts);
      }
      profile.add(name, std::move(function));
    }
    return profile;
  }

 private:
  struct Numbered {
    std::string name;
    FunctionProfile counters;  ///< In place of each count, the number of its counter.
  };

  struct Landings {
    std::vector<BlockId> sources;
    std::vector<Value> counters;
  };

  void insertInto(Function& function) {
    FunctionProfile counters{flowShapeOf(function), countBlock(function, kEntryBlock)};
    targetCounters_.assign(function.blocks.size(), 0);
    for (const BlockId block : function.blocks.ids()) {
      if (function.edges(block).size() < 2) continue;
      const Instruction& last = function[function.blocks[block].last];
      counters.addBranch(block, last.is(Opcode::Branch)         ? countBranch(function, block)
                                : last.is(Opcode::Invoke)       ? countInvoke(function, block)
                                : last.is(Opcode::IndirectJump) ? countTargets(function, block)
                                                                : countCases(function, block));
    }
    countLandings(function);
    functions_.push_back({function.module->symbols[function.symbol].name, std::move(counters)});
  }

  /// Adds one to the counter at `address`.
  void increment(Builder& builder, Value address) const {
    Access access = aligned(sizeof(uint64_t));
    if (isAtomic_) {
      access.ordering = Ordering::Relaxed;
      builder.emit({Opcode::AtomicUpdate,
                    std::bit_cast<uint8_t>(access),
                    kI64,
                    {address, builder.constant(kI64, 1)},
                    static_cast<int32_t>(AtomicOperation::Add)});
      return;
    }
    const Value count = builder.load(kI64, address, 0, access);
    builder.store(address, 0, builder.binary(Opcode::Add, count, 1), access);
  }

  Value addressOf(Function& function, uint64_t counter) const {
    return function.address(counters_, static_cast<int32_t>(counter * sizeof(uint64_t)));
  }

  uint64_t countBlock(Function& function, BlockId block) {
    Builder builder(function);
    builder.insertBefore(firstOrdinary(function, block));
    increment(builder, addressOf(function, count_));
    return count_++;
  }

  /// The condition picks one of two counters.
  std::vector<uint64_t> countBranch(Function& function, BlockId block) {
    const Value branch = function.blocks[block].last;
    const uint64_t ifFalse = std::exchange(count_, count_ + 2);
    Builder builder(function);
    builder.insertBefore(branch);
    const Value index = builder.convert(
        Opcode::ZeroExtend, function.resolve(function[branch].operands[0]), function.pointerType());
    const Value offset = builder.binary(Opcode::Mul, index, sizeof(uint64_t));
    increment(builder, builder.binary(Opcode::Add, addressOf(function, ifFalse), offset));
    return {ifFalse + 1, ifFalse};
  }

  /// All computed jumps later share one block, so only how often each target ran matters.
  std::vector<uint64_t> countTargets(Function& function, BlockId block) {
    std::vector<uint64_t> counters;
    for (const Edge& edge : function.edges(block)) {
      uint64_t& counter = targetCounters_[edge.target];
      if (counter == 0) counter = countBlock(function, edge.target);
      counters.push_back(counter);
    }
    return counters;
  }

  std::vector<uint64_t> countInvoke(Function& function, BlockId block) {
    const Value onward = placeAfter(function, function.startOf(function.blocks[block].last));
    const uint64_t returned = countBlock(function, function[onward].block);
    Landings& landings = landings_[function.edges(block)[kUnwindEdge].target];
    landings.sources.push_back(block);
    landings.counters.push_back(addressOf(function, count_));
    return {returned, count_++};
  }

  /// No block can lie on the way to a landing pad, so a phi there picks the counter.
  void countLandings(Function& function) {
    Builder builder(function);
    for (const auto& [pad, landings] : std::exchange(landings_, {})) {
      builder.insertBefore(function.blocks[pad].first);
      const Value counter = builder.phi(function.pointerType());
      function.setPhiInputs(counter, landings.counters, landings.sources);
      builder.insertBefore(firstOrdinary(function, pad));
      increment(builder, counter);
    }
  }

  /// A copy of the terminator goes before it, whose every edge leads to a counter and back.
  std::vector<uint64_t> countCases(Function& function, BlockId block) {
    const Value original = function.blocks[block].last;
    const std::vector<uint64_t> words(function.words(original).begin(),
                                      function.words(original).end());
    std::vector<Edge> edges(function.edges(block).size());
    const BlockId rest = splitBlockBefore(function, original);
    Builder builder(function);
    std::vector<uint64_t> counters;
    for (Edge& edge : edges) {
      edge.target = builder.addBlock();
      builder.appendTo(edge.target);
      builder.jump(rest);
      counters.push_back(countBlock(function, edge.target));
    }
    builder.appendTo(block);
    builder.multiway(function[original].opcode, function[original].operands[0], edges, words);
    return counters;
  }

  SymbolId counters_;
  bool isAtomic_ = false;
  uint64_t count_ = 0;
  std::vector<Numbered> functions_;
  std::map<BlockId, Landings> landings_;        ///< By landing pad.
  IdVector<BlockId, uint64_t> targetCounters_;  ///< 0 for none, since that counts an entry.
};

}  // namespace

Training train(std::span<const Input> inputs, BuildOptions options,
               std::span<const std::string> arguments, const ProcessOptions& process) {
  if (std::ranges::none_of(inputs, &Input::isCompiledByTenon)) {
    throw Error("there is nothing to profile: only code that Tenon compiles gets counters");
  }
  EdgeCounters counters;
  options.profile = nullptr;
  options.prepare = [&](Module& module) {
    counters = {};
    counters.insertInto(module, options.isWholeProgram && options.linkFlags.empty());
  };
  Program program = compileProgram(inputs, options);

  const TemporaryDirectory directory;
  const std::string file = realPathOf(directory.add("edges", std::string(counters.bytes(), 0)));
  program.items.insert(
      program.items.begin() + 1,
      {"training-runtime", compileTrainingRuntime(*program.target, counters.bytes(), file)});
  ProcessResult result = runProgram(program, arguments, process);
  std::string counts = readFile(file);
  if (counts.find_first_not_of('\0') == std::string::npos) result.refuseFailureToStart();
  return {program.target, std::move(result), counters.read(std::move(counts)),
          std::move(program.passTimes)};
}

}  // namespace tenon
