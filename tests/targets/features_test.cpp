// Processor features: who decides them for a function, and whether its code is right with them.
#include <gmock/gmock.h>

#include "tenon/tests/support/random_program.h"
#include "tenon/tests/targets/self_checking.h"
#include "tenon/toolchain/system/files.h"

namespace tenon::test {
namespace {

using testing::HasSubstr;
using testing::Not;

Input bitCount() {
  return Input::fromText("a.tn", "function @f(%x: i64) -> i64 {\n%n = popcount %x\nreturn %n\n}");
}

Input fusedMultiplyWith(const std::string& attributes) {
  return Input::fromText("a.ll", "define double @f(double %x) " + attributes + R"( {
      %y = call double @llvm.fma.f64(double %x, double %x, double %x)
      ret double %y
    }
    declare double @llvm.fma.f64(double, double, double))");
}

std::string assemblyOf(const Input& input, std::vector<std::string> flags = {},
                       const Target* target = findTarget("x86_64")) {
  BuildOptions options;
  options.target = target;
  options.emit = Emit::Assembly;
  options.verifies = true;
  options.clangFlags = std::move(flags);
  return compileInputs({&input, 1}, options).output;
}

TEST(Features, OfATargetHoldForEveryFunction) {
  const auto target = makeTarget("x86_64", std::array<std::string_view, 1>{"popcnt"});
  EXPECT_THAT(assemblyOf(bitCount(), {}, target.get()), HasSubstr("popcntq %rdi, %rax"));
  EXPECT_THAT(assemblyOf(bitCount()), Not(HasSubstr("popcnt")));
}

TEST(Features, AnUnknownNameOrFeatureIsRefused) {
  EXPECT_THROW(makeTarget("vax", {}), Error);
  EXPECT_THROW(makeTarget("arm", std::array<std::string_view, 1>{"popcnt"}), Error);
}

TEST(Features, AnIntrinsicOnHalvesDoesNotTakeTheRowForSingles) {
  const Input input = Input::fromText("a.ll", R"(define half @f(half %x) {
      %y = call half @llvm.aarch64.neon.frecpx.f16(half %x)
      ret half %y
    }
    declare half @llvm.aarch64.neon.frecpx.f16(half))");
  EXPECT_THAT([&] { assemblyOf(input, {}, findTarget("aarch64")); },
              testing::ThrowsMessage<Error>(HasSubstr("is not supported for these types")));
}

TEST(Features, FlagsDecideForAFunctionThatStatesNone) {
  for (const char* flag : {"-mpopcnt", "-march=x86-64-v2", "-march=znver2"})
    EXPECT_THAT(assemblyOf(bitCount(), {flag}), HasSubstr("popcnt")) << flag;
  EXPECT_THAT(assemblyOf(bitCount(), {"-march=x86-64-v2", "-mno-popcnt"}),
              Not(HasSubstr("popcnt")));
  EXPECT_THAT(assemblyOf(fusedMultiplyWith(""), {"-mfma"}), HasSubstr("vfmadd"));
  EXPECT_THAT(assemblyOf(fusedMultiplyWith(R"("target-cpu"="x86-64")"), {"-mfma"}),
              Not(HasSubstr("vfmadd")));
}

TEST(Features, ALevelImpliesThemUnlessTheyOrTheirPrerequisitesAreTurnedOff) {
  const std::string level = R"("target-cpu"="x86-64-v3" "target-features"=)";
  EXPECT_THAT(assemblyOf(fusedMultiplyWith(level + R"("-bmi")")), HasSubstr("vfmadd"));
  for (const char* list : {R"("-fma")", R"("+fma,-avx")"})
    EXPECT_THAT(assemblyOf(fusedMultiplyWith(level + list)), HasSubstr("jmp fma")) << list;
}

TEST(Features, TheVerifierCatchesARowThatTheProcessorLacks) {
  BuildOptions options;
  options.verifies = true;
  options.clangFlags = {"-mpopcnt"};
  options.extraPasses = {
      irPass("lose", [](Function& function) { function.features = 0; }, "legalize")};
  EXPECT_THAT(
      [&] { compileInputs(std::vector{bitCount()}, options); },
      testing::ThrowsMessage<Error>(HasSubstr("its processor has no instruction 'Popcnt'")));
}

TEST(Features, ClonesRunOnAProcessorThatHasNone) {
  const Input clones = Input::fromText("a.c", R"(
    volatile long bits = 0xF0F;
    __attribute__((target_clones("popcnt", "default"))) int count(long x) {
      return __builtin_popcountl(x);
    }
    int main(void) { return count(bits); })");
  EXPECT_THAT(assemblyOf(clones), HasSubstr("popcntq"));
  const TemporaryDirectory directory;
  const std::string path = directory.pathOf("program");
  link(*findTarget("x86_64"), compileProgram({&clones, 1}, {}).items, path);
  for (const char* processor : {"qemu64", "max"})
    EXPECT_EQ(runProcess({"qemu-x86_64", "-cpu", processor, path}, {}).status, 8) << processor;
}

TEST(Features, DoubleWordsAreExchangedByAnInstructionWhereThereIsOne) {
  const Input input = Input::fromText(
      "a.tn", "function @f(%p: ptr, %x: i128) -> i128 {\n%old = atomic add %p, %x\nreturn %old\n}");
  EXPECT_THAT(assemblyOf(input, {"-mcx16"}), HasSubstr("lock cmpxchg16b"));
  EXPECT_THAT(assemblyOf(input), HasSubstr("__atomic_fetch_add_16"));
}

/// Each level of x86-64's vector units, and a processor that has no more than that.
class VectorLevels : public testing::TestWithParam<std::pair<const char*, const char*>> {};
INSTANTIATE_TEST_SUITE_P(X86, VectorLevels,
                         testing::Values(std::pair("-march=x86-64", "qemu64"),
                                         std::pair("-march=x86-64-v2", "Nehalem"),
                                         std::pair("-mavx", "SandyBridge"),
                                         std::pair("-march=x86-64-v3", "Haswell")),
                         [](const auto& each) { return each.param.second; });

TEST_P(VectorLevels, RandomProgramsRunRightOnThatProcessor) {
  const ProgramBatch batch = randomBatch(5000, 12, {.vectors = true});
  BuildOptions options;
  options.target = findTarget("x86_64");
  options.verifies = true;
  options.clangFlags = {GetParam().first};
  const TemporaryDirectory directory;
  const std::string path = directory.pathOf("program");
  link(*options.target,
       compileProgram(std::vector{Input::fromText("a.tn", batch.text)}, options).items, path);
  EXPECT_EQ(runProcess({"qemu-x86_64", "-cpu", GetParam().second, path},
                       {.capturesOutput = true, .capturesErrors = true})
                .output,
            batch.expectedOutput);
}

/// With all that the host, or QEMU, has.
class WithFeatures : public SelfChecking {
 protected:
  static const char* flag() {
    const std::string_view name = target().platform.name;
    return name == "x86_64"    ? "-march=native"
           : name == "aarch64" ? "-march=armv8.1-a"
           : name == "arm"     ? "-mfpu=vfpv4"
                               : "-march=rv64gc_zba_zbb";
  }
};
TENON_ON_EVERY_TARGET(WithFeatures);

TEST_P(WithFeatures, AtomicsSurviveContention) {
  expectOkAtEachLevel({program("threads.c")}, flag());
}

TEST_P(WithFeatures, BitsAndRoundingsAreRightAndSoAreTheyWithout) {
  expectOkAtEachLevel({program("bits.c")}, flag());
  expectOkAtEachLevel("bits.c");
}

class WithAvx : public SelfChecking {};
INSTANTIATE_TEST_SUITE_P(X86, WithAvx, testing::Values(findTarget("x86_64")),
                         [](const auto&) { return "x86_64"; });

TEST_P(WithAvx, WideVectorsCrossToAndFromGcc) {
  for (const auto& [ours, theirs] : {std::pair("-DCALLER", "-DCALLEE"), {"-DCALLEE", "-DCALLER"}}) {
    BuildOptions options = verifying();
    options.clangFlags = {"-mavx", ours};
    EXPECT_EQ(
        outputOf({program("wide_vectors.c"), compiledByGcc("wide_vectors.c", theirs)}, options),
        "ok\n")
        << ours;
  }
}

TEST_P(WithFeatures, RandomProgramsRunRight) {
  const ProgramBatch batch = randomBatch(4000, 20, {.wideIntegers = true});
  BuildOptions options = verifying();
  options.clangFlags = {flag()};
  EXPECT_EQ(outputOf({Input::fromText("random.tn", batch.text)}, options), batch.expectedOutput);
}

}  // namespace
}  // namespace tenon::test
