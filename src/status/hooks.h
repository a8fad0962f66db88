/* How the hooks are doing. They write it, and status reads it. */
#pragma once

#include "status/health.h"

#define HOOKS_MAX 8

/* The counts are since the start, or since the reload that added the hook. */
struct hook_figures {
	char name[SECTION_NAME_MAX + 1];
	char task[TASK_NAME_SIZE];
	uint64_t runs; /* that have ended, in whatever way */
	uint64_t failures;
	uint64_t dropped;
	size_t queued;
	uint64_t overflow; /* events that have found the queue full since it was last empty */
	struct problem failure;
};

/* In the order of the configuration. */
struct hook_list {
	struct task_event changed; /* is pulsed when a problem may have begun or ended */
	size_t count;
	const struct hook_figures *items[HOOKS_MAX];
};

/* How a failure names the command. */
#define HOOK_COMMAND "the command"

/* Raises the hook's failure. `cause` may be empty, as when memory ran out. */
void hook_raise_failure(struct hook_figures *hook, int code, const struct error *cause);

/* Returns the length of the problem's topic, or 0 if the hook's queue has not overflowed. */
size_t hook_describe_overflow(const struct hook_figures *hook, struct error *ret);

/* Whether that problem is the hook's failure or its overflow. */
bool hook_has_caused(const struct hook_figures *hook, const char *problem);

/* As health_list_problems(). */
MUST_CHECK int hook_list_problems(const struct hook_list *hooks, problem_fn *visit, void *arg);
