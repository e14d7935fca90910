// A fixture for the programs in programs/, which check themselves and print "ok".
#pragma once

#include "tenon/tests/support/paths.h"
#include "tenon/tests/targets/every_target.h"

namespace tenon::test {

class SelfChecking : public OnTarget {
 protected:
  static constexpr std::array kLevels{0U, 2U};

  static Input program(const std::string& name) {
    return Input::fromFile(sourcePath("tests/targets/programs/" + name));
  }
  static Input compiledByGcc(const std::string& name, const std::string& flag = "-w") {
    const ProcessResult gcc =
        runProcess({std::string(target().platform.gnuTriple) + "-gcc", "-O1", "-fPIE", "-w",
                    "-Wno-psabi", flag, "-S", "-o", "-", program(name).source.name()},
                   {.capturesOutput = true});
    EXPECT_TRUE(gcc.succeeded());
    return Input::fromText("gcc.s", gcc.output);
  }

  static void expectOkAtEachLevel(const std::vector<Input>& inputs, const std::string& clangFlag) {
    for (const unsigned level : kLevels) {
      BuildOptions options = verifying(level);
      options.clangFlags = {"-w", clangFlag};
      EXPECT_EQ(outputOf(inputs, options), "ok\n") << "-O" << level << ' ' << clangFlag;
    }
  }
  static void expectOkAtEachLevel(const std::string& name) {
    expectOkAtEachLevel({program(name)}, "-funwind-tables");
  }
  static void expectOkWithGccOnEachSide(const std::string& name) {
    expectOkAtEachLevel({program(name), compiledByGcc(name, "-DCALLEE")}, "-DCALLER");
    expectOkAtEachLevel({program(name), compiledByGcc(name, "-DCALLER")}, "-DCALLEE");
  }
};

}  // namespace tenon::test
