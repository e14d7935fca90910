// Runs seeded random programs, and compares their checksums with the IR interpreter's.
#include "tenon/pipeline/conventions/machine.h"
#include "tenon/tests/support/any_program.h"
#include "tenon/tests/targets/every_target.h"
#include "tenon/toolchain/system/files.h"

namespace tenon::test {
namespace {

class RandomPrograms : public OnTarget {};

TEST_P(RandomPrograms, RunRightDownToTheFewestRegisters) {
  const unsigned fewest = target().registers.fewestGeneral;
  checkPrograms(6, {}, [&](const RandomProgram& program) {
    const ProgramBatch batch = batchOf(std::span(&program, 1));
    for (const unsigned limit : {0U, fewest + 3, fewest}) {
      BuildOptions options = verifying();
      options.registerLimit = limit;
      RC_ASSERT(outputOf({Input::fromText("random.tn", batch.text)}, options) ==
                batch.expectedOutput);
    }
  });
}

TEST_P(RandomPrograms, RunRightWithEveryNumberOfRegisters) {
  const ProgramBatch batch = randomBatch(1000, 12, {.oddIntegers = true, .wideIntegers = true});
  const Input input = Input::fromText("random.tn", batch.text);
  BuildOptions options = verifying();
  for (options.registerLimit = target().registers.fewestGeneral; options.registerLimit <= 13;
       ++options.registerLimit) {
    options.keepsFramePointer = options.registerLimit % 3 == 0;
    EXPECT_EQ(outputOf({input}, options), batch.expectedOutput)
        << options.registerLimit << " registers";
  }
}

TEST_P(RandomPrograms, RunRightOnTheLargestMachineAtAnIdealBoundary) {
  const ProgramBatch batch = randomBatch(1100, 12, {.oddIntegers = true, .wideIntegers = true});
  BuildOptions options = verifying();
  options.registerLimit = machineSizesOf(target()).most;
  options.boundary = Boundary::Ideal;
  options.convention = "callee-save";
  EXPECT_EQ(outputOf({Input::fromText("random.tn", batch.text)}, options), batch.expectedOutput);
}

TEST_P(RandomPrograms, RunRightUnoptimisedAndPositionIndependent) {
  const ProgramBatch batch = randomBatch(2000, 20, {.oddIntegers = true, .wideIntegers = true});
  BuildOptions options = verifying(0);
  options.isPositionIndependent = true;
  EXPECT_EQ(outputOf({Input::fromText("random.tn", batch.text)}, options), batch.expectedOutput);
}

TEST_P(RandomPrograms, ThrowThroughEveryKindOfConvention) {
  const ProgramBatch batch = randomBatch(2500, 16, {.wideIntegers = true, .exceptions = true});
  const Input input = Input::fromText("random.tn", batch.text);
  for (const char* convention : {"auto", "per-function", "caller-save", "callee-save"}) {
    BuildOptions options = verifying();
    options.convention = convention;
    options.isWholeProgram = true;
    EXPECT_EQ(outputOf({input}, options), batch.expectedOutput) << convention;
  }
  BuildOptions options = verifying();
  options.convention = "callee-save";
  options.boundary = Boundary::Ideal;
  options.saves = SavePlacement::Simple;
  options.registerLimit = target().registers.fewestGeneral + 2;
  EXPECT_EQ(outputOf({input}, options), batch.expectedOutput);
}

TEST_P(RandomPrograms, ComputeWithVectors) {
  const ProgramBatch batch = randomBatch(2700, 10, {.vectors = true});
  const Input input = Input::fromText("random.tn", batch.text);
  EXPECT_EQ(outputOf({input}, verifying(0)), batch.expectedOutput);
  for (const char* convention : {"auto", "callee-save"}) {
    BuildOptions options = verifying();
    options.convention = convention;
    EXPECT_EQ(outputOf({input}, options), batch.expectedOutput) << convention;
  }
}

TEST(RandomVectors, FitTheRegistersThatAarch64PreservesOnlyInPart) {
  std::string reserved;
  for (unsigned n = 0; n < 32; ++n) reserved += n >= 8 && n < 12 ? "" : fmt::format("'v{}',", n);
  const TemporaryDirectory directory;
  BuildOptions options;
  options.target = findTarget("aarch64");
  options.verifies = true;
  options.convention = directory.pathOf("few.toml");
  writeFile(options.convention,
            fmt::format("version = 1\narguments.float = 0\nresults.float = 0\nreserved = [{}]",
                        reserved));
  const ProgramBatch batch = randomBatch(2800, 4, {.vectors = true});
  EXPECT_EQ(buildAndRun(std::vector{Input::fromText("random.tn", batch.text)}, options).output,
            batch.expectedOutput);
}

TEST_P(RandomPrograms, RunRightFromAssemblyText) {
  const ProgramBatch batch = randomBatch(3000, 20);
  BuildOptions options = verifying();
  options.emit = Emit::Assembly;
  const std::vector inputs{Input::fromText("random.tn", batch.text)};
  const std::string assembly = compileInputs(inputs, options).output;
  EXPECT_NE(assembly.find("callee save"), std::string::npos);
  EXPECT_EQ(outputOf({Input::fromText("random.s", assembly)}, verifying()), batch.expectedOutput);
}

TEST_P(RandomPrograms, CompileToTheSameBytesOnAnyNumberOfThreads) {
  const std::vector inputs{
      Input::fromText("random.tn", randomBatch(4000, 20, {.wideIntegers = true}).text)};
  BuildOptions options = verifying();
  const std::string alone = compileInputs(inputs, options).output;
  options.threads = 4;
  EXPECT_TRUE(compileInputs(inputs, options).output == alone);
}

TENON_ON_EVERY_TARGET(RandomPrograms);

}  // namespace
}  // namespace tenon::test
