; What only LLVM IR can say: a thunk that passes on unnamed arguments, and frozen values.
@format = private constant [44 x i8] c"%d %.1f %d %d %d %d %d %d %d %.1f frozen %d\00"
@buffer = internal global [80 x i8] zeroinitializer
@line = private constant [4 x i8] c"%s\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @sprintf(ptr, ptr, ...)

define i32 @thunk(ptr %before, ptr %format, ...) noinline "thunk" {
  %to = getelementptr i8, ptr %before, i32 1
  %count = musttail call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr %format, ...)
  ret i32 %count
}

define i1 @equal(i32 %a, i32 %b) noinline {
  %same = icmp eq i32 %a, %b
  ret i1 %same
}

define internal i1 @freezes(i32 %x, i1 %c) {
  %frozen = freeze i32 %x
  %chosen = select i1 %c, i32 12345, i32 %frozen
  %same = icmp eq i32 %chosen, %frozen
  ret i1 %same
}

define i32 @main() {
  %slot = alloca i32
  %no = call i1 @equal(i32 1, i32 2)
  %never.written = load i32, ptr %slot
  %frozen = freeze i32 %never.written
  %as.arguments = call i1 @equal(i32 %frozen, i32 %frozen)
  %when.inlined = call i1 @freezes(i32 undef, i1 %no)
  %both = and i1 %as.arguments, %when.inlined
  %holds = zext i1 %both to i32
  call i32 (ptr, ptr, ...) @thunk(ptr @buffer, ptr @format, i32 1, double 2.5, i32 3, i32 4, i32 5,
                                  i32 6, i32 7, i32 8, i32 9, double 10.5, i32 %holds)
  call i32 (ptr, ...) @printf(ptr @line, ptr getelementptr (i8, ptr @buffer, i32 1))
  ret i32 0
}
