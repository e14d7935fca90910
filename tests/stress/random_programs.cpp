// Writes a batch of random programs, and what the IR interpreter says that it prints.
//
//   random_programs FIRST-SEED COUNT PROGRAMS.tn EXPECTED.out
#include <fmt/core.h>

#include <fstream>
#include <random>
#include <vector>

#include "tenon/tests/support/random_program.h"

namespace {

using namespace tenon::test;

/// Programs differ in kind too: small and large, with little pressure on registers and with much.
ProgramOptions optionsFor(uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto oneIn = [&](unsigned count) { return random() % count == 0; };
  return {.size = 8U << random() % 4,
          .liveValues = 3U << random() % 5,
          .floats = !oneIn(4),
          .oddIntegers = oneIn(2),
          .wideIntegers = oneIn(4),
          .vectors = seed % 3 == 0,
          .computedGoto = oneIn(2),
          .exceptions = oneIn(2)};
}

bool write(const char* path, const std::string& text) {
  return static_cast<bool>(std::ofstream(path) << text << std::flush);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    fmt::print(stderr, "usage: random_programs FIRST-SEED COUNT PROGRAMS.tn EXPECTED.out\n");
    return 2;
  }
  uint64_t seed = std::stoull(argv[1]);
  std::vector<RandomProgram> programs(std::stoull(argv[2]));
  for (RandomProgram& program : programs) {
    program = randomProgram(seed, optionsFor(seed));
    ++seed;
  }
  const ProgramBatch batch = batchOf(programs);
  return write(argv[3], batch.text) && write(argv[4], batch.expectedOutput) ? 0 : 1;
}
