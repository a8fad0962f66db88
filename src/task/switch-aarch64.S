/* The context switch for arm64 (AAPCS64). A position is a stack pointer, with the callee-saved
 * registers above it. FPCR is not saved: all tasks share one rounding mode.
 *
 * It returns to another stack than it was called on, so it must never be marked as safe for the
 * guarded control stack. It ends in `ret`, because under BTI a `br` needs a landing pad. */

#define BTI_C hint 34 /* a landing pad for calls, and a no-op before ARMv8.5 */

	.text
	.p2align 2

/* void *switch_prepare(void *stack, size_t size, void (*entry)(void)) */
	.globl	task_internal_switch_prepare
	.hidden	task_internal_switch_prepare
	.type	task_internal_switch_prepare, %function
task_internal_switch_prepare:
	BTI_C
	add	x0, x0, x1
	adr	x1, start
	stp	xzr, x1, [x0, #-160]!	/* x29 ends the frame chain; x30 is where to return */
	str	x2, [x0, #16]		/* x19 */
	ret
	.size	task_internal_switch_prepare, . - task_internal_switch_prepare

/* The outermost frame of a task, where a backtrace stops. */
	.type	start, %function
start:
	.cfi_startproc
	.cfi_undefined x30
	blr	x19
	brk	#0
	.cfi_endproc
	.size	start, . - start

/* void switch_jump(void **from, void *to) */
	.globl	task_internal_switch_jump
	.hidden	task_internal_switch_jump
	.type	task_internal_switch_jump, %function
task_internal_switch_jump:
	BTI_C
	stp	x29, x30, [sp, #-160]!
	stp	x19, x20, [sp, #16]
	stp	x21, x22, [sp, #32]
	stp	x23, x24, [sp, #48]
	stp	x25, x26, [sp, #64]
	stp	x27, x28, [sp, #80]
	stp	d8, d9, [sp, #96]
	stp	d10, d11, [sp, #112]
	stp	d12, d13, [sp, #128]
	stp	d14, d15, [sp, #144]
	mov	x2, sp
	str	x2, [x0]
	mov	sp, x1
	ldp	d14, d15, [sp, #144]
	ldp	d12, d13, [sp, #128]
	ldp	d10, d11, [sp, #112]
	ldp	d8, d9, [sp, #96]
	ldp	x27, x28, [sp, #80]
	ldp	x25, x26, [sp, #64]
	ldp	x23, x24, [sp, #48]
	ldp	x21, x22, [sp, #32]
	ldp	x19, x20, [sp, #16]
	ldp	x29, x30, [sp], #160
	ret
	.size	task_internal_switch_jump, . - task_internal_switch_jump

/* One object without this note would switch BTI off for the whole program. */
	.section .note.gnu.property, "a"
	.p2align 3
	.word	4, 16, 5		/* the sizes of name and data; NT_GNU_PROPERTY_TYPE_0 */
	.asciz	"GNU"
	.word	0xc0000000, 4, 1, 0	/* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI alone */

	.section .note.GNU-stack, "", %progbits
