; RUN: --target aarch64
; -mstrict-align, -mgeneral-regs-only, and a stack guard at sp_el0.

; CHECK-LABEL: by_halves:
; CHECK-NOT:   ldr w
; CHECK-COUNT-2: ldrh w{{.*}}
define i32 @by_halves(ptr %p) #0 {
  %r = load i32, ptr %p, align 2
  ret i32 %r
}

; CHECK-LABEL: zeroes_by_bytes:
; CHECK:       strb wzr, [x0]
; CHECK-NEXT:  strb wzr, [x0, #1]
define void @zeroes_by_bytes(ptr %p) #0 {
  %q = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %p
  store i8 0, ptr %q
  ret void
}

; CHECK-LABEL: copies_and_counts:
; CHECK-NOT:   {{ [qvd][0-9]}}
; CHECK:       ret
define i64 @copies_and_counts(ptr %to, ptr %from, i64 %x) #0 {
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 32, i1 false)
  %r = call i64 @llvm.ctpop.i64(i64 %x)
  ret i64 %r
}

; CHECK-LABEL: guarded:
; CHECK:       mrs x[[TASK:[0-9]+]], sp_el0
; CHECK-NEXT:  ldr x{{[0-9]+}}, [x[[TASK]], #24]
define void @guarded() sspreq {
  ret void
}

attributes #0 = { "target-features"="+strict-align,-fp-armv8,-neon" }

!llvm.module.flags = !{!0, !1, !2}
!0 = !{i32 1, !"stack-protector-guard", !"sysreg"}
!1 = !{i32 1, !"stack-protector-guard-reg", !"sp_el0"}
!2 = !{i32 1, !"stack-protector-guard-offset", i32 24}
