// What each command does, once its arguments are parsed. Each returns its exit status or throws.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/driver/library/extensions.h"
#include "tenon/ir/support/error.h"
#include "tenon/toolchain/build.h"

namespace tenon {

/// The options and operands that the compiling commands share.
struct Request {
  BuildOptions options;
  std::vector<std::string> files;
  std::vector<std::string> profiles;  ///< The files that `options.profile` is the sum of.
  Language language = Language::Unknown;
  bool wantsAllTargets = false;
  const Extensions* extensions = nullptr;
  /// The names of what `options` holds as functions.
  std::string allocatorName = "linear-scan";
  std::string savesName = "dataflow";
  std::vector<std::string> printedPasses;

  /// Adds the counts in this file to the options' profile.
  void addProfile(const std::string& path);
  /// Throws if writing `output` would destroy one of the files.
  void protectInputsFrom(const std::string& output) const;
  std::vector<Input> loadInputs() const;
  /// The same, to be linked and run: they are the whole program if Tenon compiles them all.
  std::vector<Input> loadProgram();
};

/// In the order of Emit.
inline constexpr auto kEmitNames =
    std::to_array<std::string_view>({"obj", "asm", "ir", "mir", "frames"});
/// Takes one word of `tenon compile`'s, which says how to compile and not what or for which target.
void applyOption(const std::string& word, BuildOptions& options);

/// An empty `output` means standard output for text, and a name after the input for an object.
int compileCommand(const Request& request, std::string output, const std::string& function);
int runCommand(Request request, std::span<const std::string> arguments);
/// `arguments` are those of a compiler for `language`: `options` holds Tenon's own already.
int ccCommand(const BuildOptions& options, Language language,
              std::span<const std::string> arguments);
int mergeProfilesCommand(const std::vector<std::string>& files, const std::string& output);
int toolchainCommand(const Target& target, const std::string& output);
/// Describes `only`, or every target if that is null.
int targetsCommand(const Target* only);
int printConventionCommand(const CompileOptions& options);
int doctorCommand();

/// Prints each warning once, however often and on whichever threads the inputs are compiled.
std::function<void(const std::string&)> warningPrinter();
/// Such as "tenon 1.2.3".
std::string_view versionText();
/// On standard error. Prints nothing if nothing was timed.
void reportTimes(std::span<const PassTime> times);
/// Says so on standard error if the program did not exit by itself. Gives its status.
int reportEnd(const ProcessResult& result);
/// Throws if writing `output` would destroy `input`.
void checkOutputDiffers(const std::string& output, const std::string& input);

}  // namespace tenon
