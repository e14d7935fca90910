// Targets that are made from a name and processor features.
#include <gmock/gmock.h>

#include "tenon/pipeline/pipeline.h"
#include "tenon/tests/support/snippet.h"

namespace tenon::test {
namespace {

std::string bitCountFor(const Target& target) {
  Snippet snippet("function @f(%x: i64) -> i64 {\n%n = popcount %x\nreturn %n\n}\n");
  return compile(snippet.module, {.target = &target, .emit = Emit::Assembly, .verifies = true})
      .output;
}

TEST(Features, ARowIsSelectedOnlyWhereTheProcessorHasIt) {
  const auto target = makeTarget("x86_64", std::array<std::string_view, 1>{"popcnt"});
  EXPECT_THAT(bitCountFor(*target), testing::HasSubstr("popcntq %rdi, %rax"));
  EXPECT_THAT(bitCountFor(*findTarget("x86_64")), testing::Not(testing::HasSubstr("popcnt")));
}

TEST(Features, AnUnknownNameOrFeatureIsRefused) {
  EXPECT_THROW(makeTarget("vax", {}), Error);
  EXPECT_THROW(makeTarget("arm", std::array<std::string_view, 1>{"popcnt"}), Error);
}

}  // namespace
}  // namespace tenon::test
