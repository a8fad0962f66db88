/* void registers_across_jump(void **from, void *to, const uint64_t *before, uint64_t *after)
 *
 * Loads every callee-saved register from `before`, calls switch_jump(from, to), and stores the
 * registers in `after`. `registers_size` is how many bytes that is: 0 on other processors. */

	.text
	.p2align 2
	.globl	registers_across_jump
	.type	registers_across_jump, %function

#if defined(__x86_64__) && !defined(__ILP32__)
#define SIZE 6 * 8

registers_across_jump:
	.set	offset, 0
	.irp	register, rbx, rbp, r12, r13, r14, r15
	pushq	%\register
	movq	offset(%rdx), %\register
	.set	offset, offset + 8
	.endr
	pushq	%rcx
	call	task_internal_switch_jump@PLT
	popq	%rcx
	.irp	register, r15, r14, r13, r12, rbp, rbx
	.set	offset, offset - 8
	movq	%\register, offset(%rcx)
	popq	%\register
	.endr
	ret

#elif defined(__aarch64__)
#define SIZE 19 * 8

	.macro	each_register operation, base
	.set	offset, 0
	.irp	register, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, \
			  d8, d9, d10, d11, d12, d13, d14, d15
	\operation \register, [\base, #offset]
	.set	offset, offset + 8
	.endr
	.endm

registers_across_jump:
	stp	x3, x30, [sp, #-16]!
	sub	sp, sp, #160
	each_register str, sp
	each_register ldr, x2
	bl	task_internal_switch_jump
	ldr	x3, [sp, #160]
	each_register str, x3
	each_register ldr, sp
	add	sp, sp, #160
	ldp	x3, x30, [sp], #16
	ret

#elif defined(__arm__)
#ifdef __ARM_FP
#define SIZE 8 * 4 + 8 * 8
#define FLOATS(...) __VA_ARGS__
#else
#define SIZE 8 * 4
#define FLOATS(...)
#endif

	.syntax	unified
	.arm
registers_across_jump:
	push	{r4-r12, lr}
	FLOATS(vpush {d8-d15})
	push	{r2, r3}
	ldm	r2!, {r4-r11}
	FLOATS(vldm r2, {d8-d15})
	bl	task_internal_switch_jump
	pop	{r2, r3}
	stm	r3!, {r4-r11}
	FLOATS(vstm r3, {d8-d15})
	FLOATS(vpop {d8-d15})
	pop	{r4-r12, pc}

#else
#define SIZE 0
registers_across_jump:
#endif
	.size	registers_across_jump, . - registers_across_jump

	.section .rodata
	.p2align 2
	.globl	registers_size
	.type	registers_size, %object
registers_size:
	.4byte	SIZE
	.size	registers_size, 4

	.section .note.GNU-stack, "", %progbits
