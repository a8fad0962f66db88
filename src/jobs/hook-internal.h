/* What hook.c, which runs the commands, shares with hooks.c, which queues the events. */
#pragma once

#include "jobs/hook.h"

struct hook {
	unsigned references; /* the list's and the runner's */
	struct hooks *hooks;
	const struct hook_settings *settings;
	struct refcount *config;
	struct hook_figures figures;
	struct subscription *subscription;

	struct list queue; /* of struct hook_facts */
	bool is_cancelled; /* by a user */
	bool has_job;	   /* its job's task runs, as it does not during a reload that changes it */

	struct task *runner; /* exists while there are events to work off */
	struct task_worker *worker;

	/* During a shutdown: when the time for events other than `stopping` is up. */
	msec_t cutoff;
	struct task_deadline cutoff_deadline;
};

static inline bool hook_is_stopping(const struct hook *hook)
{
	return hook->cutoff != FOREVER;
}

static inline bool hook_is_on(const struct hook *hook, unsigned kinds)
{
	return (hook->settings->on & kinds) != 0;
}

#define PROBLEM_EVENTS (EVENT_BIT(EVENT_PROBLEM) | EVENT_BIT(EVENT_RESOLVED))

/* hook.c */

/* Spawns the runner, if there is work for one. */
void hook_wake(struct hook *hook);

/* Sets the cutoff to a moment from now. */
void hook_set_cutoff(struct hook *hook);

/* Counts a failure, which is a problem until the command next succeeds. */
void hook_note_failure(struct hook *hook, int code, const struct error *error);

/* hooks.c */

/* Takes the oldest event from the queue. The caller frees it. NULL if there is none. */
struct hook_facts *hook_dequeue(struct hook *hook);

/* Drops and counts the queued events, but for the kinds that are `kept`. `why` is for the log. */
void hook_drop(struct hook *hook, unsigned kept, const char *why);

void hook_unref(struct hook *hook);
