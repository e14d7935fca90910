// Selectors have many special cases for a constant operand, and at -O0 nothing has simplified it.
#include <fmt/core.h>

#include <set>

#include "tenon/tests/support/random_program.h"
#include "tenon/tests/targets/every_target.h"

namespace tenon::test {
namespace {

/// The small numbers, and those around each power of two, with their negations.
std::set<int64_t> edgesOf(unsigned bits) {
  std::set<int64_t> edges;
  const auto add = [&](uint64_t value) {
    edges.insert({signExtend(value, bits), signExtend(-value, bits)});
  };
  for (uint64_t small = 0; small <= 17; ++small) add(small);
  for (unsigned power = 0; power < bits; ++power) {
    for (const int step : {-1, 0, 1}) add((1ULL << power) + step);
  }
  return edges;
}

bool isDefined(std::string_view operation, int64_t constant, unsigned bits) {
  if (operation.ends_with("div") || operation.ends_with("rem"))
    return constant != 0 && constant != -1;
  return !operation.contains("sh") || static_cast<uint64_t>(constant) < bits;
}

/// A loop that applies `operation` to its phi and each constant, and hashes the results. The phi is
/// spelled out, since promoting a variable would fold its uses.
RandomProgram programFor(std::string operation, unsigned bits) {
  const std::string_view widen = bits < 64 || operation.starts_with("cmp") ? "zext" : "";
  std::string body;
  for (const int64_t constant : edgesOf(bits)) {
    if (!isDefined(operation, constant, bits)) continue;
    body += fmt::format(
        "%result = {} %x, {}\n%wide: i64 = {} %result\n%hash = mul %hash, 1000003\n"
        "%hash = add %hash, %wide\n",
        operation, constant, widen);
  }
  std::erase(operation, ' ');
  const std::string name = fmt::format("{}.i{}", operation, bits);
  return {name, fmt::format(R"(function @{}() -> i64 {{
  entry:
    %hash: i64 = 0
    %turn: i32 = 0
  loop:
    %x: i{} = phi entry: 0, loop: %next
    {}
    %scaled = mul %x, -89
    %next = add %scaled, 7
    %turn = add %turn, 1
    %more = cmp ult %turn, 14
    branch %more, loop, done
  done:
    return %hash
  }}
)",
                            name, bits, body)};
}

class Constants : public OnTarget {};

TEST_P(Constants, AtEveryEdgeAgreeWithTheInterpreter) {
  std::vector<RandomProgram> programs;
  for (const char* operation :
       {"add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "rotr", "udiv", "sdiv",
        "urem", "srem", "cmp eq", "cmp ult", "cmp ule", "cmp slt", "cmp sgt"}) {
    for (const unsigned bits : {8, 16, 32, 64}) programs.push_back(programFor(operation, bits));
  }
  const ProgramBatch batch = batchOf(programs);
  for (const unsigned level : {0, 2}) {
    EXPECT_EQ(outputOf({Input::fromText("constants.tn", batch.text)}, verifying(level)),
              batch.expectedOutput)
        << "-O" << level;
  }
}

TENON_ON_EVERY_TARGET(Constants);

}  // namespace
}  // namespace tenon::test
