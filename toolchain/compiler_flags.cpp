#include "tenon/toolchain/compiler_flags.h"

#include "tenon/ir/support/word_list.h"

namespace tenon {
namespace {

constexpr WordList kWithValue =
    "-o -x -I -D -U -L -l -B -T -u -e -z -F -G -MF -MT -MQ -MJ -include -include-pch -imacros "
    "-isystem -isystem-after -iquote -idirafter -isysroot -iprefix -iwithprefix -iwithprefixbefore "
    "-iwithsysroot -ivfsoverlay -Xlinker -Xassembler -Xpreprocessor -Xclang -Xanalyzer -mllvm "
    "-meabi -mthread-model -arch -resource-dir --param --sysroot -serialize-diagnostics "
    "--serialize-diagnostics";

constexpr WordList kOnlyForLinker =
    "-l* -L* -Wl,* -Xlinker -shared* -static* --static -pie -no-pie -rdynamic -nostdlib "
    "-nostartfiles -nodefaultlibs -nolibc -s -r -T* -u -e -z -B* -fuse-ld=*";
constexpr WordList kForLinkerToo = "-pthread --sysroot* -ffast-math -fno-fast-math -pg";

constexpr WordList kOnlyForClangsLinker =
    "-rtlib=* --rtlib=* -unwindlib=* --unwindlib=* --ld-path=* -shared-libsan -static-libsan "
    "-static-openmp -nostdlib++";
constexpr WordList kForClangsLinkerToo =
    "-fsanitize* -fno-sanitize* --coverage -coverage -fprofile-arcs -fno-profile-arcs "
    "-fprofile-generate* -fno-profile-generate -fprofile-instr-generate* "
    "-fno-profile-instr-generate -fcs-profile-generate* -forder-file-instrumentation "
    "-fmemory-profile -fmemory-profile=* -fopenmp -fopenmp=* -fno-openmp -mdaz-ftz -stdlib=*";

constexpr WordList kOnlyForAssembler = "-Wa,* -Xassembler";
constexpr WordList kForAssemblerToo =
    "-I* -march=* -mcpu=* -mfpu=* -mabi=* -mfloat-abi=* -m16 -m32 -mx32 -mbig-endian";

}  // namespace

bool takesSeparateValue(std::string_view flag) { return kWithValue.contains(flag); }

std::vector<std::span<const std::string>> splitFlags(std::span<const std::string> words) {
  std::vector<std::span<const std::string>> flags;
  for (; !words.empty(); words = words.subspan(flags.back().size())) {
    flags.push_back(words.first(words.size() > 1 && takesSeparateValue(words.front()) ? 2 : 1));
  }
  return flags;
}

std::vector<std::string> wordsPassedBy(std::string_view flag) {
  std::vector<std::string> words;
  takeUntil(flag, ',');
  while (!flag.empty()) words.emplace_back(takeUntil(flag, ','));
  return words;
}

bool isFor(Recipient recipient, std::string_view flag) {
  const bool isOnlyForLinker = kOnlyForLinker.contains(flag) || kOnlyForClangsLinker.contains(flag);
  const bool isOnlyForAssembler = kOnlyForAssembler.contains(flag);
  if (recipient == Recipient::Clang) return !isOnlyForLinker && !isOnlyForAssembler;
  if (recipient == Recipient::Assembler)
    return isOnlyForAssembler || kForAssemblerToo.contains(flag);
  return isOnlyForLinker || kForLinkerToo.contains(flag) || needsClangToLink(flag);
}

std::vector<std::string> flagsFor(Recipient recipient, std::span<const std::string> words) {
  std::vector<std::string> chosen;
  for (const auto flag : splitFlags(words)) {
    if (isFor(recipient, flag.front())) append(chosen, flag);
  }
  return chosen;
}

bool needsClangToLink(std::string_view flag) {
  return kOnlyForClangsLinker.contains(flag) || kForClangsLinkerToo.contains(flag);
}

}  // namespace tenon
