/* libevtask, and the little that camd adds to it. */
#pragma once

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/list.h"
#include "base/macros.h"

DEFINE_CLEANUP(struct task_worker *, task_worker_free)

struct task_name {
	char text[TASK_NAME_SIZE];
};

/* As task_run(), with the runtime's warnings in the log, and no grace. */
MUST_CHECK int tasks_run(int (*run)(void *arg), void *arg);

/* For the `on_failure` of a group whose members report their own failures. */
static inline void tasks_ignore_failure(struct task_group *group, const char *name, int failure)
{
	(void)group;
	(void)name;
	(void)failure;
}

/* Waits until any of the events is pulsed or set. */
#define WAIT_FOR_ANY(what, ...) \
	tasks_wait_any((struct task_event *const[]){ __VA_ARGS__, NULL }, what)
MUST_CHECK int tasks_wait_any(struct task_event *const *events, const char *what);

/* Waits until no shielded task is left. */
MUST_CHECK int tasks_drain(void);

/* Cancels and names each shielded task, as when the grace has run out. */
void tasks_cancel_shielded(void);

/* The longest that tasks and watchers have kept the loop of tasks_run() from polling. */
nsec_t tasks_longest_stall(void);

static inline struct task *tasks_main(void)
{
	return task_next(NULL);
}

/* NULL outside any task. */
const char *tasks_current_name(void);
const char *tasks_state_name(enum task_state state);

static inline bool worker_is_busy(const struct task_worker *worker)
{
	return task_worker_stuck_for(worker) >= 0;
}
