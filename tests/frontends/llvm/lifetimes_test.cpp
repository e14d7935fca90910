// Lifetime markers, as each version of LLVM writes them.
#include <gmock/gmock.h>

#include "tenon/ir/text/text.h"
#include "tenon/tests/frontends/llvm/llvm_snippet.h"

namespace tenon::test {
namespace {

void expectMarkers(const std::string& text) {
  EXPECT_THAT(printFunction(LlvmSnippet({text}).function()),
              testing::HasSubstr("  lifetime start %local0\n  lifetime end %local0\n"));
}

TEST(LlvmLifetimes, AreReadThroughTypedPointers) {
  expectMarkers(R"(declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture)
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture)
define void @f() {
  %a = alloca [8 x i8]
  %cast = bitcast [8 x i8]* %a to i8*
  %first = getelementptr inbounds [8 x i8], [8 x i8]* %a, i64 0, i64 0
  call void @llvm.lifetime.start.p0i8(i64 8, i8* nonnull %cast)
  call void @llvm.lifetime.end.p0i8(i64 8, i8* nonnull %first)
  ret void
})");
}

TEST(LlvmLifetimes, NeedNoSize) {
  expectMarkers(R"(declare void @llvm.lifetime.start.p0(ptr captures(none))
declare void @llvm.lifetime.end.p0(ptr captures(none))
define void @f() {
  %a = alloca [8 x i8]
  call void @llvm.lifetime.start.p0(ptr nonnull %a)
  call void @llvm.lifetime.end.p0(ptr nonnull %a)
  ret void
})");
}

TEST(LlvmLifetimes, DoNotCallForAStackProtector) {
  LlvmSnippet snippet({R"(declare void @llvm.lifetime.start.p0(i64, ptr)
define void @f() sspstrong {
  %a = alloca i32
  call void @llvm.lifetime.start.p0(i64 4, ptr %a)
  ret void
})"});
  EXPECT_FALSE(snippet.function().needsStackProtector);
}

}  // namespace
}  // namespace tenon::test
