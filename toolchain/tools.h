// Finds the outside programs that Tenon uses, and knows which Debian package holds each.
#pragma once

#include <string>
#include <vector>

#include "tenon/targets/target.h"
#include "tenon/toolchain/system/process.h"

namespace tenon {

struct Tool {
  std::string name;
  std::string purpose;  ///< Completes "needed to ...".
  std::string package;
  std::string path;  ///< Empty if it is missing.

  /// The path. Throws an Error that names the package if it is missing.
  const std::string& require() const;
};

/// Null on a machine that Tenon does not compile for.
const Target* hostTarget();
/// Whatever its features.
inline bool isHost(const Target& target) {
  return findTarget(target.platform.name) == hostTarget();
}
/// Where Debian keeps the C library of a target that is not the host.
std::string crossRootOf(const Target& target);

/// TENON_CLANG if that is set, else clang-19, else the newest on PATH.
Tool findClang();
/// Sets TENON_CLANG. Call before there are threads.
void chooseClang(const std::string& program);
/// The driver of the target's linker and assembler.
Tool findGcc(const Target& target);
Tool findGxx(const Target& target);
/// `ar`, `ranlib` and their like.
Tool findBinaryUtility(const Target& target, const std::string& name);
/// Not a program: its path is the start-up object.
Tool findLibc(const Target& target);
Tool findQemu(const Target& target);

/// What goes before an executable of `target` to run it. Nothing, on the host.
std::vector<std::string> emulatorFor(const Target& target);

/// Runs a step of the build, and gives its output if that is captured. Throws an Error that says
/// what it failed to do (`task`), after the tool has printed its own messages.
std::string runTool(const Tool& tool, std::vector<std::string> arguments, const std::string& task,
                    const ProcessOptions& options = {});

}  // namespace tenon
