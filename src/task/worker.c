#include "task/worker.h"

#include <ev.h>
#include <pthread.h>
#include <signal.h>

#include "base/log.h"
#include "base/text.h"
#include "task/internal.h"

/* Ample for SQLite and libjpeg, and kinder to a 32-bit address space than the default 8 MiB. */
#define THREAD_STACK_SIZE ((size_t)1024 * 1024)

struct worker {
	pthread_t thread;
	ev_async bell;

	/* The loop thread's alone. */
	unsigned jobs;
	nsec_t progressed_at;
	bool released;

	pthread_mutex_t mutex; /* guards the rest, and each job's `link` and `started` */
	pthread_cond_t wanted;
	struct list waiting;
	struct list finished;
	bool quit;
};

void *job_new(const struct job_type *type, size_t size)
{
	struct job *job = calloc(1, size);

	if (job) {
		job->type = type;
		job->references = 1;
		event_init(&job->finished);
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

/* Blocks for the next job; NULL tells the thread to end. */
static struct job *take_waiting(struct worker *worker)
{
	struct job *job = NULL;

	pthread_mutex_lock(&worker->mutex);
	while (list_is_empty(&worker->waiting) && !worker->quit)
		pthread_cond_wait(&worker->wanted, &worker->mutex);
	if (!worker->quit) {
		job = CONTAINER_OF(worker->waiting.next, struct job, link);
		list_remove(&job->link);
		job->started = true;
	}
	pthread_mutex_unlock(&worker->mutex);
	return job;
}

static void *work(void *arg)
{
	struct worker *worker = arg;
	struct job *job;

	while ((job = take_waiting(worker))) {
		job->result = job->type->run(job);

		pthread_mutex_lock(&worker->mutex);
		list_append(&worker->finished, &job->link);
		pthread_mutex_unlock(&worker->mutex);
		ev_async_send(worker->bell.data, &worker->bell);
	}
	return NULL;
}

/* The thread has no job, so joining it does not block. */
static void destroy(struct worker *worker)
{
	pthread_mutex_lock(&worker->mutex);
	worker->quit = true;
	pthread_cond_signal(&worker->wanted);
	pthread_mutex_unlock(&worker->mutex);
	pthread_join(worker->thread, NULL);

	ev_async_stop(runtime.loop, &worker->bell);
	free(worker);
}

static struct job *take_finished(struct worker *worker)
{
	pthread_mutex_lock(&worker->mutex);
	struct list *link = list_shift(&worker->finished);
	pthread_mutex_unlock(&worker->mutex);
	return link ? CONTAINER_OF(link, struct job, link) : NULL;
}

static void forget_job(struct worker *worker, struct job *job)
{
	list_remove(&job->outstanding);
	job_unref(job);
	worker->jobs--;
}

static void destroy_if_unused(struct worker *worker)
{
	if (worker->released && worker->jobs == 0)
		destroy(worker);
}

static void on_bell(struct ev_loop *loop, ev_async *bell, int events)
{
	struct worker *worker = CONTAINER_OF(bell, struct worker, bell);
	struct job *job;

	(void)loop;
	(void)events;
	while ((job = take_finished(worker))) {
		worker->progressed_at = runtime_now();
		if (job->type->done)
			job->type->done(job);
		event_set(&job->finished);
		forget_job(worker, job);
	}
	destroy_if_unused(worker);
}

/* Signals are for the loop thread: a worker's system calls are never interrupted. */
static int start_thread(struct worker *worker)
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

int worker_new(const char *name, struct worker **ret)
{
	CLEANUP(freep) struct worker *worker = malloc(sizeof(*worker));
	char short_name[16]; /* the kernel refuses a longer one */

	if (!worker)
		return -ENOMEM;
	*worker = (struct worker){
		.bell.data = runtime.loop,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.wanted = PTHREAD_COND_INITIALIZER,
	};
	list_init(&worker->waiting);
	list_init(&worker->finished);
	ev_async_init(&worker->bell, on_bell);

	TRY(start_thread(worker));
	text_copy(short_name, sizeof(short_name), name);
	pthread_setname_np(worker->thread, short_name);
	ev_async_start(runtime.loop, &worker->bell);
	*ret = TAKE(worker);
	return 0;
}

void worker_free(struct worker *worker)
{
	if (!worker)
		return;
	worker->released = true;
	destroy_if_unused(worker);
}

void worker_post(struct worker *worker, struct job *job)
{
	job_ref(job);
	job->started = false;
	event_clear(&job->finished);
	list_append(&runtime.jobs, &job->outstanding);
	if (worker->jobs++ == 0)
		worker->progressed_at = runtime_now();

	pthread_mutex_lock(&worker->mutex);
	list_append(&worker->waiting, &job->link);
	pthread_mutex_unlock(&worker->mutex);
	pthread_cond_signal(&worker->wanted);
}

int job_wait(struct job *job)
{
	TRY(event_wait(&job->finished, job->type->what));
	return job->result;
}

static bool withdraw(struct worker *worker, struct job *job)
{
	pthread_mutex_lock(&worker->mutex);
	bool in_time = !job->started;
	if (in_time)
		list_remove(&job->link);
	pthread_mutex_unlock(&worker->mutex);
	return in_time;
}

int worker_run(struct worker *worker, struct job *job)
{
	TRY(wait_permitted());
	worker_post(worker, job);

	int r = job_wait(job);
	if (job->finished.is_set)
		return r;
	if (withdraw(worker, job)) {
		forget_job(worker, job);
		destroy_if_unused(worker);
	} else if (job->type->abort) {
		job->type->abort(job);
	}
	return r;
}

msec_t jobs_abort_time(void)
{
	msec_t longest = 0;

	LIST_FOR_EACH (struct job, job, &runtime.jobs, outstanding)
		longest = MAX(longest, job->type->abort_time);
	return longest;
}

void jobs_report_stuck(void)
{
	LIST_FOR_EACH (struct job, job, &runtime.jobs, outstanding)
		log_warning("Work on a thread (%s) has not ended, and is left behind.",
			    job->type->what);
}

bool worker_is_busy(const struct worker *worker)
{
	return worker->jobs > 0;
}

msec_t worker_stuck_for(const struct worker *worker)
{
	return worker->jobs > 0 ? (runtime_now() - worker->progressed_at) / NSEC_PER_MSEC : 0;
}
