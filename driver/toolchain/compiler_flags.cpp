#include "tenon/driver/toolchain/compiler_flags.h"

#include <algorithm>

namespace tenon {
namespace {

constexpr auto kWithValue = patterns(
    "-o", "-x", "-I", "-D", "-U", "-L", "-l", "-B", "-T", "-u", "-e", "-z", "-F", "-G", "-MF",
    "-MT", "-MQ", "-MJ", "-include", "-include-pch", "-imacros", "-isystem", "-isystem-after",
    "-iquote", "-idirafter", "-isysroot", "-iprefix", "-iwithprefix", "-iwithprefixbefore",
    "-iwithsysroot", "-ivfsoverlay", "-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang",
    "-Xanalyzer", "-mllvm", "-meabi", "-mthread-model", "-arch", "-resource-dir", "--param",
    "--sysroot", "-serialize-diagnostics", "--serialize-diagnostics");

constexpr auto kOnlyForLinker =
    patterns("-l*", "-L*", "-Wl,*", "-Xlinker", "-shared*", "-static*", "--static", "-pie",
             "-no-pie", "-rdynamic", "-nostdlib", "-nostartfiles", "-nodefaultlibs", "-nolibc",
             "-s", "-r", "-T*", "-u", "-e", "-z", "-B*", "-fuse-ld=*");
constexpr auto kForLinkerToo =
    patterns("-pthread", "--sysroot*", "-ffast-math", "-fno-fast-math", "-pg");

constexpr auto kOnlyForClangsLinker =
    patterns("-rtlib=*", "--rtlib=*", "-unwindlib=*", "--unwindlib=*", "--ld-path=*",
             "-shared-libsan", "-static-libsan", "-static-openmp");
constexpr auto kForClangsLinkerToo =
    patterns("-fsanitize*", "-fno-sanitize*", "--coverage", "-coverage", "-fprofile-arcs",
             "-fno-profile-arcs", "-fprofile-generate*", "-fno-profile-generate",
             "-fprofile-instr-generate*", "-fno-profile-instr-generate", "-fcs-profile-generate*",
             "-forder-file-instrumentation", "-fmemory-profile", "-fmemory-profile=*", "-fopenmp",
             "-fopenmp=*", "-fno-openmp", "-mdaz-ftz");

constexpr auto kOnlyForAssembler = patterns("-Wa,*", "-Xassembler");
constexpr auto kForAssemblerToo =
    patterns("-I*", "-march=*", "-mcpu=*", "-mfpu=*", "-mabi=*", "-mfloat-abi=*", "-m16", "-m32",
             "-mx32", "-mbig-endian");

}  // namespace

bool matches(std::string_view word, std::span<const std::string_view> list) {
  return std::any_of(list.begin(), list.end(), [&](std::string_view pattern) {
    return pattern.ends_with('*') ? word.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : word == pattern;
  });
}

bool takesSeparateValue(std::string_view flag) { return matches(flag, kWithValue); }

std::vector<std::span<const std::string>> splitFlags(std::span<const std::string> words) {
  std::vector<std::span<const std::string>> flags;
  for (; !words.empty(); words = words.subspan(flags.back().size())) {
    flags.push_back(words.first(words.size() > 1 && takesSeparateValue(words.front()) ? 2 : 1));
  }
  return flags;
}

std::vector<std::string> wordsPassedBy(std::string_view flag) {
  std::vector<std::string> words;
  for (size_t comma = flag.find(','); comma != std::string_view::npos;) {
    const size_t start = comma + 1;
    comma = flag.find(',', start);
    words.emplace_back(flag.substr(start, comma - start));
  }
  return words;
}

bool isFor(Recipient recipient, std::string_view flag) {
  const bool isOnlyForLinker = matches(flag, kOnlyForLinker) || matches(flag, kOnlyForClangsLinker);
  const bool isOnlyForAssembler = matches(flag, kOnlyForAssembler);
  if (recipient == Recipient::Clang) return !isOnlyForLinker && !isOnlyForAssembler;
  if (recipient == Recipient::Assembler)
    return isOnlyForAssembler || matches(flag, kForAssemblerToo);
  return isOnlyForLinker || matches(flag, kForLinkerToo) || needsClangToLink(flag);
}

std::vector<std::string> flagsFor(Recipient recipient, std::span<const std::string> words) {
  std::vector<std::string> chosen;
  for (const auto flag : splitFlags(words)) {
    if (isFor(recipient, flag.front())) append(chosen, flag);
  }
  return chosen;
}

bool needsClangToLink(std::string_view flag) {
  return matches(flag, kOnlyForClangsLinker) || matches(flag, kForClangsLinkerToo);
}

}  // namespace tenon
