// libFuzzer's entry points. scripts/fuzz builds and runs them.
//
//   fuzzer --reader=ll|bc|tn|tig CORPUS
//   fuzzer --reader=profile --program=FILE CORPUS
#include <fmt/core.h>

#include <cstdlib>
#include <optional>

#include "tenon/tests/fuzz/mutate.h"
#include "tenon/tests/fuzz/trial.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* bytes, size_t size, size_t largest);

namespace {

using namespace tenon::fuzz;

std::string reader;
/// What a fuzzed profile is applied to.
std::optional<tenon::Input> program;

std::string_view asText(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  for (const std::string_view argument : std::span(*arguments, *count)) {
    const std::string value(argument.substr(argument.find('=') + 1));
    if (argument.starts_with("--reader=")) reader = value;
    if (argument.starts_with("--program=")) program = tenon::Input::fromFile(value);
  }
  if (reader.empty() || program.has_value() != (reader == "profile")) {
    fmt::print(stderr, "give --reader=ll|bc|tn|tig, or --reader=profile --program=FILE\n");
    std::exit(2);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  const Sample sample(asText(bytes, size));
  const std::string finding = program ? tryProfile(sample, *program) : trySource(sample, reader);
  if (finding.empty()) return 0;
  fmt::print(stderr, "FINDING: {}\n", finding);
  std::abort();
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* bytes, size_t size, const uint8_t* other,
                                            size_t otherSize, uint8_t* out, size_t largest,
                                            unsigned seed) {
  const std::string mutant =
      mutate(Sample(asText(bytes, size)), Sample(asText(other, otherSize)).text, seed);
  if (mutant.size() > largest) return 0;
  std::ranges::copy(mutant, out);
  return mutant.size();
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t size, size_t largest,
                                          unsigned seed) {
  if (seed % 3 == 0 || reader == "bc") return LLVMFuzzerMutate(bytes, size, largest);
  return LLVMFuzzerCustomCrossOver(bytes, size, bytes, size, bytes, largest, seed);
}
