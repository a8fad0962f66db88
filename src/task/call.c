/* A function on a thread, while the task waits. */
#include "task/internal.h"

struct call {
	struct task_job posted;
	struct task_job given; /* its `arg` is the copy, if there is one */
	struct task_event finished;
	bool is_abandoned;
	char what[TASK_NAME_SIZE]; /* a copy, since the call may outlast the caller */
	max_align_t copy[];
};

static int run(void *arg)
{
	struct call *call = arg;

	return call->given.run(call->given.arg);
}

static void on_finished(void *arg)
{
	struct call *call = arg;

	if (!call->is_abandoned) {
		task_event_set(&call->finished);
		return;
	}
	if (call->given.release)
		call->given.release(call->given.arg);
	free(call);
}

/* The thread may be using the caller's stack. */
static int await_regardless(struct call *call)
{
	while (!call->finished.is_set)
		if (task_event_wait(&call->finished, call->posted.what) < 0)
			runtime.current->unwinding = false;
	return 0;
}

/* Takes over the call. */
static int post_and_wait(struct task_worker *worker, struct call *call, const struct task_job *job)
{
	task_worker_post(worker, &call->posted);

	int r = task_event_wait(&call->finished, call->posted.what);
	if (!call->finished.is_set && !task_worker_withdraw(worker, &call->posted)) {
		if (job->abort)
			job->abort(call->given.arg);
		call->is_abandoned = job->size > 0;
		if (call->is_abandoned) {
			memset(job->arg, 0, job->size);
			return r;
		}
		r = FINALLY(r, await_regardless(call));
	}
	if (job->size > 0)
		memcpy(job->arg, call->copy, job->size);
	r = r < 0 ? r : call->posted.result;
	free(call);
	return r;
}

static int call_on(struct task_worker *worker, const struct task_job *job)
{
	struct call *call = malloc(sizeof(*call) + job->size);

	if (!call)
		return -ENOMEM;
	*call = (struct call){
		.posted = { call->what, run, call, .release = on_finished, .grace = job->grace },
		.given = *job,
	};
	memccpy(call->what, job->what ?: "a thread", 0, sizeof(call->what) - 1);
	if (job->size > 0)
		call->given.arg = memcpy(call->copy, job->arg, job->size);
	return post_and_wait(worker, call, job);
}

int task_call(struct task_worker *worker, const struct task_job *job)
{
	TRY(wait_permitted());
	REQUIRE(job && job->run, "there is no function to run");
	if (worker)
		return call_on(worker, job);

	TRY(task_worker_new(runtime.current->name, &worker));
	int r = call_on(worker, job);
	task_worker_free(worker);
	return r;
}
