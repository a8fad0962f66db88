/* What the supervisor and its jobs share. */
#pragma once

#include "base/backoff.h"
#include "base/problem.h"
#include "supervise/supervisor.h"

struct job {
	const struct job_type *type; /* NULL while the slot is free */
	char name[TASK_NAME_SIZE];
	struct supervisor *supervisor;
	struct job *group;
	struct list link;
	void *handles;
	_Alignas(max_align_t) char handles_copy[JOB_HANDLES_MAX];
	struct refcount *config;
	struct task_worker *worker;

	bool is_cancelled;
	bool is_paused; /* for a reload */
	bool is_ready;
	struct task *task;
	struct task_event reloaded;
	struct task_event member_is_due; /* of a group: a member may have to be spawned */
	struct task_event try_now;	 /* pulsed to end the pause after a failure */

	uint64_t failures;
	struct problem failure;
	struct backoff backoff;
	struct task_timer recovered;
};

struct supervisor {
	struct task_group *running;
	const struct stop *stop;
	struct task_event changed;
	uint64_t restarts;
	struct list jobs; /* in the order of the table */
	struct job slots[JOBS_MAX];
};

/* Whether it has a task that has not ended. */
bool job_is_alive(const struct job *job);

/* Spawns the job's task or has its group do so, unless the job is alive, paused or cancelled. */
MUST_CHECK int job_launch(struct job *job);

/* Starts a cancelled job with its members, or a member with its group. */
MUST_CHECK int job_start(struct job *job);

/* Neither waits, nor cuts a cleanup short. A group's members go with it. */
void job_cancel(struct job *job);
void job_pause(struct job *job);
