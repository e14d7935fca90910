; RUN: --target x86_64 --convention caller-save
; r11 cannot hold both the target of a tail call and preserve_none's eleventh argument.

; CHECK-LABEL: eleven.body:
; CHECK:       callq *{{.*}}
define void @eleven(ptr %f) {
  tail call preserve_nonecc void %f(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10, i64 11)
  ret void
}
