#include "tenon/tests/fuzz/trial.h"

#include <fmt/core.h>

#include "tenon/driver/library/extensions.h"
#include "tenon/frontends/llvm/reader.h"
#include "tenon/ir/limits.h"
#include "tenon/pipeline/profile/profile.h"
#include "tenon/toolchain/build.h"

namespace tenon::fuzz {
namespace {

/// A line of text can ask for a gigabyte of output, which would only slow the search.
void refuseHugeOutput(const Module& module) {
  constexpr uint64_t kLargest = 1 << 22;
  for (const SymbolId symbol : module.symbols.ids()) {
    if (module.symbols[symbol].alignment > kLargest) throw module.errorAbout(symbol, "too aligned");
  }
  for (const Data& data : module.data) {
    if (data.size > kLargest && data.size <= kMostStoredBytes)
      throw module.errorAbout(data.symbol, "too large");
  }
}

/// Options, and how the command line spells them.
class Configuration {
 public:
  Configuration(const Sample& sample, bool choosesTarget) {
    sample.knobs.copy(reinterpret_cast<char*>(&knobs_), sizeof knobs_);
    options.prepare = refuseHugeOutput;
    static const Extensions extensions;
    const Target* target = allTargets()[take(allTargets().size())];
    if (choosesTarget) options.target = note(target, "--target", target->platform.name);
    constexpr std::array kConventions{"auto", "per-function", "caller-save", "callee-save"};
    options.convention = kConventions[take(kConventions.size())];
    note(0, "--convention", options.convention);
    const auto& [name, allocator] = extensions.allocators()[rarely(extensions.allocators().size())];
    options.allocator = note(allocator, "--regalloc", name);
    const size_t nesting = rarely(kNestingStrategyNames.size());
    options.nesting = note(NestingStrategy(nesting), "--nesting", kNestingStrategyNames[nesting]);
    if (rarely(2)) options.optimizationLevel = note(0, "-O0");
    if (rarely(2)) options.registerLimit = note(6, "--registers 6");
    if (rarely(2)) options.saves = note(SavePlacement::Simple, "--saves simple");
    if (rarely(2)) options.hasStaticLocals = note(true, "--locals static");
    if (rarely(2)) options.emit = note(Emit::Assembly, "--emit asm");
    if (take(2)) options.isWholeProgram = note(true, "--whole-program");
    if (take(2)) options.isPositionIndependent = note(true, "-fPIC");
    if (take(2)) options.hasDebugInfo = note(true, "-g");
  }

  BuildOptions options;
  std::string flags;

 private:
  size_t take(size_t count) { return std::exchange(knobs_, knobs_ / count) % count; }
  /// Leans toward the default, which is 0.
  size_t rarely(size_t count) { return take(2) ? take(count) : 0; }

  template <class T>
  T note(T value, std::string_view flag, std::string_view word = {}) {
    flags += fmt::format(" {} {}", flag, word);
    return value;
  }

  uint32_t knobs_ = 0;
};

struct Outcome {
  std::string text;  ///< The output, or the message.
  bool isRefusal = false;
  bool operator==(const Outcome&) const = default;
};

Outcome outcomeOf(const Input& input, const BuildOptions& options) {
  try {
    return {compileInputs({&input, 1}, options).output};
  } catch (const InternalError&) {
    throw;
  } catch (const Error& error) {
    return {error.what(), true};
  }
}

std::string judge(const Input& input, Configuration configuration) {
  const auto finding = [&](std::string_view what) {
    return fmt::format("{}\nunder{}", what, configuration.flags);
  };
  try {
    const Outcome plain = outcomeOf(input, configuration.options);
    if (plain.isRefusal && plain.text.starts_with("error: ")) {
      return finding("no place in: " + plain.text);
    }
    // Only the reader has run, which --verify does not change.
    if (plain.isRefusal && !plain.text.contains("in function")) return "";
    configuration.options.verifies = true;
    return outcomeOf(input, configuration.options) == plain ? "" : finding("--verify differs");
  } catch (const std::exception& error) {
    return finding(error.what());
  }
}

bool namesItsTarget(const Input& input) {
  try {
    return input.isLlvm() && !llvmTripleOf(input.source).empty();
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

std::string trySource(const Sample& sample, const std::string& extension) {
  const Input input = Input::fromText("fuzzed." + extension, sample.text);
  return judge(input, Configuration(sample, !namesItsTarget(input)));
}

std::string tryProfile(const Sample& sample, const Input& program) {
  const auto read = [](std::string_view text) {
    auto profile = std::make_shared<Profile>();
    profile->read(SourceText::fromString("fuzzed.profile", text));
    return profile;
  };
  Configuration configuration(sample, true);
  try {
    configuration.options.profile = read(sample.text);
  } catch (const Error& error) {
    return std::string_view(error.what()).starts_with("fuzzed.profile:") ? "" : error.what();
  }
  const std::string written = configuration.options.profile->text();
  if (read(written)->text() != written) return "the profile changes when it is written and read";
  configuration.options.verifies = true;
  try {
    compileInputs({&program, 1}, configuration.options);
    return "";
  } catch (const std::exception& error) {
    return fmt::format("{}\nunder{}", error.what(), configuration.flags);
  }
}

}  // namespace tenon::fuzz
