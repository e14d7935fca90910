// The parts of C, and of the platform ABIs, that ordinary programs seldom reach, on every target.
#include "tenon/tests/targets/self_checking.h"
#include "tenon/toolchain/system/files.h"

namespace tenon::test {
namespace {

class Language : public SelfChecking {};

TEST_P(Language, AtomicsOfEverySizeSurviveContention) { expectOkAtEachLevel("threads.c"); }
TEST_P(Language, WideOddHalfAndComplexNumbersCompute) { expectOkAtEachLevel("numbers.c"); }
TEST_P(Language, EveryKindOfValueCrossesToAndFromGcc) { expectOkWithGccOnEachSide("values.c"); }

TEST_P(Language, TailCallsProtectorsAddressesAndEmptyAssemblyWork) {
  expectOkAtEachLevel({program("builtins.c")}, "-fstack-protector-strong");
}

TEST_P(Language, LocalsOfDisjointScopesShareTheirRoom) {
  expectOkAtEachLevel("scopes.c");
  expectOkAtEachLevel({program("scopes.c")}, "-fstack-protector-strong");
}

TEST_P(Language, LifetimeMarkersOfNoLocalMeanNothing) {
  const Input input = Input::fromText("a.tn", R"(function @main() -> i32 {
      %p = alloca 16
      lifetime start %p
      lifetime end %p
      return 0
    })");
  EXPECT_EQ(outputOf({input}, verifying()), "");
}

TEST_P(Language, RegistersFramesBreakpointsAndOddAtomicsAreHonoured) {
  expectOkAtEachLevel("machine.c");
}

TEST_P(Language, StrictFloatingPointRaisesExactlyItsExceptions) {
  // Clang ignores the pragma on ARM unless it is told that the back end can obey it.
  for (const unsigned level : kLevels) {
    BuildOptions options = verifying(level);
    options.clangFlags = {"-Xclang", "-fexperimental-strict-floating-point"};
    EXPECT_EQ(outputOf({program("strict_float.c")}, options), "ok\n") << "-O" << level;
  }
}

TEST_P(Language, AProgramsOwnLibraryIsCalledAndMayCopyInline) {
  expectOkAtEachLevel({program("own_library.c"), compiledByGcc("own_library.c", "-DLIBRARY")},
                      "-fno-builtin");
}

TEST_P(Language, ThunksPassOnUnnamedArgumentsAndFrozenValuesStayPut) {
  for (const unsigned level : kLevels) {
    EXPECT_EQ(outputOf({program("raw.ll")}, verifying(level)),
              "1 2.5 3 4 5 6 7 8 9 10.5 frozen 1\n");
  }
}

TEST_P(Language, OneTenonFileExchangesStructsWithGcc) {
  expectOkAtEachLevel({program("structs.tn"), compiledByGcc("structs.c")}, "-w");
}

TEST_P(Language, SymbolsAndThreadLocalsBindAcrossASharedLibrary) {
  const std::vector source{program("symbols.c")};
  for (const unsigned level : kLevels) {
    const TemporaryDirectory directory;
    BuildOptions library = verifying(level);
    library.isPositionIndependent = true;
    library.clangFlags = {"-DLIBRARY"};
    directory.add("library.o", compileInputs(source, library).output);
    ASSERT_TRUE(runProcess({std::string(target().platform.gnuTriple) + "-gcc", "-shared", "-o",
                            directory.pathOf("library.so"), directory.pathOf("library.o")},
                           {})
                    .succeeded());
    BuildOptions user = verifying(level);
    user.linkFlags = {directory.pathOf("library.so")};
    EXPECT_EQ(outputOf(source, user), "ok\n") << "-O" << level;
  }
}

TENON_ON_EVERY_TARGET(Language);

}  // namespace
}  // namespace tenon::test
