// Runs programs that exercise what only RISC-V has, from an object and from assembly text. Each
// checks itself, and exits with 0.
#include <gtest/gtest.h>

#include "tenon/targets/riscv64/target.h"
#include "tenon/tests/support/paths.h"
#include "tenon/tests/targets/own_target.h"
#include "tenon/toolchain/build.h"

namespace tenon::riscv64 {
namespace {

void expectSuccess(const Input& source) {
  BuildOptions options;
  options.target = &target();
  options.verifies = true;
  BuildOptions asText = options;
  asText.emit = Emit::Assembly;
  const Input text =
      Input::fromText("program.s", compileInputs(std::vector{source}, asText).output);
  for (const Input& input : {source, text}) {
    const ProcessResult result = buildAndRun(std::vector{input}, options);
    EXPECT_TRUE(result.succeeded()) << input.source.name() << result.errors << result.describeEnd();
  }
}

Input programNamed(const std::string& name) {
  return Input::fromFile(test::sourcePath("tests/targets/riscv64/programs/" + name));
}

TEST(Riscv64Programs, HalvesAndNarrowAtomicsNeedNoLibrary) {
  expectSuccess(programNamed("narrow.c"));
}

TEST(Riscv64Programs, FramePointersChainAsThePsAbiSays) {
  expectSuccess(Input::fromText("chain.c", R"(
    __attribute__((noinline)) int isCalledFrom(void* caller, ...) {
      void** frame = __builtin_frame_address(0);
      return frame[-1] == __builtin_return_address(0) && frame[-2] == caller;
    }
    int main(void) { return !isCalledFrom(__builtin_frame_address(0), 1); })"));
}

}  // namespace
}  // namespace tenon::riscv64
