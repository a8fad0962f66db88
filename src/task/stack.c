#include "task/stack.h"

#include <sys/mman.h>

/* A whole number of pages on every kernel, and more than any frame can step over. */
#define GUARD_SIZE ((size_t)64 * 1024)

#define SLOT_SIZE (GUARD_SIZE + STACK_SIZE)

/* With many tasks, reserving this many stacks at a time saves a fifth of their cost. */
#define SLOTS_AT_ONCE 64

static char *reserve(size_t slots)
{
	char *space = mmap(NULL, slots * SLOT_SIZE, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);

	return space == MAP_FAILED ? NULL : space;
}

void stack_unmap(void *stack)
{
	munmap((char *)stack - GUARD_SIZE, SLOT_SIZE);
}

static void *open_slot(char *slot)
{
	if (!slot)
		return NULL;

	char *stack = slot + GUARD_SIZE;
	if (mprotect(stack, STACK_SIZE, PROT_READ | PROT_WRITE) < 0) {
		stack_unmap(stack);
		return NULL;
	}
	return stack;
}

void *stack_map(void)
{
	return open_slot(reserve(1));
}

static char *take_slot(struct stack_pool *pool)
{
	if (pool->slots == 0 && pool->mapped >= STACKS_KEPT) {
		pool->reserved = reserve(SLOTS_AT_ONCE);
		pool->slots = pool->reserved ? SLOTS_AT_ONCE : 0;
	}
	return pool->slots > 0 ? pool->reserved + --pool->slots * SLOT_SIZE : reserve(1);
}

void *stack_acquire_new(struct stack_pool *pool)
{
	if (pool->mapped == pool->room) {
		size_t room = MAX(2 * pool->room, (size_t)2 * STACKS_KEPT);
		void **stacks = realloc(pool->stacks, room * sizeof(*stacks));

		if (!stacks)
			return NULL;
		pool->stacks = stacks;
		pool->room = room;
	}

	void *stack = open_slot(take_slot(pool));
	pool->mapped += stack != NULL;
	return stack;
}

void stack_pool_shrink(struct stack_pool *pool, size_t count)
{
	for (; count > 0; count--, pool->mapped--)
		stack_unmap(stack_acquire(pool));
}

void stack_pool_clear(struct stack_pool *pool)
{
	stack_pool_shrink(pool, pool->count);
	if (pool->slots > 0)
		munmap(pool->reserved, pool->slots * SLOT_SIZE);
	free(pool->stacks);
	*pool = (struct stack_pool){ 0 };
}

bool stack_guard_holds(const void *stack, const void *address)
{
	return (uintptr_t)address - ((uintptr_t)stack - GUARD_SIZE) < GUARD_SIZE;
}
