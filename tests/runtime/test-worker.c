/* Jobs on worker threads. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "base/job.h"
#include "base/tasks.h"
#include "stage.h"

/* A job that blocks until its gate is opened. */
struct chore {
	struct job job;
	const char *name;
	sem_t begun;
	sem_t gate;
	pthread_t thread;
	char thread_name[16];
	sigset_t blocked;
};

static int run_chore(struct job *job)
{
	struct chore *chore = (struct chore *)job;

	chore->thread = pthread_self();
	pthread_getname_np(chore->thread, chore->thread_name, sizeof(chore->thread_name));
	pthread_sigmask(SIG_BLOCK, NULL, &chore->blocked);
	sem_post(&chore->begun);
	sem_wait(&chore->gate);
	return 7;
}

static void open_gate(struct job *job)
{
	sem_post(&((struct chore *)job)->gate);
}

static void abort_chore(struct job *job)
{
	tell("%s aborted", ((struct chore *)job)->name);
	open_gate(job);
}

static void tell_done(struct job *job)
{
	tell("%s done", ((struct chore *)job)->name);
}

static void tell_released(struct job *job)
{
	tell("%s released", ((struct chore *)job)->name);
}

static const struct job_type stubborn = {
	.what = "the disk",
	.run = run_chore,
	.done = tell_done,
	.release = tell_released,
};

static const struct job_type abortable = {
	.what = "the server",
	.run = run_chore,
	.abort = abort_chore,
	.done = tell_done,
	.release = tell_released,
};

static struct chore *new_chore(const struct job_type *type, const char *name)
{
	struct chore *chore = job_new(type, sizeof(*chore));

	assert_non_null(chore);
	chore->name = name;
	sem_init(&chore->begun, 0, 0);
	sem_init(&chore->gate, 0, 0);
	return chore;
}

static struct task_worker *new_worker(void)
{
	struct task_worker *worker = NULL;

	assert_ok(task_worker_new("uplink:a-name-too-long-for-a-thread", &worker));
	return worker;
}

struct errand {
	struct task_worker *worker;
	struct chore *chore;
};

static int run_errand(void *arg)
{
	struct errand *errand = arg;

	return job_run(errand->worker, &errand->chore->job);
}

/* Returns a task that waits for the chore, which is under way. */
static struct task *get_under_way(struct task_worker *worker, struct chore *chore)
{
	struct errand errand = { worker, chore };
	struct task *task = spawn("caller", run_errand, &errand);

	assert_ok(task_yield());
	sem_wait(&chore->begun);
	return task;
}

static int cancel_and_join(struct task *task)
{
	task_cancel(task);
	return task_join(task);
}

static void a_job_runs_on_a_named_thread_that_takes_no_signals(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = new_worker();
	CLEANUP(job_unrefp) struct chore *chore = new_chore(&stubborn, "job");

	open_gate(&chore->job);
	assert_result(job_run(worker, &chore->job), 7);
	assert_story("job done");
	assert_false(pthread_equal(chore->thread, pthread_self()));
	assert_string_equal(chore->thread_name, "uplink:a-name-t");
	assert_true(sigismember(&chore->blocked, SIGTERM));
}

static void a_job_can_be_run_again(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = new_worker();
	CLEANUP(job_unrefp) struct chore *chore = new_chore(&stubborn, "job");

	for (int i = 0; i < 2; i++) {
		open_gate(&chore->job);
		assert_result(job_run(worker, &chore->job), 7);
		assert_story("job done");
	}
}

static void a_cancel_returns_at_once_and_the_job_is_released_when_the_thread_is_done(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = new_worker();
	struct chore *chore = new_chore(&stubborn, "job");
	struct task *caller = get_under_way(worker, chore);

	assert_string_equal(task_inspect(caller).waiting_on, "the disk");
	assert_result(cancel_and_join(caller), -ECANCELED);
	job_unref(&chore->job);
	assert_story("");
	open_gate(&chore->job);
	assert_ok(task_wait_idle());
	assert_story("job done, job released");
}

static void a_cancel_calls_the_abort_hook(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = new_worker();
	CLEANUP(job_unrefp) struct chore *chore = new_chore(&abortable, "job");

	assert_result(cancel_and_join(get_under_way(worker, chore)), -ECANCELED);
	assert_ok(task_wait_idle());
	assert_story("job aborted, job done");
}

static void a_cancel_withdraws_a_job_that_has_not_started(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = new_worker();
	CLEANUP(job_unrefp) struct chore *first = new_chore(&stubborn, "first");
	CLEANUP(job_unrefp) struct chore *second = new_chore(&abortable, "second");
	struct task *caller = get_under_way(worker, first);

	task_cancel(task_current());
	assert_result(job_run(worker, &second->job), -ECANCELED);
	task_ignore_cancel();
	open_gate(&first->job);
	assert_result(task_join(caller), 7);
	assert_ok(task_wait_idle());
	assert_story("first done");
}

static void posted_jobs_run_in_order_whatever_becomes_of_caller_and_worker(void)
{
	struct task_worker *worker = new_worker();
	CLEANUP(job_unrefp) struct chore *first = new_chore(&abortable, "first");
	CLEANUP(job_unrefp) struct chore *second = new_chore(&abortable, "second");

	job_post(worker, &first->job);
	job_post(worker, &second->job);
	task_worker_free(worker);
	task_cancel(task_current());
	assert_result(job_wait(&second->job), -ECANCELED);
	open_gate(&second->job);
	open_gate(&first->job);
	assert_result(FINALLY(0, job_wait(&second->job)), 0);
	assert_story("first done, second done");
}

static void a_stuck_worker_holds_up_neither_timers_nor_other_workers(void)
{
	CLEANUP(task_worker_freep) struct task_worker *disk = new_worker();
	CLEANUP(task_worker_freep) struct task_worker *camera = new_worker();
	CLEANUP(job_unrefp) struct chore *write = new_chore(&stubborn, "write");
	CLEANUP(job_unrefp) struct chore *grab = new_chore(&stubborn, "grab");
	struct task *writer = get_under_way(disk, write);

	open_gate(&grab->job);
	assert_result(job_run(camera, &grab->job), 7);
	pass_ms(5);
	assert_true(task_worker_stuck_for(disk) >= 5);
	assert_int_equal(task_worker_stuck_for(camera), -1);
	open_gate(&write->job);
	assert_result(task_join(writer), 7);
}

static void the_virtual_clock_stands_still_while_a_job_runs(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = new_worker();
	CLEANUP(job_unrefp) struct chore *chore = new_chore(&stubborn, "job");

	open_gate(&chore->job);
	assert_result(WAIT_FOR_MS(1, job_run(worker, &chore->job)), 7);
	assert_time(0);
}

static int leave_job_stuck(void *arg)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = new_worker();
	CLEANUP(job_unrefp) struct chore *chore = new_chore(&stubborn, "job");

	(void)arg;
	assert_result(cancel_and_join(get_under_way(worker, chore)), -ECANCELED);
	return 0;
}

/* This comes last: its thread stays until the process exits. */
static void a_stuck_job_is_named_and_left_behind(void)
{
	assert_ok(task_run(&(struct task_options){ .log = tell_warning }, leave_job_stuck, NULL));
	assert_story("Work on a thread (the disk) has not ended, and is left behind.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TASK_TEST(a_job_runs_on_a_named_thread_that_takes_no_signals),
		TASK_TEST(a_job_can_be_run_again),
		TASK_TEST(a_cancel_returns_at_once_and_the_job_is_released_when_the_thread_is_done),
		TASK_TEST(a_cancel_calls_the_abort_hook),
		TASK_TEST(a_cancel_withdraws_a_job_that_has_not_started),
		TASK_TEST(posted_jobs_run_in_order_whatever_becomes_of_caller_and_worker),
		REAL_TIME_TEST(a_stuck_worker_holds_up_neither_timers_nor_other_workers),
		TASK_TEST(the_virtual_clock_stands_still_while_a_job_runs),
		RUNTIME_TEST(a_stuck_job_is_named_and_left_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
