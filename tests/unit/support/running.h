/* The real daemon, with the test pattern and a store in the scratch folder. */
#pragma once

#include "daemon/parts.h"
#include "in-task.h"
#include "load.h"

/* Lent from running_start() until running_stop(). */
extern struct daemon *running;

/* The settings are added to a configuration in which the interval is off. */
void running_start(const char *settings);

/* The whole of that, lent until the next call. */
const char *running_configuration(const char *settings);

/* Harmless if it is not running. */
void running_stop(void);

/* For after daemon_stop(). */
void running_free(void);

/* These are lent until the next call. The problems come one a line. */
const struct status *running_status(void);
const char *running_problems(void);

/* As the methods of these names. */
MUST_CHECK int running_wait(const char *task, struct commit_outcome *ret, struct error *error);
MUST_CHECK int running_flush(struct params params, struct error *error);
void running_cancel(const char *task);
void running_resume(const char *task);

static inline void pass(msec_t duration)
{
	assert_ok(task_sleep_ms(duration, "time to pass"));
}
