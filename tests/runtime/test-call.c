/* One call on a thread, and the deadlines that are not a plain time from now. */
#include <semaphore.h>

#include "base/tasks.h"
#include "stage.h"

static sem_t began;
static sem_t may_end;

struct sum {
	int terms[2];
	int total;
};

static int add(void *arg)
{
	struct sum *sum = arg;

	sum->total = sum->terms[0] + sum->terms[1];
	return task_current() ? -EPERM : 7;
}

static int add_slowly(void *sum)
{
	sem_post(&began);
	sem_wait(&may_end);
	return add(sum);
}

static void tell_total(void *sum)
{
	tell("released %d", ((struct sum *)sum)->total);
}

static void let_end(void *sum)
{
	(void)sum;
	sem_post(&may_end);
}

static int add_a_copy(void *sum)
{
	return TASK_CALL(NULL, (struct sum *)sum, .run = add_slowly, .release = tell_total);
}

static int add_in_place(void *sum)
{
	return task_call(NULL,
			 &(struct task_job){ .run = add_slowly, .arg = sum, .abort = let_end });
}

static struct task *get_under_way(int (*call)(void *sum), struct sum *sum)
{
	struct task *caller = spawn("caller", call, sum);

	assert_ok(task_yield());
	sem_wait(&began);
	return caller;
}

static void a_call_runs_off_the_loop_and_brings_its_argument_back(void)
{
	struct sum sum = { .terms = { 2, 3 } };

	assert_result(TASK_CALL(NULL, &sum, .run = add, .release = tell_total), 7);
	assert_int_equal(sum.total, 5);
	assert_story("");
}

static void a_cancel_leaves_a_copy_to_the_thread(void)
{
	struct sum sum = { .terms = { 2, 3 } };
	struct task *caller = get_under_way(add_a_copy, &sum);

	task_cancel(caller);
	assert_result(task_join(caller), -ECANCELED);
	assert_int_equal(sum.terms[0], 0);
	sem_post(&may_end);
	assert_ok(task_wait_idle());
	assert_story("released 5");
	assert_int_equal(sum.total, 0);
}

static void a_cancel_aborts_and_awaits_a_call_that_has_no_copy(void)
{
	struct sum sum = { .terms = { 2, 3 } };
	struct task *caller = get_under_way(add_in_place, &sum);

	task_cancel(caller);
	assert_result(task_join(caller), -ECANCELED);
	assert_int_equal(sum.total, 5);
}

static void a_call_that_has_not_started_is_withdrawn(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;
	struct sum first = { .terms = { 1, 1 } };
	struct sum second = { .terms = { 2, 3 } };
	struct task_job slow = { .run = add_slowly, .arg = &first };

	assert_ok(task_worker_new("worker", &worker));
	task_worker_post(worker, &slow);
	sem_wait(&began);
	assert_result(WAIT_FOR(0, TASK_CALL(worker, &second, .run = add, .release = tell_total)),
		      -ETIME);
	sem_post(&may_end);
	assert_ok(task_wait_idle());
	assert_int_equal(second.terms[0], 2);
	assert_int_equal(second.total, 0);
	assert_story("");
}

static int move_and_sleep(struct task_deadline *deadline, int64_t at)
{
	assert_true(task_deadline_set(deadline, at));
	return task_sleep_ms(50, "time");
}

static void a_deadline_can_be_absolute_postponed_or_disarmed(void)
{
	struct task_deadline deadline = { 0 };

	pass_ms(5);
	assert_result(WAIT_UNTIL(&deadline, 10, task_sleep_ms(HOUR, "time")), -ETIME);
	assert_time(10);
	assert_result(WAIT_UNTIL(&deadline, 15, move_and_sleep(&deadline, 30)), -ETIME);
	assert_time(30);
	assert_ok(WAIT_UNTIL(&deadline, 35, move_and_sleep(&deadline, FOREVER)));
	assert_time(80);
	assert_result(WAIT_UNTIL(&deadline, FOREVER, move_and_sleep(&deadline, 0)), -ETIME);
	assert_result(WAIT_UNTIL(&deadline, 1, task_yield()), -ETIME);
	assert_time(80);
	assert_false(task_deadline_set(&deadline, 0));
	assert_ok(task_yield());
}

static int pulse_soon(void *event)
{
	TRY(task_sleep_ms(2, "time"));
	task_event_pulse(event);
	return 0;
}

static void an_event_interrupts_an_operation_after_its_cleanup(void)
{
	struct task_event event = { 0 };
	struct actor slow = { "slow", HOUR, .cleanup = 5 };

	spawn("pulser", pulse_soon, &event);
	assert_ok(WAIT_UNLESS(&event, task_sleep_ms(1, "time")));
	assert_result(WAIT_UNLESS(&event, WAIT_FOR(9, act(&slow))), -EINTR);
	assert_story("slow cancelled, slow cleaned up");
	assert_time(7);
	assert_result(WAIT_FOR_MS(1, WAIT_UNLESS(&event, task_sleep_ms(HOUR, "time"))), -ETIME);

	task_event_set(&event);
	assert_result(WAIT_UNLESS(&event, task_sleep_ms(HOUR, "time")), -EINTR);
	assert_time(8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TASK_TEST(a_call_runs_off_the_loop_and_brings_its_argument_back),
		TASK_TEST(a_cancel_leaves_a_copy_to_the_thread),
		TASK_TEST(a_cancel_aborts_and_awaits_a_call_that_has_no_copy),
		TASK_TEST(a_call_that_has_not_started_is_withdrawn),
		TASK_TEST(a_deadline_can_be_absolute_postponed_or_disarmed),
		TASK_TEST(an_event_interrupts_an_operation_after_its_cleanup),
	};

	sem_init(&began, 0, 0);
	sem_init(&may_end, 0, 0);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
