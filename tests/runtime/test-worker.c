/* Calls on worker threads. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "base/tasks.h"
#include "stage.h"

/* A function that blocks until its gate is opened. */
struct blocker {
	const char *name;
	bool can_abort;
	struct task_worker *worker;
	sem_t begun;
	sem_t gate;
	pthread_t thread;
	char thread_name[16];
	sigset_t blocked;
};

static struct blocker first, second;

static struct blocker *blocker_at(void *arg)
{
	return *(struct blocker **)arg;
}

static int block(void *arg)
{
	struct blocker *blocker = blocker_at(arg);

	blocker->thread = pthread_self();
	pthread_getname_np(blocker->thread, blocker->thread_name, sizeof(blocker->thread_name));
	pthread_sigmask(SIG_BLOCK, NULL, &blocker->blocked);
	sem_post(&blocker->begun);
	sem_wait(&blocker->gate);
	return 7;
}

static void tell_aborted(void *arg)
{
	tell("%s aborted", blocker_at(arg)->name);
	sem_post(&blocker_at(arg)->gate);
}

static void tell_released(void *arg)
{
	tell("%s released", blocker_at(arg)->name);
}

static struct task_worker *new_worker(void)
{
	struct task_worker *worker = NULL;

	assert_ok(task_worker_new("uplink:a-name-too-long-for-a-thread", &worker));
	return worker;
}

static struct blocker *prepare(struct blocker *blocker, struct task_worker *worker, bool can_abort)
{
	*blocker = (struct blocker){ blocker == &first ? "first" : "second", can_abort,
				     .worker = worker };
	sem_init(&blocker->begun, 0, 0);
	sem_init(&blocker->gate, 0, 0);
	return blocker;
}

static int call(void *arg)
{
	struct blocker *blocker = arg;

	return task_call(blocker->worker,
			 &(struct task_job){ "the disk", block, &arg, sizeof(arg),
					     blocker->can_abort ? tell_aborted : NULL,
					     .release = tell_released });
}

static int call_with_gate_open(struct blocker *blocker)
{
	sem_post(&blocker->gate);
	return call(blocker);
}

/* Returns a task that waits for the call, which is under way. */
static struct task *get_under_way(struct blocker *blocker)
{
	struct task *task = spawn("caller", call, blocker);

	assert_ok(task_yield());
	sem_wait(&blocker->begun);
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

	assert_result(call_with_gate_open(prepare(&first, worker, false)), 7);
	assert_story("");
	assert_false(pthread_equal(first.thread, pthread_self()));
	assert_string_equal(first.thread_name, "uplink:a-name-t");
	assert_true(sigismember(&first.blocked, SIGTERM));
}

static void a_cancel_returns_at_once_and_the_job_is_released_when_the_thread_is_done(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = new_worker();
	struct task *caller = get_under_way(prepare(&first, worker, false));

	assert_string_equal(task_inspect(caller).waiting_on, "the disk");
	assert_result(cancel_and_join(caller), -ECANCELED);
	assert_story("");
	sem_post(&first.gate);
	assert_ok(task_wait_idle());
	assert_story("first released");
}

static void a_cancel_calls_the_abort_hook(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = new_worker();

	assert_result(cancel_and_join(get_under_way(prepare(&first, worker, true))), -ECANCELED);
	assert_ok(task_wait_idle());
	assert_story("first aborted, first released");
}

static void a_cancel_withdraws_a_job_that_has_not_started(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = new_worker();
	struct task *caller = get_under_way(prepare(&first, worker, false));

	task_cancel(task_current());
	assert_result(call(prepare(&second, worker, true)), -ECANCELED);
	task_ignore_cancel();
	sem_post(&first.gate);
	assert_result(task_join(caller), 7);
	assert_ok(task_wait_idle());
	assert_int_equal(sem_trywait(&second.begun), -1);
	assert_story("");
}

static void posted_jobs_run_in_order_even_if_their_worker_is_freed(void)
{
	struct task_worker *worker = new_worker();
	struct blocker *blockers[] = { prepare(&first, worker, false),
				       prepare(&second, worker, false) };
	struct task_job jobs[2];

	for (size_t i = 0; i < 2; i++) {
		jobs[i] = (struct task_job){ "the disk", block, &blockers[i],
					     .release = tell_released };
		task_worker_post(worker, &jobs[i]);
	}
	task_worker_free(worker);
	sem_post(&second.gate);
	sem_post(&first.gate);
	assert_ok(task_wait_idle());
	assert_story("first released, second released");
}

static void a_stuck_worker_holds_up_neither_timers_nor_other_workers(void)
{
	CLEANUP(task_worker_freep) struct task_worker *disk = new_worker();
	CLEANUP(task_worker_freep) struct task_worker *camera = new_worker();
	struct task *writer = get_under_way(prepare(&first, disk, false));

	assert_result(call_with_gate_open(prepare(&second, camera, false)), 7);
	pass_ms(5);
	assert_true(task_worker_stuck_for(disk) >= 5);
	assert_int_equal(task_worker_stuck_for(camera), -1);
	sem_post(&first.gate);
	assert_result(task_join(writer), 7);
}

static void the_virtual_clock_stands_still_while_a_job_runs(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = new_worker();

	assert_result(WAIT_FOR_MS(1, call_with_gate_open(prepare(&first, worker, false))), 7);
	assert_time(0);
}

static int leave_job_stuck(void *arg)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = new_worker();

	(void)arg;
	assert_result(cancel_and_join(get_under_way(prepare(&first, worker, false))), -ECANCELED);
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
		TASK_TEST(a_cancel_returns_at_once_and_the_job_is_released_when_the_thread_is_done),
		TASK_TEST(a_cancel_calls_the_abort_hook),
		TASK_TEST(a_cancel_withdraws_a_job_that_has_not_started),
		TASK_TEST(posted_jobs_run_in_order_even_if_their_worker_is_freed),
		REAL_TIME_TEST(a_stuck_worker_holds_up_neither_timers_nor_other_workers),
		TASK_TEST(the_virtual_clock_stands_still_while_a_job_runs),
		RUNTIME_TEST(a_stuck_job_is_named_and_left_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
