/* The jobs "hook:NAME": a command for each event. */
#pragma once

#include "jobs/hook-facts.h"
#include "status/hooks.h"
#include "supervise/reload.h"

#define EVENT_BIT(kind) (1U << (kind))

struct hook_settings {
	char name[SECTION_NAME_MAX + 1];
	unsigned on; /* an EVENT_BIT() for each kind that it runs on */
	char *command;
	msec_t timeout;
	int queue; /* how many events may wait */
};

struct hook;

/* All hooks. Each listens from hooks_configure() on, and outlasts its job's restarts, so that
 * neither the start nor a reload loses an event. Fill in the first five fields, and zero the
 * rest. */
struct hooks {
	struct events *events;
	const struct health *health;
	const struct supervisor *supervisor;
	const struct stop *stop;
	struct task_group *promised;

	struct hook_list list;
	struct hook *all[HOOKS_MAX];	  /* as in `list` */
	struct hook *prepared[HOOKS_MAX]; /* for the next hooks_configure() */
	struct camd_facts facts;
	msec_t grace;
	bool is_closed;
};

/* Its handles are a struct hook. */
extern const struct job_type hook_job;

/* What hooks take from one reading of the configuration. */
struct hooks_settings {
	const struct hook_settings *items;
	size_t count;
	struct camd_facts facts;
	msec_t grace;
	struct refcount *config; /* which owns all of that */
};

/* The first makes all that can fail, and the second neither waits nor fails. `changes` is NULL but
 * at a reload. */
MUST_CHECK int hooks_prepare(struct hooks *hooks, const struct hook_settings *items, size_t count);
void hooks_configure(struct hooks *hooks, struct hooks_settings settings,
		     const struct changes *changes);

/* For when the grace is over: no further command is begun. */
static inline void hooks_close(struct hooks *hooks)
{
	hooks->is_closed = true;
}

/* All their tasks must have ended. */
void hooks_clear(struct hooks *hooks);
