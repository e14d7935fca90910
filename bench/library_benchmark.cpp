// What the library costs: a small function from the builder to a call, and each file that is named
// on the command line, beside `tenon compile`.
#include <benchmark/benchmark.h>

#include <cstdint>

#include "tenon/tenon.h"
#include "tenon/toolchain/system/files.h"

namespace {

using namespace tenon;

constexpr unsigned kInstructions = 20;

/// A loop that hashes the numbers below `count`. expectedHash() does the same.
void buildHash(Level& hash) {
  Builder& b = hash.builder();
  const BlockId loop = b.addBlock();
  const BlockId done = b.addBlock();
  const Value seed = hash.read(hash.formals()[0]);
  const Value count = hash.read(hash.formals()[1]);
  b.jump(loop);

  b.appendTo(loop);
  const Value i = b.phi(kI64);
  const Value state = b.phi(kI64);
  Value mixed = b.binary(Opcode::Add, state, i);
  for (const int shift : {30, 27, 31}) {
    mixed = b.binary(Opcode::Xor, mixed, b.binary(Opcode::LShr, mixed, shift));
    mixed = b.binary(Opcode::Mul, mixed, 1000003);
  }
  const Value next = b.binary(Opcode::Add, i, 1);
  b.branch(b.compare(Condition::Ult, next, count), {loop}, {done});
  hash.function().setPhiInputs(i, std::array{b.constant(kI64, 0), next},
                               std::array{kEntryBlock, loop});
  hash.function().setPhiInputs(state, std::array{seed, mixed}, std::array{kEntryBlock, loop});

  b.appendTo(done);
  const Value folded = b.binary(Opcode::Xor, mixed, b.binary(Opcode::LShr, mixed, 32));
  b.returnValues(std::array{b.binary(Opcode::Add, folded, seed)});
}

uint64_t expectedHash(uint64_t seed, uint64_t count) {
  uint64_t state = seed;
  for (uint64_t i = 0; i < count; ++i) {
    state += i;
    for (const int shift : {30, 27, 31}) state = (state ^ state >> shift) * 1000003;
  }
  return (state ^ state >> 32) + seed;
}

/// Apart from the parameters, and the stores and loads that carry them to the body.
unsigned sizeOfHash() {
  Compilation compilation;
  Level hash = compilation.begin("hash", {kI64, kI64}, {kI64});
  buildHash(hash);
  return std::ranges::count_if(hash.function().instructions, [](const Instruction& each) {
    return each.block && !each.is(Opcode::Parameter) && !each.is(Opcode::Load) &&
           !each.is(Opcode::Store);
  });
}

/// Each round builds, verifies, compiles, loads, calls and unloads.
void smallFunction(benchmark::State& state) {
  if (sizeOfHash() != kInstructions) return state.SkipWithError("the function has another size");
  for ([[maybe_unused]] auto round : state) {
    Compilation compilation;
    compilation.options.optimizationLevel = state.range(0);
    Level hash = compilation.begin("hash", {kI64, kI64}, {kI64});
    buildHash(hash);
    compilation.finish(hash);
    const LoadedCode code = compilation.load();
    if (code.get<uint64_t(uint64_t, uint64_t)>("hash")(7, 3) != expectedHash(7, 3)) {
      return state.SkipWithError("the function gives a wrong result");
    }
  }
}
BENCHMARK(smallFunction)
    ->ArgName("O")
    ->Arg(2)
    ->Arg(0)
    ->Unit(benchmark::kMicrosecond)
    ->UseRealTime();

void throughLibrary(benchmark::State& state, const std::string& path) {
  const TemporaryDirectory directory;
  for ([[maybe_unused]] auto round : state) {
    const Input input = Input::fromFile(path);
    Compilation compilation(chooseTarget({&input, 1}, nullptr));
    compilation.read(input);
    writeFile(directory.pathOf("module.o"), compilation.emit());
  }
}

void throughCommandLine(benchmark::State& state, const std::string& path) {
  const TemporaryDirectory directory;
  const std::vector<std::string> command{TENON_PROGRAM, "compile", path, "-o",
                                         directory.pathOf("module.o")};
  for ([[maybe_unused]] auto round : state) {
    if (!runProcess(command, {}).succeeded()) return state.SkipWithError("tenon failed");
  }
}

}  // namespace

int main(int argc, char** argv) {
  tuneProcessMemory();
  benchmark::Initialize(&argc, argv);
  for (const std::string path : std::span(argv + 1, argv + argc)) {
    for (const auto& [way, run] :
         {std::pair{"library/", &throughLibrary}, {"commandLine/", &throughCommandLine}}) {
      benchmark::RegisterBenchmark((way + std::string(baseNameOf(path))).c_str(), run, path)
          ->Unit(benchmark::kMillisecond)
          ->UseRealTime();
    }
  }
  benchmark::RunSpecifiedBenchmarks();
}
