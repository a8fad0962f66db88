/* Threads that run jobs in order. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "task/internal.h"

/* Ample for SQLite and libjpeg, and kinder to a 32-bit address space than the default 8 MiB. */
#define THREAD_STACK_SIZE ((size_t)1024 * 1024)

struct task_worker {
	pthread_t thread;
	ev_async bell;

	/* The loop thread's alone. */
	struct task_link link;
	unsigned jobs;
	int64_t progressed_at;
	bool released;

	pthread_mutex_t mutex; /* guards the rest, and each job's `in_worker` and `has_started` */
	pthread_cond_t wanted;
	struct ev_loop *loop; /* NULL once the runtime has ended */
	struct task_link waiting;
	struct task_link finished;
	bool quit;
};

static struct task_job *job_of(struct task_link *link)
{
	return link ? CONTAINER_OF(link, struct task_job, private_.in_worker) : NULL;
}

/* Blocks for the next job; NULL tells the thread to end. The mutex is held. */
static struct task_job *take_waiting(struct task_worker *worker)
{
	while (list_is_empty(&worker->waiting) && !worker->quit)
		pthread_cond_wait(&worker->wanted, &worker->mutex);
	return worker->quit ? NULL : job_of(list_shift(&worker->waiting));
}

static void *work(void *arg)
{
	struct task_worker *worker = arg;
	struct task_job *job;

	pthread_mutex_lock(&worker->mutex);
	while ((job = take_waiting(worker))) {
		job->private_.has_started = true;
		pthread_mutex_unlock(&worker->mutex);
		job->result = job->run(job->arg);
		pthread_mutex_lock(&worker->mutex);
		list_append(&worker->finished, &job->private_.in_worker);
		if (worker->loop)
			ev_async_send(worker->loop, &worker->bell);
	}
	pthread_mutex_unlock(&worker->mutex);
	return NULL;
}

/* From here on the thread starts no job, and rings no bell. */
static void dismiss(struct task_worker *worker)
{
	struct ev_loop *loop = worker->loop;

	pthread_mutex_lock(&worker->mutex);
	worker->quit = true;
	worker->loop = NULL;
	pthread_cond_signal(&worker->wanted);
	pthread_mutex_unlock(&worker->mutex);
	list_remove(&worker->link);
	if (!loop)
		return;
	ev_ref(loop);
	ev_async_stop(loop, &worker->bell);
}

/* The thread has no job, so joining it does not block. */
static void destroy_if_unused(struct task_worker *worker)
{
	if (!worker->released || worker->jobs > 0)
		return;
	dismiss(worker);
	pthread_join(worker->thread, NULL);
	free(worker);
}

static struct task_job *take_finished(struct task_worker *worker)
{
	pthread_mutex_lock(&worker->mutex);
	struct task_link *link = list_shift(&worker->finished);
	pthread_mutex_unlock(&worker->mutex);
	return job_of(link);
}

/* A job counts until its `release` is over, since that may free the worker. */
static void on_bell(struct ev_loop *loop, ev_async *bell, int events)
{
	struct task_worker *worker = CONTAINER_OF(bell, struct task_worker, bell);
	struct task_job *job;

	(void)loop;
	(void)events;
	while ((job = take_finished(worker))) {
		worker->progressed_at = task_now_ns();
		list_remove(&job->private_.in_runtime);
		if (job->release)
			job->release(job->arg);
		worker->jobs--;
	}
	destroy_if_unused(worker);
}

/* Signals are for the loop thread: a worker's system calls are never interrupted. */
static int start_thread(struct task_worker *worker)
{
	pthread_attr_t attributes;
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int r = pthread_create(&worker->thread, &attributes, work, worker);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return -r;
}

int task_worker_new(const char *name, struct task_worker **ret)
{
	REQUIRE_RUNTIME();
	struct task_worker *worker = malloc(sizeof(*worker));
	char short_name[16]; /* the kernel refuses a longer one */

	if (!worker)
		return -ENOMEM;
	*worker = (struct task_worker){
		.loop = runtime.loop,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.wanted = PTHREAD_COND_INITIALIZER,
	};
	ev_async_init(&worker->bell, on_bell);

	int r = start_thread(worker);
	if (r < 0) {
		free(worker);
		return r;
	}
	snprintf(short_name, sizeof(short_name), "%s", name ?: "worker");
	pthread_setname_np(worker->thread, short_name);
	list_append(&runtime.workers, &worker->link);
	/* Its jobs keep the loop alive, and it does not. */
	ev_async_start(runtime.loop, &worker->bell);
	ev_unref(runtime.loop);
	*ret = worker;
	return 0;
}

void task_worker_free(struct task_worker *worker)
{
	if (!worker)
		return;
	worker->released = true;
	destroy_if_unused(worker);
}

void task_worker_post(struct task_worker *worker, struct task_job *job)
{
	REQUIRE_RUNTIME();
	REQUIRE(worker && worker->loop == runtime.loop, "the worker is not this runtime's");
	REQUIRE(job->run, "there is no function to run");
	REQUIRE(!list_is_linked(&job->private_.in_runtime), "the job is queued already");
	job->private_.has_started = false;
	list_append(&runtime.jobs, &job->private_.in_runtime);
	scheduler_notify();
	if (worker->jobs++ == 0)
		worker->progressed_at = task_now_ns();

	pthread_mutex_lock(&worker->mutex);
	list_append(&worker->waiting, &job->private_.in_worker);
	pthread_mutex_unlock(&worker->mutex);
	pthread_cond_signal(&worker->wanted);
}

bool task_worker_withdraw(struct task_worker *worker, struct task_job *job)
{
	if (!list_is_linked(&job->private_.in_runtime))
		return false;
	pthread_mutex_lock(&worker->mutex);
	bool is_in_time = !job->private_.has_started;
	if (is_in_time)
		list_remove(&job->private_.in_worker);
	pthread_mutex_unlock(&worker->mutex);
	if (!is_in_time)
		return false;

	list_remove(&job->private_.in_runtime);
	scheduler_notify();
	worker->jobs--;
	destroy_if_unused(worker);
	return true;
}

int64_t task_worker_stuck_for(const struct task_worker *worker)
{
	return worker->jobs > 0 ? (task_now_ns() - worker->progressed_at) / NSEC_PER_MSEC : -1;
}

int64_t jobs_grace(void)
{
	int64_t longest = 0;

	FOR_EACH_LINK (link, &runtime.jobs)
		longest = MAX(longest,
			      CONTAINER_OF(link, struct task_job, private_.in_runtime)->grace);
	return longest;
}

void workers_abandon(void)
{
	struct task_link *link;

	while ((link = list_shift(&runtime.jobs)))
		warn("Work on a thread (%s) has not ended, and is left behind.",
		     CONTAINER_OF(link, struct task_job, private_.in_runtime)->what ?: "a call");
	while ((link = list_shift(&runtime.workers)))
		dismiss(CONTAINER_OF(link, struct task_worker, link));
}
