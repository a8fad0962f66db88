/* Task stacks: mapped, guarded and pooled. Only the pages that a task touches cost memory. */
#pragma once

#include "task/common.h"

/* libcurl with TLS, libjpeg and stdio each need less than 11 KiB. */
#define STACK_SIZE ((size_t)256 * 1024)

/* This many stacks stay in the pool for good. */
#define STACKS_KEPT 32

/* Zero it first. The pool has room for all that are mapped, so a release cannot fail. */
struct stack_pool {
	void **stacks;
	size_t count;
	size_t mapped;
	size_t room;
	size_t unused;	/* the least that `count` has been since the last trim */
	char *reserved; /* address space for `slots` more */
	size_t slots;
	bool has_valgrind;
};

/* The lowest usable address of a new stack, or NULL. */
void *stack_map(void) INTERNAL(stack_map);
void stack_unmap(void *stack) INTERNAL(stack_unmap);

void *stack_acquire_new(struct stack_pool *pool) INTERNAL(stack_acquire_new);

static inline void *stack_acquire(struct stack_pool *pool)
{
	if (pool->count == 0)
		return stack_acquire_new(pool);
	pool->count--;
	pool->unused = MIN(pool->unused, pool->count);
	return pool->stacks[pool->count];
}

static inline void stack_release(struct stack_pool *pool, void *stack)
{
	pool->stacks[pool->count++] = stack;
}

/* Unmaps `count` of the pool's stacks. */
void stack_pool_shrink(struct stack_pool *pool, size_t count) INTERNAL(stack_pool_shrink);
void stack_pool_clear(struct stack_pool *pool) INTERNAL(stack_pool_clear);

/* Whether the address is in the guard below the stack. */
bool stack_guard_holds(const void *stack, const void *address) INTERNAL(stack_guard_holds);
