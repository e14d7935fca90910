; RUN: --target riscv64
; The stack pointer is a multiple of 16 at all times, even where a leaf saves one register.

; CHECK-LABEL: saves_one:
; CHECK-NEXT:  addi sp, sp, -16 # stack adjust
define void @saves_one() {
  call void asm sideeffect "nop", "~{x9}"()
  ret void
}
