#include "tenon/tests/targets/every_target.h"

namespace tenon::test {
namespace {

using SharedTails = OnTarget;

/// Six ways to one block, which differ only in an argument.
constexpr std::string_view kSource = R"(
@format = constant [4 x i8] c"%d \00"
declare i32 @printf(ptr, ...)
define void @say(i32 %n) noinline {
  switch i32 %n, label %z [i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d
                           i32 4, label %e]
a: call void @show(i32 10)  br label %end
b: call void @show(i32 11)  br label %end
c: call void @show(i32 12)  br label %end
d: call void @show(i32 13)  br label %end
e: call void @show(i32 13)  br label %end
z: call void @show(i32 19)  br label %end
end:
  call i32 (ptr, ...) @printf(ptr @format, i32 0)
  ret void
}
define void @show(i32 %n) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %n)
  ret void
}
define i32 @main() {
  call void @say(i32 0)  call void @say(i32 1)  call void @say(i32 2)
  call void @say(i32 3)  call void @say(i32 4)  call void @say(i32 5)
  ret i32 0
}
)";

TEST_P(SharedTails, BlocksThatEndAlikeShareOneCall) {
  const std::vector inputs{Input::fromText("tails.ll", kSource)};
  BuildOptions options = verifying();
  EXPECT_EQ(outputOf(inputs, options), "10 0 11 0 12 0 13 0 13 0 19 0 ");

  options.emit = Emit::Assembly;
  const std::string text = compileInputs(inputs, options).output;
  const size_t start = text.find("say:");
  const std::string body = text.substr(start, text.find(".cfi_endproc", start) - start);
  EXPECT_NE(body.find("show"), std::string::npos);
  EXPECT_EQ(body.find("show"), body.rfind("show")) << body;
}

TENON_ON_EVERY_TARGET(SharedTails);

}  // namespace
}  // namespace tenon::test
