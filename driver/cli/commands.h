// What each command does, once its arguments are parsed. Each returns its exit status or throws.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/driver/build.h"
#include "tenon/driver/library/extensions.h"
#include "tenon/driver/usage_error.h"

namespace tenon {

/// The options and operands that the compiling commands share.
struct Request {
  BuildOptions options;
  std::vector<std::string> files;
  Language language = Language::Unknown;
  bool wantsAllTargets = false;
  const Extensions* extensions = nullptr;
  std::vector<std::string> printedPasses;

  std::vector<Input> loadInputs() const;
  /// The same, to be linked and run: they are the whole program if Tenon compiles them all.
  std::vector<Input> loadProgram();
};

/// An empty `output` means standard output for text, and a name after the input for an object.
int compileCommand(const Request& request, std::string output);
int runCommand(Request request, std::span<const std::string> arguments);
/// `windows` is 0 for no model of register windows, and `jsonPath` empty for no file.
int statsCommand(Request request, std::span<const std::string> arguments, unsigned windows,
                 const std::string& jsonPath);
/// `arguments` are those of a C compiler: `options` holds Tenon's own already.
int ccCommand(const BuildOptions& options, std::span<const std::string> arguments);
int toolchainCommand(const Target& target, const std::string& output);
/// Describes `only`, or every target if that is null.
int targetsCommand(const Target* only);
int printConventionCommand(const CompileOptions& options);
int doctorCommand();

/// Such as "tenon 1.2.3".
std::string_view versionText();
/// On standard error. Prints nothing if nothing was timed.
void reportTimes(std::span<const PassTime> times);
/// Says so on standard error if the program did not exit by itself. Gives its status.
int reportEnd(const ProcessResult& result);
/// Throws if writing `output` would destroy `input`.
void checkOutputDiffers(const std::string& output, const std::string& input);

}  // namespace tenon
