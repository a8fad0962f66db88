#include "base/job.h"

void *job_new(const struct job_type *type, size_t size)
{
	struct job *job = calloc(1, size);

	if (job) {
		job->type = type;
		job->references = 1;
	}
	return job;
}

void *job_ref(struct job *job)
{
	job->references++;
	return job;
}

void job_unref(struct job *job)
{
	if (!job || --job->references > 0)
		return;
	if (job->type->release)
		job->type->release(job);
	free(job);
}

static int run(void *arg)
{
	struct job *job = arg;

	job->result = job->type->run(job);
	return 0;
}

static void on_finished(void *arg)
{
	struct job *job = arg;

	if (job->type->done)
		job->type->done(job);
	task_event_set(&job->finished);
	job_unref(job);
}

void job_post(struct task_worker *worker, struct job *job)
{
	job->finished.is_set = false;
	job->posted = (struct task_job){ job->type->what, run, job_ref(job), .release = on_finished,
					 .grace = job->type->abort_time };
	task_worker_post(worker, &job->posted);
}

int job_wait(struct job *job)
{
	TRY(task_event_wait(&job->finished, job->type->what));
	return job->result;
}

int job_run(struct task_worker *worker, struct job *job)
{
	if (task_is_unwinding())
		return -ECANCELED;
	job_post(worker, job);

	int r = job_wait(job);
	if (job->finished.is_set)
		return r;
	if (task_worker_withdraw(worker, &job->posted))
		job_unref(job);
	else if (job->type->abort)
		job->type->abort(job);
	return r;
}
