// Random programs that stress a back end, each of which computes a checksum.
//
// A program is portable `.tn` text in SSA form. It terminates, does nothing undefined, and gives
// one checksum on every target. It keeps many values of mixed types alive across branches,
// switches, nested and irreducible loops, computed gotos, accesses that may alias, copies of
// aggregates, calls and recursion. It changes its
// own globals, so only its first run gives that checksum. Link it with -lm.
//
//   const ProgramBatch batch = randomBatch(/*firstSeed=*/1, /*count=*/50);
//   EXPECT_EQ(compileAndRun(batch.text), batch.expectedOutput);
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tenon::test {

struct ProgramOptions {
  /// Statements in the main function; each is about five instructions.
  unsigned size = 60;
  /// The most values that stay alive throughout a function.
  unsigned liveValues = 24;
  bool floats = true;
  bool oddIntegers = false;   ///< Such as i3, i24 and i63.
  bool wideIntegers = false;  ///< From i65 to i200.
  bool vectors = false;
  bool calls = true;
  bool multipleResults = true;
  bool memory = true;  ///< Indexed accesses, copies and fills. A few plain loads remain without it.
  bool switches = true;
  bool computedGoto = true;
  bool exceptions = false;  ///< Then link it with -lstdc++ too.
};

struct RandomProgram {
  /// Of the function `() -> i64` that gives the checksum. Every other symbol starts with it too.
  std::string name;
  std::string text;
};

/// Programs from different seeds can share a file.
RandomProgram randomProgram(uint64_t seed, const ProgramOptions& options = {});

/// What the interpreter makes of the program.
uint64_t checksumOf(const RandomProgram& program);

struct ProgramBatch {
  /// The programs, and a `main` that prints a line "name checksum" for each.
  std::string text;
  std::string expectedOutput;
};

ProgramBatch batchOf(std::span<const RandomProgram> programs);
ProgramBatch randomBatch(uint64_t firstSeed, unsigned count, const ProgramOptions& options = {});

}  // namespace tenon::test
