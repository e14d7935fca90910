; RUN: --target x86_64 --convention platform --interprocedural on
; The allocator chooses the registers of plain operands, and a clobber reaches saves and callers.

; CHECK-LABEL: in_place:
; CHECK-NOT:   mov
; CHECK:       bswap %r{{ax|di}}
; CHECK-NEXT:  # end of inline assembly
; CHECK-NEXT:  movq %r{{ax|di}}, (%rsi)
define void @in_place(i64 %x, ptr %to) {
  %r = call i64 asm "bswap $0", "=r,0"(i64 %x)
  store i64 %r, ptr %to
  ret void
}

; CHECK-LABEL: clobbers:
; CHECK-NEXT:  pushq %rbx # callee save
; CHECK:       cpuid
; CHECK:       popq %rbx # callee restore
define internal void @clobbers() noinline {
  call void asm sideeffect "cpuid", "~{ax},~{bx},~{cx},~{dx}"()
  ret void
}

; The caller keeps its value in a register that the callee's text leaves alone.
; CHECK-LABEL: caller:
; CHECK-NOT:   %r{{[bcd]}}x
; CHECK:       call clobbers
; CHECK-NEXT:  movq %rdi, %rax
define i64 @caller(i64 %kept) {
  call void @clobbers()
  ret i64 %kept
}
