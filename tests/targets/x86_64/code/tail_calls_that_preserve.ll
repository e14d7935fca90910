; RUN: --target x86_64
; A tail call on one path does not excuse another from preserving the linker's scratch registers.

declare preserve_mostcc void @other()

; CHECK-LABEL: most:
; CHECK:       pushq %r10 # callee save
define preserve_mostcc void @most(i1 %skips) {
  br i1 %skips, label %away, label %here
away:
  tail call preserve_mostcc void @other()
  ret void
here:
  call void asm sideeffect "nop", "~{r10}"()
  ret void
}

declare preserve_mostcc void @variadic(double, ...)

; An epilogue would overwrite the count of floats in al.
; CHECK-LABEL: counts_floats:
; CHECK:       call variadic
define preserve_mostcc void @counts_floats(double %x) {
  tail call preserve_mostcc void (double, ...) @variadic(double %x, double %x)
  ret void
}
