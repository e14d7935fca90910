#include "tenon/driver/cli/help.h"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace tenon {
namespace {

// clang-format off
constexpr auto kExamples = std::to_array<std::pair<std::string_view, std::string_view>>({
  {"tenon",     "run program.c --target all"},
  {"tenon",     "compile program.c --target arm --emit asm"},
  {"tenon",     "compare program.c --convention caller-save,callee-save"},
  {"compile",   "compile program.ll -o program.o"},
  {"compile",   "compile program.c --target aarch64 --emit asm"},
  {"compile",   "compile program.c --verify --print-after allocate -o program.o"},
  {"run",       "run main.c util.c -- input.txt"},
  {"run",       "run program.c --target all --convention callee-save --verify"},
  {"stats",     "stats program.c --json counts.json"},
  {"stats",     "stats program.c --profile-out program.profile -- input.txt"},
  {"compare",   "compare program.c --convention caller-save,callee-save --saves simple,dataflow"},
  {"compare",   "compare program.c --regalloc classic,coloring,stack --csv allocators.csv"},
  {"sweep",     "sweep program.c --callee-saved 0..max --html sweep.html"},
  {"sweep",     "sweep program.c --registers 6..9 --target arm"},
  {"tune",      "tune program.c --budget 2 -o best.toml"},
  {"merge",     "sweep program.c --shard 1/2 --json shard-1.json"},
  {"merge",     "sweep program.c --shard 2/2 --json shard-2.json"},
  {"merge",     "merge shard-1.json shard-2.json --html sweep.html"},
  {"explain",   "explain program.c --function main"},
  {"explain",   "explain program.c --function main --target x86_64,aarch64 --html main.html"},
  {"cc",        "cc --target arm -O2 -c util.c"},
  {"cc",        "cc --target arm -g main.c util.o -lm -o program"},
  {"c++",       "c++ --target aarch64 -O2 -std=c++20 program.cpp -o program"},
  {"toolchain", "toolchain --target aarch64 -o aarch64.cmake"},
  {"targets",   "targets --target arm"},
  {"targets",   "targets --convention split:3 > mine.toml"},
  {"doctor",    "doctor"},
});
// clang-format on

}  // namespace

std::string examplesOf(std::string_view command) {
  std::string text = "Examples:";
  for (const auto& [owner, words] : kExamples) {
    if (owner == command) text += fmt::format("\n  tenon {}", words);
  }
  return text;
}

}  // namespace tenon
