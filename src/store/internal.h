/* The store's side on the loop: errands to the disk, and what they last reported. */
#pragma once

#include <ev.h>

#include "base/backoff.h"
#include "base/job.h"
#include "base/problem.h"
#include "base/tasks.h"
#include "store/store.h"
#include "store/worker/disk.h"

/* A store is its own worker's last job, and so outlives every other however long they take. */
struct store {
	struct job closing;
	struct store_settings settings; /* but for the directory, the worker's alone */
	struct disk disk;		/* the worker's alone */

	struct task_worker *worker;
	struct task_event changed;
	struct ledger ledger;
	int64_t last_id;
	int64_t last_id_used; /* a copy for the worker, once it is closing */
	int64_t inherited_id;
	bool knows_ids;
	bool is_starting;
	bool is_open;
	bool is_closing;

	struct problem fault;
	struct problem silence;
	struct task_timer watch;

	struct errand *deferred; /* a ticket for marks, or NULL */
	struct task_timer deferral;

	struct task_timer chores;
	msec_t chores_at;
	bool is_doing_chores;
	struct backoff retry;
	ev_io clock_watch;
};

/* One piece of work for the disk. Make it the first member of a struct that holds the work's
 * arguments and results, and give that CLEANUP(job_unrefp). */
struct errand {
	struct job job;
	struct store *store;
	disk_work_fn *work; /* its argument is the errand */
	struct blob *jpeg;  /* released with it */
	bool may_overtake;  /* the deferred errand */
	struct error error;
	struct report report;
};

/* Zeroed, or NULL. */
void *errand_new(struct store *store, disk_work_fn *work, size_t size);

enum on_cancel {
	WITHDRAW,
	CARRY_ON,
};

/* Waits for the work's result. */
MUST_CHECK int errand_await(struct errand *errand, enum on_cancel on_cancel, struct error *error);

/* The two halves of that with CARRY_ON, for a caller that has something else to do in between. */
MUST_CHECK int errand_begin(struct errand *errand, struct error *error);
MUST_CHECK int errand_finish(struct errand *errand, struct error *error);

/* As errand_begin(), but for a moment the errand stays on the loop as `deferred`, where more work
 * may be added to it. It goes as soon as it is waited for, and before all that is begun later but
 * the timer's chores and an errand that `may_overtake`. */
MUST_CHECK int errand_defer(struct errand *errand, struct error *error);

disk_work_fn run_chores;

/* Lets the deferred errand go, if there is one. */
void errands_hasten(struct store *store);

/* Queues a job that is no errand, and has the chores report after it. */
void errands_post(struct store *store, struct job *job);

/* Whether an errand's result says that the store is not this camd's to use. At the start that ends
 * camd, which then says why; later it is a problem like any other. */
static inline bool store_is_refused(int result)
{
	return result == -EBUSY || result == -ENOTSUP;
}

MUST_CHECK int errands_init(struct store *store);

/* No errand begins after this. */
void errands_stop(struct store *store);
