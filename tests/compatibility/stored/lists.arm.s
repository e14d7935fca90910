	.syntax unified
	.arch armv7-a
	.fpu vfpv3-d16
	.arm
	.eabi_attribute Tag_CPU_arch, 10
	.eabi_attribute Tag_CPU_arch_profile, 65
	.eabi_attribute Tag_ARM_ISA_use, 1
	.eabi_attribute Tag_THUMB_ISA_use, 2
	.eabi_attribute Tag_FP_arch, 4
	.eabi_attribute Tag_ABI_align_needed, 1
	.eabi_attribute Tag_ABI_align_preserved, 1
	.eabi_attribute Tag_ABI_VFP_args, 1
	.eabi_attribute Tag_CPU_unaligned_access, 1
	.cfi_sections .debug_frame

	.section	.text,"ax",%progbits
	.type	allocate, %function
	.p2align	2
allocate:
	.cfi_startproc
	.fnstart
	.save	{r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, fp, lr}
	.vsave	{d0, d1, d2, d3, d4, d5, d6, d7}
	.pad	#16
.L0_0:
	push {r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, fp, lr} @ callee save
	.cfi_def_cfa 13, 48
	.cfi_offset 1, -48
	.cfi_offset 2, -44
	.cfi_offset 3, -40
	.cfi_offset 4, -36
	.cfi_offset 5, -32
	.cfi_offset 6, -28
	.cfi_offset 7, -24
	.cfi_offset 8, -20
	.cfi_offset 9, -16
	.cfi_offset 10, -12
	.cfi_offset 11, -8
	.cfi_offset 14, -4
	vpush {d0, d1, d2, d3, d4, d5, d6, d7}  @ callee save
	.cfi_def_cfa 13, 112
	.cfi_offset 256, -112
	.cfi_offset 257, -104
	.cfi_offset 258, -96
	.cfi_offset 259, -88
	.cfi_offset 260, -80
	.cfi_offset 261, -72
	.cfi_offset 262, -64
	.cfi_offset 263, -56
	sub sp, sp, #16                         @ stack adjust
	.cfi_def_cfa 13, 128
	mov r2, sp
	mov r2, sp
	str r2, [sp]                            @ spill
	mov r2, r1
	mov r1, r0
	ldr r0, [sp]                            @ reload
	bl allocate_object
.L0_1:
	add sp, sp, #16                         @ stack adjust
	.cfi_def_cfa 13, 112
	vpop {d0, d1, d2, d3, d4, d5, d6, d7}   @ callee restore
	.cfi_def_cfa 13, 48
	.cfi_restore 256
	.cfi_restore 257
	.cfi_restore 258
	.cfi_restore 259
	.cfi_restore 260
	.cfi_restore 261
	.cfi_restore 262
	.cfi_restore 263
	pop {r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, fp, pc} @ callee restore
	.cfi_def_cfa 13, 0
	.cfi_restore 1
	.cfi_restore 2
	.cfi_restore 3
	.cfi_restore 4
	.cfi_restore 5
	.cfi_restore 6
	.cfi_restore 7
	.cfi_restore 8
	.cfi_restore 9
	.cfi_restore 10
	.cfi_restore 11
	.cfi_restore 14
	.cfi_endproc
	.fnend
	.size	allocate, .-allocate
	.section	tenon_stack_maps,"a",%progbits
	.p2align	2
	.long	.L0_1-., 65281, 128, -4, 0, 4094, -48, -44, -40, -36, -32, -28, -24, -20, -16, -12, -8

	.section	.text,"ax",%progbits
	.type	cons, %function
	.p2align	2
cons:
	.cfi_startproc
	.fnstart
	.save	{r1, r2, r3, lr}
.L1_0:
	push {r1, r2, r3, lr}                   @ callee save
	.cfi_def_cfa 13, 16
	.cfi_offset 1, -16
	.cfi_offset 2, -12
	.cfi_offset 3, -8
	.cfi_offset 14, -4
	mov r2, r0
	mov r3, r1
	mov r0, #2
	mov r1, #1
	bl allocate
.L1_1:
	stm r0, {r2, r3}
	pop {r1, r2, r3, pc}                    @ callee restore
	.cfi_def_cfa 13, 0
	.cfi_restore 1
	.cfi_restore 2
	.cfi_restore 3
	.cfi_restore 14
	.cfi_endproc
	.fnend
	.size	cons, .-cons
	.section	tenon_stack_maps,"a",%progbits
	.p2align	2
	.long	.L1_1-., 65281, 16, -4, 8, 14, -16, -12, -8

	.section	.text,"ax",%progbits
	.type	sum, %function
	.p2align	2
sum:
	.cfi_startproc
	.fnstart
.L2_0:
	push {r1, r2}                           @ callee save
	.cfi_def_cfa 13, 8
	.cfi_offset 1, -8
	.cfi_offset 2, -4
	mov r1, #0
	cmp r0, #0
	beq .L2_3
.L2_2:
	ldr r2, [r0]
	add r1, r1, r2
	ldr r0, [r0, #4]
.L2_1:
	cmp r0, #0
	bne .L2_2
.L2_3:
	mov r0, r1
	pop {r1, r2}                            @ callee restore
	.cfi_def_cfa 13, 0
	.cfi_restore 1
	.cfi_restore 2
	bx lr
	.cfi_endproc
	.fnend
	.size	sum, .-sum

	.section	.text,"ax",%progbits
	.type	prefixes, %function
	.p2align	2
prefixes:
	.cfi_startproc
	.fnstart
	.save	{r1, r2, r3, r4, r5, lr}
.L3_0:
	push {r1, r2, r3, r4, r5, lr}           @ callee save
	.cfi_def_cfa 13, 24
	.cfi_offset 1, -24
	.cfi_offset 2, -20
	.cfi_offset 3, -16
	.cfi_offset 4, -12
	.cfi_offset 5, -8
	.cfi_offset 14, -4
	mov r2, r0
	mov r0, r2
	mov r1, r2
	bl allocate
.L3_3:
	mov r3, r0
	mov r4, #0
	mov r1, #0
	mov r5, #0
.L3_1:
	add r4, r4, #1
	mov r0, r4
	bl cons
.L3_4:
	mov r1, r0
	str r1, [r3, r5]
	add r5, r5, #4
	cmp r4, r2
	blo .L3_1
.L3_2:
	mov r0, r3
	pop {r1, r2, r3, r4, r5, pc}            @ callee restore
	.cfi_def_cfa 13, 0
	.cfi_restore 1
	.cfi_restore 2
	.cfi_restore 3
	.cfi_restore 4
	.cfi_restore 5
	.cfi_restore 14
	.cfi_endproc
	.fnend
	.size	prefixes, .-prefixes
	.section	tenon_stack_maps,"a",%progbits
	.p2align	2
	.long	.L3_3-., 65281, 24, -4, 0, 62, -24, -20, -16, -12, -8
	.long	.L3_4-., 65281, 24, -4, 8, 62, -24, -20, -16, -12, -8

	.section	.text,"ax",%progbits
	.type	main.body, %function
	.p2align	2
main.body:
	.cfi_startproc
	.fnstart
	.save	{r1, r2, r3, lr}
	.vsave	{d0, d1, d2, d3, d4, d5, d6, d7}
.L4_0:
	push {r1, r2, r3, lr}                   @ callee save
	.cfi_def_cfa 13, 16
	.cfi_offset 1, -16
	.cfi_offset 2, -12
	.cfi_offset 3, -8
	.cfi_offset 14, -4
	vpush {d0, d1, d2, d3, d4, d5, d6, d7}  @ callee save
	.cfi_def_cfa 13, 80
	.cfi_offset 256, -80
	.cfi_offset 257, -72
	.cfi_offset 258, -64
	.cfi_offset 259, -56
	.cfi_offset 260, -48
	.cfi_offset 261, -40
	.cfi_offset 262, -32
	.cfi_offset 263, -24
	mov r0, #100
	bl prefixes
.L4_1:
	mov r2, r0
	ldr r1, [r2, #36]
	mov r0, #1000
	bl cons
.L4_2:
	ldr r1, [r2, #396]
	bl sum
.L4_3:
	mov r2, r0
	mov r0, r1
	bl sum
.L4_4:
	mov r1, r2
	mov r2, r0
	movw r0, #:lower16:(.L_format-(.+16))
	movt r0, #:upper16:(.L_format-(.+12))
	add r0, pc, r0
	bl printf
.L4_5:
	mov r0, #0
	vpop {d0, d1, d2, d3, d4, d5, d6, d7}   @ callee restore
	.cfi_def_cfa 13, 16
	.cfi_restore 256
	.cfi_restore 257
	.cfi_restore 258
	.cfi_restore 259
	.cfi_restore 260
	.cfi_restore 261
	.cfi_restore 262
	.cfi_restore 263
	pop {r1, r2, r3, pc}                    @ callee restore
	.cfi_def_cfa 13, 0
	.cfi_restore 1
	.cfi_restore 2
	.cfi_restore 3
	.cfi_restore 14
	.cfi_endproc
	.fnend
	.size	main.body, .-main.body
	.section	tenon_stack_maps,"a",%progbits
	.p2align	2
	.long	.L4_1-., 65281, 80, -4, 0, 14, -16, -12, -8
	.long	.L4_2-., 65281, 80, -4, 4, 14, -16, -12, -8
	.long	.L4_3-., 65281, 80, -4, 2, 14, -16, -12, -8
	.long	.L4_4-., 65281, 80, -4, 0, 14, -16, -12, -8
	.long	.L4_5-., 65281, 80, -4, 0, 14, -16, -12, -8

	.section	.text,"ax",%progbits
	.globl	main
	.type	main, %function
	.p2align	2
main:
	.cfi_startproc
	.fnstart
.L5_0:
	b main.body                             @ bridge
	.cfi_endproc
	.fnend
	.size	main, .-main

	.section	.rodata,"a",%progbits
.L_format:
	.asciz	"%ld %ld\n"

	.section	".note.GNU-stack","",%progbits
