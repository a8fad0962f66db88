/* Work that blocks, done on a thread while the task waits.
 *
 * A thread cannot be interrupted, so a job may outlive the task that began it. It therefore
 * lives on the heap and owns all that it touches. Embed `struct job` as the first member:
 *
 *	struct hash_job { struct job job; struct blob *input; uint64_t hash; };
 *
 *	CLEANUP(job_unrefp) struct hash_job *job = job_new(&hash_type, sizeof(*job));
 *	...
 *	TRY(worker_run(worker, &job->job));
 */
#pragma once

#include "base/list.h"
#include "task/sync.h"
#include "task/task.h"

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
	struct list link;	 /* in its worker's lists */
	struct list outstanding; /* in the runtime's */
	bool started;
	struct event finished;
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

/* One thread, which runs its jobs in order. Give each thing that can get stuck its own, and free
 * it before the main task returns. */
struct worker;

MUST_CHECK int worker_new(const char *name, struct worker **ret);

/* Does not wait: the worker goes once it has done the jobs that it has. */
void worker_free(struct worker *worker);
DEFINE_CLEANUP(struct worker *, worker_free)

/* Runs the job and returns its result. A cancel returns at once: it withdraws the job if that
 * has not started, and otherwise calls its `abort`. */
MUST_CHECK int worker_run(struct worker *worker, struct job *job);

/* Queues a job that runs whatever becomes of the caller, who may wait for it with job_wait().
 * A job may be queued again once it has been waited for to its end. */
void worker_post(struct worker *worker, struct job *job);
MUST_CHECK int job_wait(struct job *job);

bool worker_is_busy(const struct worker *worker);

/* How long the worker has had jobs without finishing one. */
msec_t worker_stuck_for(const struct worker *worker);
