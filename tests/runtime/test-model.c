/* The rules of asyncio's model, and the five places where camd improves on it. */
#include "base/tasks.h"
#include "stage.h"

/* Cancel */

static void a_cancel_arrives_at_the_next_wait_and_reaches_the_joiner(void)
{
	struct actor worker = { "worker", .work = HOUR };
	struct task *task = cast(&worker);

	pass_ms(10);
	assert_true(task_cancel(task));
	assert_story("");
	assert_result(task_join(task), -ECANCELED);
	assert_story("worker cancelled");
	assert_time(10);
	assert_false(task_is_unwinding());
}

/* Finally */

static void cleanup_runs_and_may_wait_after_success(void)
{
	struct actor worker = { "worker", .work = 10, .result = 7, .cleanup = 5 };

	assert_result(task_join(cast(&worker)), 7);
	assert_story("worker done, worker cleaned up");
	assert_time(15);
}

static void cleanup_runs_and_may_wait_after_a_failure(void)
{
	struct actor worker = { "worker", .work = 10, .result = -EIO, .cleanup = 5 };

	assert_result(task_join(cast(&worker)), -EIO);
	assert_story("worker done, worker cleaned up");
	assert_time(15);
}

static void cleanup_runs_and_may_wait_after_a_cancel(void)
{
	struct actor worker = { "worker", .work = HOUR, .cleanup = 5 };
	struct task *task = cast(&worker);

	cancel_after(10, task);
	assert_result(task_join(task), -ECANCELED);
	assert_story("worker cancelled, worker cleaned up");
	assert_time(15);
}

/* Catching */

static int hand_over(void *successor)
{
	int r = task_sleep_ms(HOUR, "its work");

	if (r == -ECANCELED && task_is_unwinding())
		cast(successor);
	return r;
}

static void a_task_may_catch_a_cancel_and_pass_it_on(void)
{
	struct actor successor = { "successor", .work = 5 };
	struct task *task = spawn("worker", hand_over, &successor);

	cancel_after(10, task);
	assert_result(task_join(task), -ECANCELED);
	assert_ok(task_wait_idle());
	assert_story("successor done");
}

static void a_task_may_refuse_a_cancel(void)
{
	struct actor mule = { "mule", .work = 100, .result = 7, .refusals = 1 };
	struct task *task = cast(&mule);

	cancel_after(10, task);
	assert_result(task_join(task), 7);
	assert_story("mule refuses, mule done");
}

/* Deadlines */

static void an_operation_that_is_in_time_gives_its_result(void)
{
	struct actor grab = { "grab", .work = 10, .result = 7 };
	struct actor broken = { "broken", .work = 10, .result = -EIO };

	assert_result(WAIT_FOR(0.5, act(&grab)), 7);
	assert_result(WAIT_FOR_MS(500, act(&broken)), -EIO);
	assert_ok(task_wait_idle());
	assert_time(20);
}

static void a_timeout_comes_after_the_cleanup(void)
{
	struct actor grab = { "grab", .work = HOUR, .cleanup = 30 };

	assert_result(WAIT_FOR(0.25, act(&grab)), -ETIME);
	assert_story("grab cancelled, grab cleaned up");
	assert_time(280);
	assert_result(WAIT_FOR_MS(250, act(&grab)), -ETIME);
	assert_time(560);
	assert_false(task_is_unwinding());
}

static void a_timeout_reaches_a_task_that_is_joined(void)
{
	struct actor grab = { "grab", .work = HOUR, .cleanup = 30 };
	struct task *task = cast(&grab);

	assert_result(WAIT_FOR_MS(100, task_join(task)), -ETIME);
	assert_story("grab cancelled, grab cleaned up");
	assert_state(task, "cancelled");
}

/* Gather */

static void a_gather_waits_for_all(void)
{
	struct actor a = { "a", .work = 30 };
	struct actor b = { "b", .work = 10 };
	struct task *tasks[] = { cast(&a), NULL, cast(&b) };

	assert_ok(task_gather(tasks, ARRAY_SIZE(tasks)));
	assert_story("b done, a done");
	assert_time(30);
}

static void cancelling_a_gather_cancels_each_child_that_still_runs(void)
{
	struct actor a = { "a", .work = 5 };
	struct actor b = { "b", .work = HOUR, .cleanup = 20 };
	struct task *children[] = { cast(&a), cast(&b) };
	struct task *waiter = spawn("waiter", gathering_two, children);

	cancel_after(10, waiter);
	assert_result(task_join(waiter), -ECANCELED);
	assert_story("a done, b cancelled, b cleaned up");
	assert_state(children[0], "done");
}

static void a_deadline_over_a_gather_is_one_for_the_group(void)
{
	struct actor a = { "a", .work = 50 };
	struct actor b = { "b", .work = 150, .cleanup = 10 };
	struct actor c = { "c", .work = 250, .cleanup = 20 };
	struct task *tasks[] = { cast(&a), cast(&b), cast(&c) };

	assert_result(WAIT_FOR_MS(100, task_gather(tasks, ARRAY_SIZE(tasks))), -ETIME);
	assert_story("a done, b cancelled, c cancelled, b cleaned up, c cleaned up");
	assert_time(120);
}

/* Gather with errors returned */

static void a_gather_can_return_each_outcome(void)
{
	struct actor good = { "good", .work = 30, .result = 7 };
	struct actor bad = { "bad", .work = 10, .result = -EIO };
	struct actor endless = { "endless", .work = HOUR };
	struct task *tasks[] = { cast(&good), cast(&bad), cast(&endless), NULL };
	int results[] = { 1, 1, 1, 1 };

	cancel_after(20, tasks[2]);
	assert_ok(task_gather_results(tasks, ARRAY_SIZE(tasks), results));
	assert_result(results[0], 7);
	assert_result(results[1], -EIO);
	assert_result(results[2], -ECANCELED);
	assert_result(results[3], 0);
}

static int stop_two(struct task **tasks)
{
	task_cancel(tasks[0]);
	task_cancel(tasks[1]);
	return task_gather_results(tasks, 2, NULL);
}

static void an_application_keeps_its_own_reason_for_stopping(void)
{
	struct actor uplink = { "uplink", .work = HOUR, .cleanup = 5, .cleanup_error = -EPIPE };
	struct actor button = { "button", .work = HOUR };
	struct actor camera = { "camera", .work = 10, .result = -ENODEV };
	struct task *background[] = { cast(&uplink), cast(&button) };

	assert_result(FINALLY(act(&camera), stop_two(background)), -ENODEV);
	assert_story("camera done, uplink cancelled, button cancelled, uplink cleaned up");
}

/* Shield */

static void a_shield_gives_the_inner_result(void)
{
	struct actor write = { "write", .work = 10, .result = 7 };

	assert_result(task_shield(cast(&write)), 7);
}

static void a_shield_keeps_a_cancel_from_the_inner_task(void)
{
	struct actor write = { "write", .work = 100, .result = 7 };
	struct task *inner = cast(&write);
	struct task *waiter = spawn("waiter", shielding, inner);

	cancel_after(10, waiter);
	assert_result(task_join(waiter), -ECANCELED);
	assert_time(10);
	assert_result(task_join(inner), 7);
	assert_story("write done");
}

/* Improvements */

static void a_swallowed_timeout_is_still_reported(void)
{
	struct actor mule = { "mule", .work = 100, .refusals = 1 };

	assert_result(WAIT_FOR_MS(10, act(&mule)), -ETIME);
	assert_story("mule refuses, mule done");
	assert_time(110);
}

static void a_cancelled_gather_waits_for_every_child(void)
{
	struct actor quick = { "quick", .work = HOUR };
	struct actor slow = { "slow", .work = HOUR, .cleanup = 500 };
	struct task *children[] = { cast(&quick), cast(&slow) };
	struct task *waiter = spawn("waiter", gathering_two, children);

	cancel_after(10, waiter);
	assert_result(task_join(waiter), -ECANCELED);
	assert_story("quick cancelled, slow cancelled, slow cleaned up");
	assert_time(510);
}

static int abandon_payment(void *payment)
{
	struct task *task = cast(payment);

	assert_result(WAIT_FOR_MS(10, task_shield(task)), -ETIME);
	tell("main returns");
	return 0;
}

static void the_runtime_waits_for_a_shielded_task(void)
{
	struct actor payment = { "payment", .work = 900 };
	struct task_options options = { .log = tell_warning,
					.grace = SECOND,
					.virtual_clock = true };

	assert_ok(task_run(&options, abandon_payment, &payment));
	assert_story("main returns, payment done");
}

/* Returns the handle of a shielded task that failed after its waiter had left. */
static struct task *fail_unattended(void)
{
	struct actor payment = { "payment", .work = 100, .result = -EIO };
	struct task_spec spec = { .name = "payment", .run = acting, .arg = &payment };
	struct task *task;

	assert_ok(task_spawn(&spec, &task));
	assert_result(WAIT_FOR_MS(10, task_shield(task)), -ETIME);
	assert_ok(tasks_drain());
	assert_story("payment done");
	return task;
}

static void a_shielded_outcome_is_kept(void)
{
	struct task *task = fail_unattended();

	assert_result(task_result(task), -EIO);
	task_unref(task);
	assert_story("");
}

static void a_shielded_failure_that_nobody_collects_is_logged(void)
{
	task_unref(fail_unattended());
	assert_story("Shielded task payment failed, and nobody collected its outcome: "
		     "Input/output error.");
}

static int drop_every_code(void *arg)
{
	(void)arg;
	for (int i = 0; i < 3; i++)
		ignore_result(task_sleep_ms(HOUR, "its work"));
	return 0;
}

static void dropping_a_return_code_cannot_swallow_a_cancel(void)
{
	struct task *task = spawn("careless", drop_every_code, NULL);

	cancel_after(10, task);
	assert_result(task_join(task), -ECANCELED);
	assert_time(10);
}

static void nor_can_dropping_that_of_a_join(void)
{
	struct actor child = { "child", .work = HOUR };

	cancel_after(10, task_current());
	ignore_result(task_join(cast(&child)));
	assert_result(task_yield(), -ECANCELED);
}

static void nor_can_dropping_it_under_a_deadline(void)
{
	cancel_after(10, task_current());
	assert_result(WAIT_FOR_MS(100, drop_every_code(NULL)), -ECANCELED);
}

static void a_task_unwinds_on_after_its_cleanup(void)
{
	struct actor worker = { "worker", .work = HOUR, .cleanup = 5 };

	cancel_after(10, task_current());
	assert_result(act(&worker), -ECANCELED);
	assert_result(task_sleep_ms(HOUR, "more"), -ECANCELED);
	assert_time(15);
	task_ignore_cancel();
	assert_ok(task_yield());
}

static void a_task_that_will_not_stop_is_logged_once(void)
{
	struct actor slow = { "slow", .work = HOUR, .cleanup = 5 * SECOND };
	struct task *task = cast(&slow);

	cancel_after(10, task);
	pass_ms(1009);
	assert_story("slow cancelled");
	pass_ms(1);
	assert_story("Task slow is still running a second after its cancel; "
		     "it waits on its cleanup.");
	assert_result(task_join(task), -ECANCELED);
	assert_story("slow cleaned up");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TASK_TEST(a_cancel_arrives_at_the_next_wait_and_reaches_the_joiner),
		TASK_TEST(cleanup_runs_and_may_wait_after_success),
		TASK_TEST(cleanup_runs_and_may_wait_after_a_failure),
		TASK_TEST(cleanup_runs_and_may_wait_after_a_cancel),
		TASK_TEST(a_task_may_catch_a_cancel_and_pass_it_on),
		TASK_TEST(a_task_may_refuse_a_cancel),
		TASK_TEST(an_operation_that_is_in_time_gives_its_result),
		TASK_TEST(a_timeout_comes_after_the_cleanup),
		TASK_TEST(a_timeout_reaches_a_task_that_is_joined),
		TASK_TEST(a_gather_waits_for_all),
		TASK_TEST(cancelling_a_gather_cancels_each_child_that_still_runs),
		TASK_TEST(a_deadline_over_a_gather_is_one_for_the_group),
		TASK_TEST(a_gather_can_return_each_outcome),
		TASK_TEST(an_application_keeps_its_own_reason_for_stopping),
		TASK_TEST(a_shield_gives_the_inner_result),
		TASK_TEST(a_shield_keeps_a_cancel_from_the_inner_task),
		TASK_TEST(a_swallowed_timeout_is_still_reported),
		TASK_TEST(a_cancelled_gather_waits_for_every_child),
		RUNTIME_TEST(the_runtime_waits_for_a_shielded_task),
		TASK_TEST(a_shielded_outcome_is_kept),
		TASK_TEST(a_shielded_failure_that_nobody_collects_is_logged),
		TASK_TEST(dropping_a_return_code_cannot_swallow_a_cancel),
		TASK_TEST(nor_can_dropping_that_of_a_join),
		TASK_TEST(nor_can_dropping_it_under_a_deadline),
		TASK_TEST(a_task_unwinds_on_after_its_cleanup),
		TASK_TEST(a_task_that_will_not_stop_is_logged_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
