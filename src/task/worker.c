/* Threads that run jobs in order. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>

#include "task/internal.h"

/* Ample for SQLite and libjpeg, and kinder to a 32-bit address space than the default 8 MiB. */
#define THREAD_STACK_SIZE ((size_t)1024 * 1024)

struct task_worker {
	pthread_t thread;
	ev_async done; /* wakes the loop for finished jobs */

	/* The loop thread's alone. */
	struct task_link link;
	unsigned jobs;
	int64_t progressed_at;
	bool released;

	/* Posted for each job, and to quit. A condition variable costs one more system call. */
	sem_t wanted;

	/* The loop is not woken under `mutex`, which is the first thing that it then needs. */
	pthread_mutex_t loop_mutex;
	struct ev_loop *loop; /* NULL once the runtime has ended */

	pthread_mutex_t mutex; /* guards the rest, and each job's `in_worker` and `has_started` */
	struct task_link waiting;
	struct task_link finished;
	bool quit;
};

static struct task_job *job_of(struct task_link *link)
{
	return link ? CONTAINER_OF(link, struct task_job, private_.in_worker) : NULL;
}

/* Blocks for the next job; NULL tells the thread to end. A withdrawn job leaves its post behind. */
static struct task_job *take_waiting(struct task_worker *worker)
{
	struct task_job *job = NULL;

	for (bool quit = false; !job && !quit;) {
		if (sem_wait(&worker->wanted) < 0)
			continue;
		pthread_mutex_lock(&worker->mutex);
		quit = worker->quit;
		job = quit ? NULL : job_of(list_shift(&worker->waiting));
		if (job)
			job->private_.has_started = true;
		pthread_mutex_unlock(&worker->mutex);
	}
	return job;
}

static void *work(void *arg)
{
	struct task_worker *worker = arg;
	struct task_job *job;

	while ((job = take_waiting(worker))) {
		job->result = job->run(job->arg);
		pthread_mutex_lock(&worker->mutex);
		list_append(&worker->finished, &job->private_.in_worker);
		pthread_mutex_unlock(&worker->mutex);

		pthread_mutex_lock(&worker->loop_mutex);
		if (worker->loop)
			ev_async_send(worker->loop, &worker->done);
		pthread_mutex_unlock(&worker->loop_mutex);
	}
	return NULL;
}

/* From here on the thread starts no job, and does not wake the loop. */
static void stop_thread(struct task_worker *worker)
{
	struct ev_loop *loop = worker->loop;

	pthread_mutex_lock(&worker->mutex);
	worker->quit = true;
	pthread_mutex_unlock(&worker->mutex);
	pthread_mutex_lock(&worker->loop_mutex);
	worker->loop = NULL;
	pthread_mutex_unlock(&worker->loop_mutex);
	sem_post(&worker->wanted);
	list_remove(&worker->link);
	if (!loop)
		return;
	ev_ref(loop);
	ev_async_stop(loop, &worker->done);
}

/* The thread has no job, so joining it does not block. */
static void destroy_if_unused(struct task_worker *worker)
{
	if (!worker->released || worker->jobs > 0)
		return;
	stop_thread(worker);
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
static void on_done(struct ev_loop *loop, ev_async *done, int events)
{
	struct task_worker *worker = CONTAINER_OF(done, struct task_worker, done);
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
		.loop_mutex = PTHREAD_MUTEX_INITIALIZER,
	};
	sem_init(&worker->wanted, 0, 0);
	ev_async_init(&worker->done, on_done);

	int r = start_thread(worker);
	if (r < 0) {
		free(worker);
		return r;
	}
	snprintf(short_name, sizeof(short_name), "%s", name ?: "worker");
	pthread_setname_np(worker->thread, short_name);
	list_append(&runtime.workers, &worker->link);
	/* A worker's jobs keep the loop alive, and the worker itself does not. */
	ev_async_start(runtime.loop, &worker->done);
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
	sem_post(&worker->wanted);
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
		stop_thread(CONTAINER_OF(link, struct task_worker, link));
}
