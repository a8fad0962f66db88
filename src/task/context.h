/* A stack and a position on it, with the annotations that debugging tools need at each switch. */
#pragma once

#include "task/annotations.h"
#include "task/stack.h"
#include "task/switch.h"

struct context {
	void *position;
	void *stack;
	size_t size;
	void *tsan_fiber;
	unsigned valgrind_id;
};

/* The context of the thread's own stack. */
static inline struct context context_of_thread(void)
{
	return (struct context){ .tsan_fiber = tsan_current_fiber() };
}

/* `entry` must begin with context_entered() and end with context_exit(). */
static inline TASK_MUST_CHECK int context_create(struct context *context, struct stack_pool *pool,
						 void (*entry)(void))
{
	void *stack = stack_acquire(pool);

	if (!stack)
		return -ENOMEM;
	*context = (struct context){
		.position = switch_prepare(stack, STACK_SIZE, entry),
		.stack = stack,
		.size = STACK_SIZE,
		.tsan_fiber = tsan_create_fiber(),
		.valgrind_id = pool->has_valgrind ? valgrind_add_stack(stack, STACK_SIZE) : 0,
	};
	return 0;
}

/* Harmless for a zeroed context. */
static inline void context_destroy(struct context *context, struct stack_pool *pool)
{
	if (!context->stack)
		return;
	if (pool->has_valgrind)
		valgrind_forget_stack(context->valgrind_id);
	tsan_destroy_fiber(context->tsan_fiber);
	asan_forget_stack(context->stack, context->size);
	stack_release(pool, context->stack);
}

/* The first switch of all comes from the thread's own stack, and reveals where that stack is. */
static inline void context_entered(struct context *thread)
{
	if (!thread->stack)
		asan_arrive(NULL, (const void **)&thread->stack, &thread->size);
	else
		asan_arrive(NULL, NULL, NULL);
}

static inline void context_switch(struct context *from, struct context *to)
{
	void *saved = NULL;

	asan_depart(&saved, to->stack, to->size);
	tsan_switch_to(to->tsan_fiber);
	switch_jump(&from->position, to->position);
	asan_arrive(saved, NULL, NULL);
}

static inline void context_exit(struct context *from, struct context *to)
{
	asan_depart(NULL, to->stack, to->size);
	tsan_switch_to(to->tsan_fiber);
	switch_jump(&from->position, to->position);
}
