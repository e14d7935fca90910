; RUN: --target x86_64
; -fcf-protection, -fno-plt, a stack guard at gs:16, and no_caller_saved_registers.

; CHECK-LABEL: lands:
; CHECK-NEXT:  endbr64
; CHECK:       callq *setjmp@GOTPCREL(%rip)
; CHECK-NEXT:  endbr64
; CHECK:       jmpq *{{.*}}
; CHECK-NEXT:  .L{{.*}}:
; CHECK-NEXT:  endbr64
define i32 @lands(ptr %buffer, ptr %to) {
  %first = call i32 @setjmp(ptr %buffer) returns_twice
  store ptr blockaddress(@lands, %label), ptr %buffer
  indirectbr ptr %to, [label %label]
label:
  ret i32 %first
}

; CHECK-LABEL: guarded:
; CHECK:       movq %gs:16, %{{.*}}
define void @guarded() sspreq {
  ret void
}

; CHECK-LABEL: saves_all:
; CHECK:       pushq %r11 # callee save
; CHECK-NOT:   xmm
; CHECK:       popq %rax # callee restore
define void @saves_all() "no_caller_saved_registers" "target-features"="-sse,-sse2,-x87" {
  call void @other()
  ret void
}

; CHECK:       .section .note.gnu.property,"a",%note
; CHECK:       .long 0xc0000002
; CHECK-NEXT:  .long 0x4
; CHECK-NEXT:  .long 0x3

declare i32 @setjmp(ptr)
declare void @other()

!llvm.module.flags = !{!0, !1, !2, !3, !4}
!0 = !{i32 8, !"cf-protection-branch", i32 1}
!1 = !{i32 8, !"cf-protection-return", i32 1}
!2 = !{i32 7, !"RtLibUseGOT", i32 1}
!3 = !{i32 1, !"stack-protector-guard-reg", !"gs"}
!4 = !{i32 1, !"stack-protector-guard-offset", i32 16}
