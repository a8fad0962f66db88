/* The context switch for 32-bit ARM (AAPCS). A position is a stack pointer, with the callee-saved
 * registers above it. FPSCR is not saved: all tasks share one rounding mode.
 *
 * It is in ARM mode, because ARMv6 has no Thumb-2. Callers may be in either. */

#ifdef __ARM_FP
#define FLOATS_SIZE 64
#define PUSH_FLOATS vpush {d8-d15}
#define POP_FLOATS vpop {d8-d15}
#else
#define FLOATS_SIZE 0
#define PUSH_FLOATS
#define POP_FLOATS
#endif

	.syntax	unified
	.arm
	.text
	.p2align 2

/* void *switch_prepare(void *stack, size_t size, void (*entry)(void)) */
	.globl	task_internal_switch_prepare
	.hidden	task_internal_switch_prepare
	.type	task_internal_switch_prepare, %function
task_internal_switch_prepare:
	add	r0, r0, r1
	adr	r1, start
	str	r1, [r0, #-4]		/* where task_internal_switch_jump returns to */
	str	r2, [r0, #-40]		/* r4 */
	sub	r0, r0, #40 + FLOATS_SIZE
	bx	lr
	.size	task_internal_switch_prepare, . - task_internal_switch_prepare

/* The outermost frame of a task, where a backtrace stops. */
	.type	start, %function
start:
	.fnstart
	.cantunwind
	mov	r7, #0			/* Thumb's frame pointer */
	mov	r11, #0			/* ARM's */
	blx	r4
	udf	#0
	.fnend
	.size	start, . - start

/* void switch_jump(void **from, void *to) */
	.globl	task_internal_switch_jump
	.hidden	task_internal_switch_jump
	.type	task_internal_switch_jump, %function
task_internal_switch_jump:
	push	{r4-r12, lr}		/* r12 only keeps the stack aligned to 8 bytes */
	PUSH_FLOATS
	str	sp, [r0]
	mov	sp, r1
	POP_FLOATS
	pop	{r4-r12, pc}
	.size	task_internal_switch_jump, . - task_internal_switch_jump

	.section .note.GNU-stack, "", %progbits
