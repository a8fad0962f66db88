/* Sleeps, timers, and deadlines beyond the model's. */
#include <math.h>

#include "base/tasks.h"
#include "stage.h"

#define ALARMS 500

struct alarm {
	struct task_timer timer;
	msec_t due;
	unsigned order;
	bool armed;
};

static struct alarm last_fired;

static void check_order(struct task_timer *timer)
{
	struct alarm *alarm = CONTAINER_OF(timer, struct alarm, timer);

	assert_null(task_current());
	assert_true(alarm->armed);
	assert_time(alarm->due);
	if (last_fired.due == alarm->due)
		assert_true(last_fired.order < alarm->order);
	alarm->armed = false;
	last_fired = *alarm;
}

static void timers_fire_on_time_and_in_order_however_they_are_shuffled(void)
{
	struct alarm alarms[ALARMS] = { 0 };
	unsigned seed = 1;

	for (unsigned order = 0; order < 20 * ALARMS; order++) {
		struct alarm *alarm = &alarms[rand_r(&seed) % ALARMS];
		msec_t delay = rand_r(&seed) % 20;

		alarm->timer.fire = check_order;
		alarm->due = task_now_ms() + delay;
		alarm->order = order;
		alarm->armed = delay > 0;
		if (alarm->armed)
			task_timer_set(&alarm->timer, delay);
		else
			task_timer_set(&alarm->timer, FOREVER);
		if (order % 100 == 0)
			pass_ms(1);
	}
	assert_ok(task_wait_idle());
	assert_time(last_fired.due);
	for (size_t i = 0; i < ALARMS; i++)
		assert_false(alarms[i].armed);
}

static void tick_until_30_ms(struct task_timer *timer)
{
	tell("tick");
	task_timer_set(timer, task_now_ms() < 30 ? 10 : FOREVER);
}

static void a_timer_may_restart_itself(void)
{
	struct task_timer timer = { .fire = tick_until_30_ms };

	task_timer_set(&timer, -1);
	assert_ok(task_wait_idle());
	assert_story("tick, tick, tick, tick");
	assert_time(30);
}

static int start_timers(void *arg)
{
	struct task_timer *timers = arg;

	task_timer_set(&timers[0], 40);
	task_timer_set(&timers[1], 50);
	return 0;
}

static int start_timer_and_wait(void *timer)
{
	task_timer_set(timer, 40);
	return task_wait_idle();
}

static void a_timer_ends_with_its_runtime_and_can_serve_the_next(void)
{
	struct task_options options = { .log = tell_warning, .virtual_clock = true };
	struct task_timer timers[] = { { .fire = tick_until_30_ms }, { .fire = tick_until_30_ms } };

	assert_ok(task_run(&options, start_timers, timers));
	assert_story("");
	assert_ok(task_run(&options, start_timer_and_wait, &timers[0]));
	assert_story("tick");
}

static void seconds_are_rounded_and_clamped(void)
{
	assert_ok(task_sleep(0.3, "time"));
	assert_time(300);
	assert_ok(task_sleep(-1, "time"));
	assert_ok(task_sleep(NAN, "time"));
	assert_time(300);
	assert_ok(task_sleep(1e-12, "time"));
	assert_int_equal(task_now_ns(), 300 * NSEC_PER_MSEC + 1);
	assert_result(WAIT_FOR(1e9, task_sleep(1e10, "time")), -ETIME);
	assert_result(WAIT_FOR(1, task_sleep(INFINITY, "time")), -ETIME);
}

static void an_endless_sleep_ends_only_by_a_cancel(void)
{
	struct actor sleeper = { "sleeper", .work = FOREVER };
	struct task *task = cast(&sleeper);

	assert_ok(task_wait_idle());
	assert_time(0);
	task_end(task_ref(task));
	assert_story("sleeper cancelled");
}

static void a_sleep_counts_from_its_call_and_not_from_the_last_poll(void)
{
	nsec_t start = clock_monotonic();

	while (clock_monotonic() < start + 15 * NSEC_PER_MSEC)
		continue;
	assert_ok(task_sleep(0.02, "time"));
	assert_true(clock_monotonic() >= start + 35 * NSEC_PER_MSEC);
}

static void a_deadline_expires_on_the_real_clock(void)
{
	nsec_t start = clock_monotonic();

	assert_result(WAIT_FOR_MS(5, task_sleep_ms(FOREVER, "time")), -ETIME);
	assert_true(clock_monotonic() >= start + 5 * NSEC_PER_MSEC);
}

static int expire_twice_after_10_ms(void *deadline)
{
	TRY(task_sleep_ms(10, "time"));
	task_deadline_set(deadline, 0);
	TRY(task_sleep_ms(1, "time"));
	task_deadline_set(deadline, 0);
	return 0;
}

static void another_task_can_bring_a_deadline_forward(void)
{
	struct actor transfer = { "transfer", .work = HOUR, .cleanup = 5 };
	struct task_deadline deadline = { 0 };

	task_deadline_set(&deadline, 0);
	spawn("impatient", expire_twice_after_10_ms, &deadline);
	assert_result(WAIT_WITHIN(&deadline, FOREVER, act(&transfer)), -ETIME);
	assert_story("transfer cancelled, transfer cleaned up");
	assert_time(15);
	task_deadline_set(&deadline, 0);
	assert_ok(WAIT_WITHIN(&deadline, 10, task_yield()));
}

static void a_timeout_of_zero_still_lets_others_run_and_takes_a_cancel(void)
{
	struct actor other = { "other", .work = 1 };
	struct task *task = cast(&other);

	assert_result(WAIT_FOR_MS(0, task_yield()), -ETIME);
	assert_string_equal(task_inspect(task).waiting_on, "its work");
	assert_ok(task_join(task));
	task_cancel(task_current());
	assert_result(WAIT_FOR_MS(0, task_yield()), -ETIME);
	assert_true(task_is_unwinding());
}

static void a_timeout_does_not_swallow_a_cancel_that_was_pending_before_it(void)
{
	struct actor grab = { "grab", .work = HOUR, .cleanup = 100 };

	task_cancel(task_current());
	assert_result(WAIT_FOR_MS(10, act(&grab)), -ETIME);
	assert_result(task_yield(), -ECANCELED);
}

static void a_timeout_is_not_logged_as_a_task_that_will_not_stop(void)
{
	assert_result(WAIT_FOR_MS(10, task_sleep_ms(HOUR, "time")), -ETIME);
	pass_ms(MINUTE);
	assert_story("");
}

static void nor_is_it_in_a_task_that_once_refused_a_cancel(void)
{
	task_cancel(task_current());
	assert_result(task_yield(), -ECANCELED);
	task_ignore_cancel();
	pass_ms(MINUTE);
	assert_story("Task main is still running a second after its cancel; "
		     "it waits on the others.");
	a_timeout_is_not_logged_as_a_task_that_will_not_stop();
}

static void an_operation_that_outstays_its_deadline_is_logged(void)
{
	struct actor mule = { "mule", .work = MINUTE, .refusals = 1 };

	assert_result(WAIT_FOR_MS(10, act(&mule)), -ETIME);
	assert_story("mule refuses, "
		     "Task main is still running a second after its cancel; it waits on its work., "
		     "mule done");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TASK_TEST(timers_fire_on_time_and_in_order_however_they_are_shuffled),
		TASK_TEST(a_timer_may_restart_itself),
		RUNTIME_TEST(a_timer_ends_with_its_runtime_and_can_serve_the_next),
		TASK_TEST(seconds_are_rounded_and_clamped),
		TASK_TEST(an_endless_sleep_ends_only_by_a_cancel),
		REAL_TIME_TEST(a_sleep_counts_from_its_call_and_not_from_the_last_poll),
		REAL_TIME_TEST(a_deadline_expires_on_the_real_clock),
		TASK_TEST(another_task_can_bring_a_deadline_forward),
		TASK_TEST(a_timeout_of_zero_still_lets_others_run_and_takes_a_cancel),
		TASK_TEST(a_timeout_does_not_swallow_a_cancel_that_was_pending_before_it),
		TASK_TEST(a_timeout_is_not_logged_as_a_task_that_will_not_stop),
		TASK_TEST(nor_is_it_in_a_task_that_once_refused_a_cancel),
		TASK_TEST(an_operation_that_outstays_its_deadline_is_logged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
