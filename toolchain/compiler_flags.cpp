#include "tenon/toolchain/compiler_flags.h"

#include <algorithm>
#include <array>

#include "tenon/ir/support/word_list.h"

namespace tenon {
namespace {

constexpr WordList kWithValue =
    "-o -x -I -D -U -L -l -B -T -u -e -z -F -G -MF -MT -MQ -MJ -include -include-pch -imacros "
    "-isystem -isystem-after -iquote -idirafter -isysroot -iprefix -iwithprefix -iwithprefixbefore "
    "-iwithsysroot -ivfsoverlay -Xlinker -Xassembler -Xpreprocessor -Xclang -Xanalyzer -mllvm "
    "-meabi -mthread-model -arch -resource-dir --param --sysroot -serialize-diagnostics "
    "--serialize-diagnostics -cxx-isystem -stdlib++-isystem -iframework -dependency-file "
    "-dependency-dot --config --system-header-prefix --no-system-header-prefix";

/// Another name that clang has for a flag, and the words that the tables know it by.
struct Synonym {
  std::string_view name;
  std::string_view words;
};
constexpr auto kSynonyms = std::to_array<Synonym>({
    {"--compile", "-c"},
    {"--assemble", "-S"},
    {"--preprocess", "-E"},
    {"--dependencies", "-M"},
    {"--user-dependencies", "-MM"},
    {"--write-dependencies", "-MD"},
    {"--write-user-dependencies", "-MMD"},
    {"--shared", "-shared"},
    {"--no-standard-libraries", "-nostdlib"},
    {"--no-undefined", "-Wl,--no-undefined"},
});
/// The value joins a last word that ends in `=`, and follows any other.
constexpr auto kSynonymsWithValue = std::to_array<Synonym>({
    {"--output", "-o"},
    {"--language", "-x"},
    {"--std", "-std="},
    {"--stdlib", "-stdlib="},
    {"--rtlib", "-rtlib="},
    {"--define-macro", "-D"},
    {"--undefine-macro", "-U"},
    {"--include", "-include"},
    {"--imacros", "-imacros"},
    {"--include-directory", "-I"},
    {"--include-directory-after", "-idirafter"},
    {"--library-directory", "-L"},
    {"--prefix", "-B"},
    {"--force-link", "-u"},
    {"--for-linker", "-Xlinker"},
    {"-rpath", "-Xlinker -rpath -Xlinker"},
});
/// Any other word that begins with -u names a symbol.
constexpr WordList kOthersWithU = "-u -undef -undefined* -unwindlib=* -umbrella -unexported_*";

constexpr WordList kOnlyForLinker =
    "-l* -L* -Wl,* -Xlinker -shared* -static* --static -pie -no-pie -rdynamic -nostdlib "
    "-nostartfiles -nodefaultlibs -nolibc -s -r -T* -u -e -z -B* -fuse-ld=*";
constexpr WordList kForLinkerToo =
    "-pthread --sysroot* -ffast-math -fno-fast-math -funsafe-math-optimizations "
    "-fno-unsafe-math-optimizations -pg";

constexpr WordList kOnlyForClangsLinker =
    "-rtlib=* --rtlib=* -unwindlib=* --unwindlib=* --ld-path=* -shared-libsan -static-libsan "
    "-static-openmp -nostdlib++";
constexpr WordList kForClangsLinkerToo =
    "-fsanitize* -fno-sanitize* --coverage -coverage -fprofile-arcs -fno-profile-arcs "
    "-fprofile-generate* -fno-profile-generate -fprofile-instr-generate* "
    "-fno-profile-instr-generate -fcs-profile-generate* -forder-file-instrumentation "
    "-fmemory-profile -fmemory-profile=* -fopenmp -fopenmp=* -fno-openmp -mdaz-ftz "
    "-mno-daz-ftz -stdlib=*";

constexpr WordList kOnlyForAssembler = "-Wa,* -Xassembler";
constexpr WordList kForAssemblerToo =
    "-I* -march=* -mcpu=* -mfpu=* -mabi=* -mfloat-abi=* -m16 -m32 -mx32 -mbig-endian";

/// Empty if `name` is not in the table.
std::vector<std::string> usualWordsFor(std::string_view name, std::span<const Synonym> table) {
  std::vector<std::string> words;
  const auto found = std::ranges::find(table, name, &Synonym::name);
  for (std::string_view rest = found == table.end() ? "" : found->words; !rest.empty();)
    words.emplace_back(takeUntil(rest, ' '));
  return words;
}

std::vector<std::string> respell(std::span<const std::string> flag) {
  const std::string& first = flag.front();
  if (first.starts_with("-u") && !kOthersWithU.contains(first)) return {"-u", first.substr(2)};
  const size_t equals = first.starts_with("--") ? first.find('=') : first.npos;
  const bool hasValue = flag.size() > 1 || equals != first.npos;
  std::vector<std::string> words = hasValue
                                       ? usualWordsFor(first.substr(0, equals), kSynonymsWithValue)
                                       : usualWordsFor(first, kSynonyms);
  if (words.empty()) return {flag.begin(), flag.end()};
  if (!hasValue) return words;
  if (!words.back().ends_with('=')) words.emplace_back();
  words.back() += flag.size() > 1 ? flag.back() : first.substr(equals + 1);
  return words;
}

}  // namespace

bool takesSeparateValue(std::string_view flag) {
  return kWithValue.contains(flag) ||
         std::ranges::count(kSynonymsWithValue, flag, &Synonym::name) != 0;
}

std::vector<std::string> inUsualSpelling(std::span<const std::string> words) {
  std::vector<std::string> usual;
  for (const auto flag : splitFlags(words)) append(usual, respell(flag));
  return usual;
}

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
