; RUN: --target riscv64
; A jump of over 1 MiB overwrites t1, so no shared tail starts inside a ring of moves through it.
; Here a ring of two and a ring of three end in the same move.

; CHECK-LABEL: rotate:
; CHECK:       sb zero, 0(a5)
; CHECK-NEXT:  mv t1, [[A:[a-z0-9]+]]
; CHECK-NEXT:  mv [[A]], [[B:[a-z0-9]+]]
; CHECK-NEXT:  mv [[B]], t1
define void @rotate(i64 %a0, i64 %b0, i64 %c0, i64 %d0, i64 %e0, ptr %p) {
entry:
  br label %head
head:
  %a = phi i64 [%a0, %entry], [%b, %two], [%b, %three], [%a, %head]
  %b = phi i64 [%b0, %entry], [%a, %two], [%c, %three], [%b, %head]
  %c = phi i64 [%c0, %entry], [%c, %two], [%a, %three], [%c, %head]
  %d = phi i64 [%d0, %entry], [%e, %two], [%e, %three], [%d, %head]
  %e = phi i64 [%e0, %entry], [%d, %two], [%d, %three], [%e, %head]
  store volatile i64 %a, ptr %p
  store volatile i64 %d, ptr %p
  %way = load volatile i32, ptr %p
  switch i32 %way, label %head [i32 2, label %two
                                i32 3, label %three], !prof !0
two:
  store volatile i8 0, ptr %p
  br label %head
three:
  store volatile i16 0, ptr %p
  br label %head
}

!0 = !{!"branch_weights", i32 10000, i32 1, i32 1}
