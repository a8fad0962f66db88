/* The context switch for any processor, at the price of two system calls. A position is a
 * ucontext_t on the stack that it belongs to. */
#include <signal.h>
#include <stdint.h>
#include <ucontext.h>

#include "task/switch.h"

void *switch_prepare(void *stack, size_t size, void (*entry)(void))
{
	size_t usable = (size - sizeof(ucontext_t)) & ~(size_t)63;
	ucontext_t *start = (void *)((char *)stack + usable);

	getcontext(start);
	start->uc_stack = (stack_t){ .ss_sp = stack, .ss_size = usable };
	start->uc_link = NULL;
	makecontext(start, entry, 0);
	return start;
}

void switch_jump(void **from, void *to)
{
	ucontext_t here = { 0 };

	/* A context would bring back the signal mask that it last saw, but the mask belongs to the
	 * thread. */
	pthread_sigmask(SIG_SETMASK, NULL, &((ucontext_t *)to)->uc_sigmask);
	*from = &here;
	swapcontext(&here, to);
	*from = NULL;
}
