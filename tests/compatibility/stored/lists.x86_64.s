
	.section	.text,"ax",%progbits
	.type	allocate, %function
	.p2align	4
allocate:
	.cfi_startproc
.L0_0:
	pushq %rcx                              # callee save
	.cfi_def_cfa 7, 16
	.cfi_offset 2, -16
	pushq %rdx                              # callee save
	.cfi_def_cfa 7, 24
	.cfi_offset 1, -24
	pushq %rbx                              # callee save
	.cfi_def_cfa 7, 32
	.cfi_offset 3, -32
	pushq %rbp                              # callee save
	.cfi_def_cfa 7, 40
	.cfi_offset 6, -40
	pushq %rsi                              # callee save
	.cfi_def_cfa 7, 48
	.cfi_offset 4, -48
	pushq %rdi                              # callee save
	.cfi_def_cfa 7, 56
	.cfi_offset 5, -56
	pushq %r8                               # callee save
	.cfi_def_cfa 7, 64
	.cfi_offset 8, -64
	pushq %r9                               # callee save
	.cfi_def_cfa 7, 72
	.cfi_offset 9, -72
	pushq %r12                              # callee save
	.cfi_def_cfa 7, 80
	.cfi_offset 12, -80
	pushq %r13                              # callee save
	.cfi_def_cfa 7, 88
	.cfi_offset 13, -88
	pushq %r14                              # callee save
	.cfi_def_cfa 7, 96
	.cfi_offset 14, -96
	pushq %r15                              # callee save
	.cfi_def_cfa 7, 104
	.cfi_offset 15, -104
	subq $264, %rsp                         # stack adjust
	.cfi_def_cfa 7, 368
	movups %xmm0, 248(%rsp)                 # callee save
	.cfi_offset 17, -120
	movups %xmm1, 232(%rsp)                 # callee save
	.cfi_offset 18, -136
	movups %xmm2, 216(%rsp)                 # callee save
	.cfi_offset 19, -152
	movups %xmm3, 200(%rsp)                 # callee save
	.cfi_offset 20, -168
	movups %xmm4, 184(%rsp)                 # callee save
	.cfi_offset 21, -184
	movups %xmm5, 168(%rsp)                 # callee save
	.cfi_offset 22, -200
	movups %xmm6, 152(%rsp)                 # callee save
	.cfi_offset 23, -216
	movups %xmm7, 136(%rsp)                 # callee save
	.cfi_offset 24, -232
	movups %xmm8, 120(%rsp)                 # callee save
	.cfi_offset 25, -248
	movups %xmm9, 104(%rsp)                 # callee save
	.cfi_offset 26, -264
	movups %xmm10, 88(%rsp)                 # callee save
	.cfi_offset 27, -280
	movups %xmm11, 72(%rsp)                 # callee save
	.cfi_offset 28, -296
	movups %xmm12, 56(%rsp)                 # callee save
	.cfi_offset 29, -312
	movups %xmm13, 40(%rsp)                 # callee save
	.cfi_offset 30, -328
	movups %xmm14, 24(%rsp)                 # callee save
	.cfi_offset 31, -344
	movups %xmm15, 8(%rsp)                  # callee save
	.cfi_offset 32, -360
	movq %rsp, %rax
	movq %rsp, %rax
	movq %rsi, %rdx
	movq %rdi, %rsi
	movq %rax, %rdi
	call allocate_object
.L0_1:
	movups 248(%rsp), %xmm0                 # callee restore
	.cfi_restore 17
	movups 232(%rsp), %xmm1                 # callee restore
	.cfi_restore 18
	movups 216(%rsp), %xmm2                 # callee restore
	.cfi_restore 19
	movups 200(%rsp), %xmm3                 # callee restore
	.cfi_restore 20
	movups 184(%rsp), %xmm4                 # callee restore
	.cfi_restore 21
	movups 168(%rsp), %xmm5                 # callee restore
	.cfi_restore 22
	movups 152(%rsp), %xmm6                 # callee restore
	.cfi_restore 23
	movups 136(%rsp), %xmm7                 # callee restore
	.cfi_restore 24
	movups 120(%rsp), %xmm8                 # callee restore
	.cfi_restore 25
	movups 104(%rsp), %xmm9                 # callee restore
	.cfi_restore 26
	movups 88(%rsp), %xmm10                 # callee restore
	.cfi_restore 27
	movups 72(%rsp), %xmm11                 # callee restore
	.cfi_restore 28
	movups 56(%rsp), %xmm12                 # callee restore
	.cfi_restore 29
	movups 40(%rsp), %xmm13                 # callee restore
	.cfi_restore 30
	movups 24(%rsp), %xmm14                 # callee restore
	.cfi_restore 31
	movups 8(%rsp), %xmm15                  # callee restore
	.cfi_restore 32
	addq $264, %rsp                         # stack adjust
	.cfi_def_cfa 7, 104
	popq %r15                               # callee restore
	.cfi_def_cfa 7, 96
	popq %r14                               # callee restore
	.cfi_def_cfa 7, 88
	popq %r13                               # callee restore
	.cfi_def_cfa 7, 80
	popq %r12                               # callee restore
	.cfi_def_cfa 7, 72
	popq %r9                                # callee restore
	.cfi_def_cfa 7, 64
	popq %r8                                # callee restore
	.cfi_def_cfa 7, 56
	popq %rdi                               # callee restore
	.cfi_def_cfa 7, 48
	popq %rsi                               # callee restore
	.cfi_def_cfa 7, 40
	popq %rbp                               # callee restore
	.cfi_def_cfa 7, 32
	popq %rbx                               # callee restore
	.cfi_def_cfa 7, 24
	popq %rdx                               # callee restore
	.cfi_def_cfa 7, 16
	popq %rcx                               # callee restore
	.cfi_def_cfa 7, 8
	ret
	.cfi_endproc
	.size	allocate, .-allocate
	.section	tenon_stack_maps,"a",%progbits
	.p2align	2
	.long	.L0_1-., 65281, 368, -8, 0, 62446, -16, -24, -32, -40, -48, -56, -64, -72, -80, -88, -96, -104

	.section	.text,"ax",%progbits
	.type	cons, %function
	.p2align	4
cons:
	.cfi_startproc
.L1_0:
	pushq %rcx                              # callee save
	.cfi_def_cfa 7, 16
	.cfi_offset 2, -16
	pushq %rdx                              # callee save
	.cfi_def_cfa 7, 24
	.cfi_offset 1, -24
	pushq %rsi                              # callee save
	.cfi_def_cfa 7, 32
	.cfi_offset 4, -32
	pushq %rdi                              # callee save
	.cfi_def_cfa 7, 40
	.cfi_offset 5, -40
	subq $8, %rsp                           # stack adjust
	.cfi_def_cfa 7, 48
	movq %rdi, %rcx
	movq %rsi, %rdx
	movl $2, %edi
	movl $1, %esi
	call allocate
.L1_1:
	movq %rcx, (%rax)
	movq %rdx, 8(%rax)
	addq $8, %rsp                           # stack adjust
	.cfi_def_cfa 7, 40
	popq %rdi                               # callee restore
	.cfi_def_cfa 7, 32
	popq %rsi                               # callee restore
	.cfi_def_cfa 7, 24
	popq %rdx                               # callee restore
	.cfi_def_cfa 7, 16
	popq %rcx                               # callee restore
	.cfi_def_cfa 7, 8
	ret
	.cfi_endproc
	.size	cons, .-cons
	.section	tenon_stack_maps,"a",%progbits
	.p2align	2
	.long	.L1_1-., 65281, 48, -8, 4, 198, -16, -24, -32, -40

	.section	.text,"ax",%progbits
	.type	sum, %function
	.p2align	4
sum:
	.cfi_startproc
.L2_0:
	pushq %rdi                              # callee save
	.cfi_def_cfa 7, 16
	.cfi_offset 5, -16
	xorl %eax, %eax
	testq %rdi, %rdi
	je .L2_3
	.p2align	4
.L2_2:
	addq (%rdi), %rax
	movq 8(%rdi), %rdi
.L2_1:
	testq %rdi, %rdi
	jne .L2_2
.L2_3:
	popq %rdi                               # callee restore
	.cfi_def_cfa 7, 8
	ret
	.cfi_endproc
	.size	sum, .-sum

	.section	.text,"ax",%progbits
	.type	prefixes, %function
	.p2align	4
prefixes:
	.cfi_startproc
.L3_0:
	pushq %rcx                              # callee save
	.cfi_def_cfa 7, 16
	.cfi_offset 2, -16
	pushq %rdx                              # callee save
	.cfi_def_cfa 7, 24
	.cfi_offset 1, -24
	pushq %rbx                              # callee save
	.cfi_def_cfa 7, 32
	.cfi_offset 3, -32
	pushq %rsi                              # callee save
	.cfi_def_cfa 7, 40
	.cfi_offset 4, -40
	pushq %rdi                              # callee save
	.cfi_def_cfa 7, 48
	.cfi_offset 5, -48
	movq %rdi, %rcx
	movq %rcx, %rdi
	movq %rcx, %rsi
	call allocate
.L3_3:
	movq %rax, %rdx
	xorl %edi, %edi
	xorl %esi, %esi
	xorl %ebx, %ebx
	.p2align	4
.L3_1:
	incq %rdi
	call cons
.L3_4:
	movq %rax, %rsi
	movq %rsi, (%rdx,%rbx,1)
	addq $8, %rbx
	cmpq %rcx, %rdi
	jb .L3_1
.L3_2:
	movq %rdx, %rax
	popq %rdi                               # callee restore
	.cfi_def_cfa 7, 40
	popq %rsi                               # callee restore
	.cfi_def_cfa 7, 32
	popq %rbx                               # callee restore
	.cfi_def_cfa 7, 24
	popq %rdx                               # callee restore
	.cfi_def_cfa 7, 16
	popq %rcx                               # callee restore
	.cfi_def_cfa 7, 8
	ret
	.cfi_endproc
	.size	prefixes, .-prefixes
	.section	tenon_stack_maps,"a",%progbits
	.p2align	2
	.long	.L3_3-., 65281, 48, -8, 0, 206, -16, -24, -32, -40, -48
	.long	.L3_4-., 65281, 48, -8, 4, 206, -16, -24, -32, -40, -48

	.section	.text,"ax",%progbits
	.type	main.body, %function
	.p2align	4
main.body:
	.cfi_startproc
.L4_0:
	pushq %rcx                              # callee save
	.cfi_def_cfa 7, 16
	.cfi_offset 2, -16
	pushq %rdx                              # callee save
	.cfi_def_cfa 7, 24
	.cfi_offset 1, -24
	pushq %rsi                              # callee save
	.cfi_def_cfa 7, 32
	.cfi_offset 4, -32
	pushq %rdi                              # callee save
	.cfi_def_cfa 7, 40
	.cfi_offset 5, -40
	pushq %r8                               # callee save
	.cfi_def_cfa 7, 48
	.cfi_offset 8, -48
	pushq %r9                               # callee save
	.cfi_def_cfa 7, 56
	.cfi_offset 9, -56
	subq $264, %rsp                         # stack adjust
	.cfi_def_cfa 7, 320
	movups %xmm0, 248(%rsp)                 # callee save
	.cfi_offset 17, -72
	movups %xmm1, 232(%rsp)                 # callee save
	.cfi_offset 18, -88
	movups %xmm2, 216(%rsp)                 # callee save
	.cfi_offset 19, -104
	movups %xmm3, 200(%rsp)                 # callee save
	.cfi_offset 20, -120
	movups %xmm4, 184(%rsp)                 # callee save
	.cfi_offset 21, -136
	movups %xmm5, 168(%rsp)                 # callee save
	.cfi_offset 22, -152
	movups %xmm6, 152(%rsp)                 # callee save
	.cfi_offset 23, -168
	movups %xmm7, 136(%rsp)                 # callee save
	.cfi_offset 24, -184
	movups %xmm8, 120(%rsp)                 # callee save
	.cfi_offset 25, -200
	movups %xmm9, 104(%rsp)                 # callee save
	.cfi_offset 26, -216
	movups %xmm10, 88(%rsp)                 # callee save
	.cfi_offset 27, -232
	movups %xmm11, 72(%rsp)                 # callee save
	.cfi_offset 28, -248
	movups %xmm12, 56(%rsp)                 # callee save
	.cfi_offset 29, -264
	movups %xmm13, 40(%rsp)                 # callee save
	.cfi_offset 30, -280
	movups %xmm14, 24(%rsp)                 # callee save
	.cfi_offset 31, -296
	movups %xmm15, 8(%rsp)                  # callee save
	.cfi_offset 32, -312
	movl $100, %edi
	call prefixes
.L4_1:
	movq %rax, %rcx
	movq 72(%rcx), %rsi
	movl $1000, %edi
	call cons
.L4_2:
	movq 792(%rcx), %rcx
	movq %rax, %rdi
	call sum
.L4_3:
	movq %rax, %rsi
	movq %rcx, %rdi
	call sum
.L4_4:
	leaq .L_format(%rip), %rdi
	movq %rax, %rdx
	xorl %eax, %eax
	call printf
.L4_5:
	xorl %eax, %eax
	movups 248(%rsp), %xmm0                 # callee restore
	.cfi_restore 17
	movups 232(%rsp), %xmm1                 # callee restore
	.cfi_restore 18
	movups 216(%rsp), %xmm2                 # callee restore
	.cfi_restore 19
	movups 200(%rsp), %xmm3                 # callee restore
	.cfi_restore 20
	movups 184(%rsp), %xmm4                 # callee restore
	.cfi_restore 21
	movups 168(%rsp), %xmm5                 # callee restore
	.cfi_restore 22
	movups 152(%rsp), %xmm6                 # callee restore
	.cfi_restore 23
	movups 136(%rsp), %xmm7                 # callee restore
	.cfi_restore 24
	movups 120(%rsp), %xmm8                 # callee restore
	.cfi_restore 25
	movups 104(%rsp), %xmm9                 # callee restore
	.cfi_restore 26
	movups 88(%rsp), %xmm10                 # callee restore
	.cfi_restore 27
	movups 72(%rsp), %xmm11                 # callee restore
	.cfi_restore 28
	movups 56(%rsp), %xmm12                 # callee restore
	.cfi_restore 29
	movups 40(%rsp), %xmm13                 # callee restore
	.cfi_restore 30
	movups 24(%rsp), %xmm14                 # callee restore
	.cfi_restore 31
	movups 8(%rsp), %xmm15                  # callee restore
	.cfi_restore 32
	addq $264, %rsp                         # stack adjust
	.cfi_def_cfa 7, 56
	popq %r9                                # callee restore
	.cfi_def_cfa 7, 48
	popq %r8                                # callee restore
	.cfi_def_cfa 7, 40
	popq %rdi                               # callee restore
	.cfi_def_cfa 7, 32
	popq %rsi                               # callee restore
	.cfi_def_cfa 7, 24
	popq %rdx                               # callee restore
	.cfi_def_cfa 7, 16
	popq %rcx                               # callee restore
	.cfi_def_cfa 7, 8
	ret
	.cfi_endproc
	.size	main.body, .-main.body
	.section	tenon_stack_maps,"a",%progbits
	.p2align	2
	.long	.L4_1-., 65281, 320, -8, 0, 966, -16, -24, -32, -40, -48, -56
	.long	.L4_2-., 65281, 320, -8, 2, 966, -16, -24, -32, -40, -48, -56
	.long	.L4_3-., 65281, 320, -8, 2, 966, -16, -24, -32, -40, -48, -56
	.long	.L4_4-., 65281, 320, -8, 0, 966, -16, -24, -32, -40, -48, -56
	.long	.L4_5-., 65281, 320, -8, 0, 966, -16, -24, -32, -40, -48, -56

	.section	.text,"ax",%progbits
	.globl	main
	.type	main, %function
	.p2align	4
main:
	.cfi_startproc
.L5_0:
	jmp main.body                           # bridge
	.cfi_endproc
	.size	main, .-main

	.section	.rodata,"a",%progbits
.L_format:
	.asciz	"%ld %ld\n"

	.section	".note.GNU-stack","",%progbits
