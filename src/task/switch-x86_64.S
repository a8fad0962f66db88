/* The context switch for x86-64 (System V). A position is a stack pointer, with the callee-saved
 * registers and a return address above it. Floating-point control words are not saved: all tasks
 * share one rounding mode.
 *
 * It returns to another stack than it was called on, so it must never be marked as safe for
 * shadow stacks. */

	.text

/* void *switch_prepare(void *stack, size_t size, void (*entry)(void)) */
	.globl	task_internal_switch_prepare
	.hidden	task_internal_switch_prepare
	.type	task_internal_switch_prepare, @function
task_internal_switch_prepare:
	leaq	-56(%rdi,%rsi), %rax
	movq	%rdx, 32(%rax)		/* %rbx: the entry */
	movq	$0, 40(%rax)		/* %rbp: the end of the frame chain */
	movq	$0, 48(%rax)		/* no return address: the mark of a fresh stack */
	ret
	.size	task_internal_switch_prepare, . - task_internal_switch_prepare

/* void switch_jump(void **from, void *to) */
	.globl	task_internal_switch_jump
	.hidden	task_internal_switch_jump
	.type	task_internal_switch_jump, @function
task_internal_switch_jump:
	pushq	%rbp
	pushq	%rbx
	pushq	%r12
	pushq	%r13
	pushq	%r14
	pushq	%r15
	movq	%rsp, (%rdi)
	movq	%rsi, %rsp
	popq	%r15
	popq	%r14
	popq	%r13
	popq	%r12
	popq	%rbx
	popq	%rbp
	cmpq	$0, (%rsp)
	je	1f
	ret
	/* Entering by `ret` would spoil the prediction of the returns that follow. */
1:	jmp	*%rbx
	.size	task_internal_switch_jump, . - task_internal_switch_jump

	.section .note.GNU-stack, "", @progbits
