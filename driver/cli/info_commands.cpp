// The commands that describe the targets and their tools: `targets`, `doctor` and `toolchain`.
#include <fmt/core.h>

#include <algorithm>

#include "tenon/driver/cli/commands.h"
#include "tenon/pipeline/conventions/convention_file.h"
#include "tenon/pipeline/conventions/machine.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/tools.h"

namespace tenon {
namespace {

template <class Words>
std::string join(const Words& words) {
  std::string text;
  for (const std::string_view word : words) text.append(text.empty() ? "" : " ").append(word);
  return text;
}

template <class Registers>
std::string namesOf(const Registers& registers, const Target& target) {
  std::vector<std::string_view> names;
  names.reserve(registers.size());
  for (const Register reg : registers) names.push_back(target.registers.names[reg.index]);
  return join(names);
}

std::string describe(const Target& target) {
  const RegisterFile& file = target.registers;
  const Convention& convention = *target.convention(ConventionName::Platform);
  const RegisterSet usable = file.allocatable - convention.reserved;
  const RegisterSet general = usable.general();
  std::string text = fmt::format("{}{}\n", target.platform.name, isHost(target) ? " (host)" : "");
  const auto row = [&](std::string_view heading, std::string_view contents) {
    if (!contents.empty()) text += fmt::format("  {:<20}{}\n", heading, contents);
  };
  row("triple", target.platform.gnuTriple);
  row("other names", join(target.platform.aliases));
  row("pointers", fmt::format("{} bits", target.pointerBits()));
  row("general registers", namesOf(general, target));
  row("float registers", namesOf(usable - general, target));
  row("--registers", fmt::format("{} to {}", file.fewestGeneral, general.size()));
  if (!file.imaginary.empty())
    row("  when counting", fmt::format("up to {}", machineSizesOf(target).most));
  row("split:N", fmt::format("0 to {}", conventionLimitsOf(target).preservedGeneral));
  row("return address", file.linkRegister ? file.names[file.linkRegister.index] : "on the stack");
  row("frame pointer", file.names[file.framePointer.index]);
  row("convention", convention.name);
  row("  arguments", namesOf(convention.arguments.general, target));
  row("  float arguments", namesOf(convention.arguments.floating, target));
  row("  results", namesOf(convention.results.general, target));
  row("  float results", namesOf(convention.results.floating, target));
  row("  preserved", namesOf(convention.preserved, target));
  row("  stack alignment", fmt::format("{} bytes", convention.stackAlignment));
  if (convention.redZoneBytes != 0)
    row("  red zone", fmt::format("{} bytes", convention.redZoneBytes));
  return text;
}

std::vector<Tool> toolsFor(const Target& target) {
  std::vector<Tool> tools{findGcc(target), findGxx(target), findLibc(target)};
  if (!isHost(target)) tools.push_back(findQemu(target));
  return tools;
}

std::string quotedForCmake(std::string_view word) {
  std::string text = "\"";
  for (const char c : word) {
    if (c == '"' || c == '\\' || c == '$' || c == ';') text += '\\';
    text += c;
  }
  return text + '"';
}

/// A missing tool is named all the same, so that installing it later is enough.
std::string pathOrNameOf(const Tool& tool) { return tool.path.empty() ? tool.name : tool.path; }

/// Plain `clang` is a link, which an upgrade points elsewhere.
std::string pinnedClang() {
  const Tool clang = findClang();
  if (clang.path.empty()) return clang.package;
  const std::string real = realPathOf(clang.path);
  const bool isLink = baseNameOf(clang.path) == "clang" && baseNameOf(real).starts_with("clang");
  return isLink || !clang.path.starts_with('/') ? real : clang.path;
}

}  // namespace

std::string_view versionText() { return "tenon " TENON_VERSION; }

int targetsCommand(const Target* only) {
  std::string text;
  for (const Target* target : allTargets()) {
    if (only != nullptr && target != only) continue;
    text.append(text.empty() ? "" : "\n").append(describe(*target));
  }
  writeFile("-", text);
  return 0;
}

int printConventionCommand(const CompileOptions& options) {
  writeFile("-", printConventionFile(chooseConvention(options), *options.target));
  return 0;
}

int doctorCommand() {
  std::string text;
  std::vector<std::string> missing;
  const auto check = [&](const Tool& tool) {
    if (!tool.path.empty()) {
      text += fmt::format("  ok       {:<26}{}\n", tool.name, tool.path);
      return;
    }
    text += fmt::format("  missing  {:<26}needed to {}\n", tool.name, tool.purpose);
    if (std::count(missing.begin(), missing.end(), tool.package) == 0)
      missing.push_back(tool.package);
  };
  text += "all targets\n";
  check(findClang());
  for (const Target* target : allTargets()) {
    text += fmt::format("{}\n", target->platform.name);
    for (const Tool& tool : toolsFor(*target)) check(tool);
  }
  text += missing.empty()
              ? "\nEvery tool is present.\n"
              : fmt::format("\nTo get the rest:\n  sudo apt-get install {}\n", join(missing));
  writeFile("-", text);
  return missing.empty() ? 0 : 1;
}

int toolchainCommand(const Target& target, const std::string& output) {
  const Platform& platform = target.platform;
  const std::string name(platform.name);
  std::string text =
      fmt::format("# Builds C and C++ with Tenon for {}. Written by `tenon toolchain`.\n", name);
  const auto set = [&](std::string_view variable, std::vector<std::string> words) {
    for (std::string& word : words) word = quotedForCmake(word);
    text += fmt::format("set({} {})\n", variable, join(words));
  };
  for (const auto& [variable, command] :
       {std::pair("CMAKE_C_COMPILER", "cc"), std::pair("CMAKE_CXX_COMPILER", "c++")}) {
    set(variable,
        {realPathOf("/proc/self/exe"), command, "--target", name, "--clang", pinnedClang()});
  }
  // Tenon refuses modules, and clang's scanner cannot read the command above.
  set("CMAKE_CXX_SCAN_FOR_MODULES", {"OFF"});
  set("CMAKE_ASM_COMPILER", {pathOrNameOf(findGcc(target))});
  set("CMAKE_AR", {pathOrNameOf(findBinaryUtility(target, "ar"))});
  set("CMAKE_RANLIB", {pathOrNameOf(findBinaryUtility(target, "ranlib"))});
  set("CMAKE_STRIP", {pathOrNameOf(findBinaryUtility(target, "strip"))});
  if (!isHost(target)) {
    set("CMAKE_SYSTEM_NAME", {"Linux"});
    set("CMAKE_SYSTEM_PROCESSOR", {name});
    set("CMAKE_LIBRARY_ARCHITECTURE", {std::string(platform.gnuTriple)});
    set("CMAKE_CROSSCOMPILING_EMULATOR", emulatorFor(target));
    text +=
        fmt::format("list(APPEND CMAKE_FIND_ROOT_PATH {})\n", quotedForCmake(crossRootOf(target)));
    set("CMAKE_FIND_ROOT_PATH_MODE_PROGRAM", {"NEVER"});
    for (const char* kind : {"LIBRARY", "INCLUDE", "PACKAGE"}) {
      set(fmt::format("CMAKE_FIND_ROOT_PATH_MODE_{}", kind), {"ONLY"});
    }
  }
  writeFile(output, text);
  return 0;
}

}  // namespace tenon
