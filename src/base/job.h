/* A job for a worker that is more than one task_call(): one that is queued without a wait, or
 * again, or that others look at while it runs. It is counted by references, and owns all that it
 * touches. Embed `struct job` as the first member. */
#pragma once

#include "base/tasks.h"

struct job;

/* Only `run` is called on the worker. The others are optional, and must not wait. */
struct job_type {
	const char *what;
	int (*run)(struct job *job);
	/* Makes `run`, which may be under way or over, return soon. */
	void (*abort)(struct job *job);
	/* After `run`, whether or not a task still waits. */
	void (*done)(struct job *job);
	/* Frees what the job holds, but not the job. */
	void (*release)(struct job *job);
	/* How long `run` may need after `abort`, if the process must not exit before it ends. */
	msec_t abort_time;
};

struct job {
	const struct job_type *type;
	int result;

	unsigned references;
	struct task_job posted;
	struct task_event finished;
};

/* A zeroed job of `size` bytes, or NULL. */
void *job_new(const struct job_type *type, size_t size);
void *job_ref(struct job *job);
void job_unref(struct job *job);

/* For a pointer to any struct that begins with a job. */
static inline void job_unrefp(void *ref)
{
	job_unref(*(struct job **)ref);
}

/* Runs the job and returns its result. A cancel returns at once: it withdraws the job if that has
 * not started, and otherwise calls its `abort`. */
MUST_CHECK int job_run(struct task_worker *worker, struct job *job);

/* Queues a job that runs whatever becomes of the caller, who may wait for it with job_wait(). A job
 * may be queued again once it has been waited for to its end. */
void job_post(struct task_worker *worker, struct job *job);
MUST_CHECK int job_wait(struct job *job);
