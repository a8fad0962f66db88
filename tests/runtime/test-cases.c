/* The corners of cancellation. Each outcome is CPython's. */
#include "base/tasks.h"
#include "stage.h"

static void tell_release(void *actor)
{
	tell("%s released", ((struct actor *)actor)->name);
}

static void cancel_before_the_first_run(void)
{
	struct actor worker = { "worker", .cleanup = 5 };
	struct task *task = spawn_as(&(struct task_spec){
		.name = "worker", .run = acting, .arg = &worker, .release = tell_release });

	assert_true(task_cancel(task));
	assert_result(task_join(task), -ECANCELED);
	assert_story("worker released");
}

static void a_task_that_cancels_itself_learns_of_it_when_it_suspends(void)
{
	assert_true(task_cancel(task_current()));
	assert_false(task_is_unwinding());
	assert_result(task_sleep_ms(HOUR, "time"), -ECANCELED);
	assert_time(0);
}

static int cancel_self_and_return(void *result)
{
	task_cancel(task_current());
	return *(int *)result;
}

static void a_task_that_cancels_itself_cannot_succeed(void)
{
	assert_result(task_join(spawn("good", cancel_self_and_return, &(int){ 7 })), -ECANCELED);
	assert_result(task_join(spawn("bad", cancel_self_and_return, &(int){ -EIO })), -EIO);
}

static void a_pending_cancel_passes_over_what_is_complete(void)
{
	struct actor worker = { "worker", .result = 7 };
	struct task *ended = cast(&worker);
	struct task_event event;

	event = (struct task_event){ 0 };
	task_event_set(&event);
	assert_ok(task_watch(ended));

	task_cancel(task_current());
	assert_result(task_join(ended), 7);
	assert_result(task_shield(ended), 7);
	assert_ok(task_gather(&ended, 1));
	assert_ok(task_event_wait(&event, "the event"));
	assert_result(task_yield(), -ECANCELED);
}

static void two_cancels_in_one_tick_are_one(void)
{
	struct actor worker = { "worker", .work = HOUR, .cleanup = 5 };
	struct task *task = cast(&worker);

	pass_ms(10);
	assert_true(task_cancel(task));
	assert_true(task_cancel(task));
	assert_result(task_join(task), -ECANCELED);
	assert_story("worker cancelled, worker cleaned up");
}

static void a_second_cancel_interrupts_the_cleanup(void)
{
	struct actor worker = { "worker", .work = HOUR, .cleanup = 100 };
	struct task *task = cast(&worker);

	cancel_after(10, task);
	cancel_after(20, task);
	assert_result(task_join(task), -ECANCELED);
	assert_story("worker cancelled, worker cut short");
	assert_time(20);
}

static void cancelling_a_finished_task_does_nothing(void)
{
	struct actor worker = { "worker", .result = 7 };
	struct task *task = cast(&worker);

	assert_ok(task_watch(task));
	assert_false(task_cancel(task));
	assert_result(task_join(task), 7);
	assert_state(task, "done");
}

static void a_joiner_forwards_its_cancel(void)
{
	struct actor child = { "child", .work = HOUR, .cleanup = 5 };
	struct task *waiter = spawn("waiter", joining, cast(&child));

	cancel_after(10, waiter);
	assert_result(task_join(waiter), -ECANCELED);
	assert_story("child cancelled, child cleaned up");
}

static void a_child_that_refuses_a_forwarded_cancel_refuses_it_for_both(void)
{
	struct actor mule = { "mule", .work = 100, .result = 7, .refusals = 1 };
	struct task *waiter = spawn("waiter", joining, cast(&mule));

	cancel_after(10, waiter);
	assert_result(task_join(waiter), 7);
}

static void a_cancel_races_the_childs_completion(void)
{
	struct actor child = { "child", .work = 10, .result = 7 };
	struct task *task = cast(&child);
	struct task *waiter = spawn("waiter", joining, task);

	/* The child's timer comes first, so this wakes between the child and its waiter. */
	pass_ms(5);
	pass_ms(5);
	assert_state(task, "done");
	assert_true(task_cancel(waiter));
	assert_result(task_join(waiter), -ECANCELED);
	assert_result(task_result(task), 7);
}

static void result_and_deadline_are_due_together(void)
{
	struct actor grab = { "grab", .work = 10, .result = 7 };

	assert_result(WAIT_FOR_MS(10, act(&grab)), -ETIME);
	assert_result(WAIT_FOR_MS(10, task_join(cast(&grab))), -ETIME);
}

static void with_no_time_the_body_goes_as_far_as_it_can_without_waiting(void)
{
	struct actor grab = { "grab", .cleanup = 5 };
	struct task_event is_set = { .is_set = true };

	assert_result(WAIT_FOR(0, act(&grab)), -ETIME);
	assert_story("grab cancelled, grab cleaned up");
	assert_result(WAIT_FOR(-0.5, task_yield()), -ETIME);
	assert_result(WAIT_FOR_MS(INT64_MIN, task_yield()), -ETIME);
	assert_ok(WAIT_FOR_MS(0, task_event_wait(&is_set, "nothing")));
	assert_ok(task_yield());
	assert_time(5);
}

static void with_no_time_a_join_gives_the_result_or_ends_the_task(void)
{
	struct task *quick = cast(&(struct actor){ "quick", .result = 7 });
	struct task *slow = cast(&(struct actor){ "slow", .work = HOUR, .cleanup = 5 });

	pass_ms(1);
	assert_result(WAIT_FOR(0, task_join(quick)), 7);
	assert_result(WAIT_FOR(0, task_join(slow)), -ETIME);
	assert_state(slow, "cancelled");
	assert_story("quick done, slow cancelled, slow cleaned up");
}

static int within_100_ms(void *actor)
{
	return WAIT_FOR_MS(100, act(actor));
}

static void an_outside_cancel_of_a_deadline_is_never_a_timeout(void)
{
	/* The deadline would fall just after the cleanup. */
	struct actor grab = { "grab", .work = HOUR, .cleanup = 89 };
	struct task *task = spawn("waiter", within_100_ms, &grab);

	cancel_after(10, task);
	assert_result(task_join(task), -ECANCELED);
	assert_story("grab cancelled, grab cleaned up");
}

static void nor_is_it_when_the_deadline_falls_in_its_cleanup(void)
{
	struct actor grab = { "grab", .work = HOUR, .cleanup = 500 };
	struct task *task = spawn("waiter", within_100_ms, &grab);

	cancel_after(10, task);
	assert_result(task_join(task), -ECANCELED);
	assert_story("grab cancelled, grab cut short");
	assert_time(100);
}

static void an_outside_cancel_cuts_a_timeouts_cleanup(void)
{
	struct actor grab = { "grab", .work = HOUR, .cleanup = 500 };
	struct task *task = spawn("waiter", within_100_ms, &grab);

	cancel_after(110, task);
	assert_result(task_join(task), -ECANCELED);
	assert_story("grab cancelled, grab cut short");
	assert_time(110);
}

static int tell_inner_deadline(msec_t timeout)
{
	int r = WAIT_FOR_MS(timeout, task_sleep_ms(HOUR, "time"));

	tell("inner %s", r == -ETIME ? "timed out" : "cancelled");
	return r == -ETIME ? 0 : r;
}

static void nested_deadlines_report_only_their_own(void)
{
	assert_ok(WAIT_FOR_MS(20, tell_inner_deadline(10)));
	assert_story("inner timed out");
	assert_result(WAIT_FOR_MS(10, tell_inner_deadline(20)), -ETIME);
	assert_story("inner cancelled");
	assert_result(WAIT_FOR_MS(10, tell_inner_deadline(10)), -ETIME);
	assert_story("inner cancelled");
}

static void an_error_during_cleanup_replaces_the_cancel_or_timeout(void)
{
	struct actor worker = { "worker", .work = HOUR, .cleanup = 5, .cleanup_error = -EIO };
	struct task *task = cast(&worker);

	cancel_after(10, task);
	assert_result(task_join(task), -EIO);
	assert_result(WAIT_FOR_MS(10, act(&worker)), -EIO);
	assert_false(task_is_unwinding());
}

static int gather_with_sibling(struct task *first)
{
	struct actor sibling = { "sibling", .work = HOUR, .cleanup = 5 };
	CLEANUP(task_endp) struct task *scoped = task_ref(cast(&sibling));

	int r = task_gather((struct task *[]){ first, scoped }, 2);
	assert_state(scoped, "running");
	tell("gather returns");
	return r;
}

static void a_gathered_child_fails(void)
{
	struct actor bad = { "bad", .work = 10, .result = -EIO };

	assert_result(gather_with_sibling(cast(&bad)), -EIO);
	assert_story("bad done, gather returns, sibling cancelled, sibling cleaned up");
	assert_time(15);
}

static void a_gathered_child_is_cancelled(void)
{
	struct actor victim = { "victim", .work = HOUR };
	struct task *task = cast(&victim);

	cancel_after(10, task);
	assert_result(gather_with_sibling(task), -ECANCELED);
	assert_story("victim cancelled, gather returns, sibling cancelled, sibling cleaned up");
	assert_false(task_is_unwinding());
}

static void a_gather_of_nothing_succeeds(void)
{
	assert_ok(task_gather(NULL, 0));
	assert_ok(task_gather_results(NULL, 0, NULL));
}

static void a_shielded_task_is_cancelled_directly(void)
{
	struct actor write = { "write", .work = HOUR };
	struct task *inner = cast(&write);

	cancel_after(10, inner);
	assert_result(task_shield(inner), -ECANCELED);
	assert_false(task_is_unwinding());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TASK_TEST(cancel_before_the_first_run),
		TASK_TEST(a_task_that_cancels_itself_learns_of_it_when_it_suspends),
		TASK_TEST(a_task_that_cancels_itself_cannot_succeed),
		TASK_TEST(a_pending_cancel_passes_over_what_is_complete),
		TASK_TEST(two_cancels_in_one_tick_are_one),
		TASK_TEST(a_second_cancel_interrupts_the_cleanup),
		TASK_TEST(cancelling_a_finished_task_does_nothing),
		TASK_TEST(a_joiner_forwards_its_cancel),
		TASK_TEST(a_child_that_refuses_a_forwarded_cancel_refuses_it_for_both),
		TASK_TEST(a_cancel_races_the_childs_completion),
		TASK_TEST(result_and_deadline_are_due_together),
		TASK_TEST(with_no_time_the_body_goes_as_far_as_it_can_without_waiting),
		TASK_TEST(with_no_time_a_join_gives_the_result_or_ends_the_task),
		TASK_TEST(an_outside_cancel_of_a_deadline_is_never_a_timeout),
		TASK_TEST(nor_is_it_when_the_deadline_falls_in_its_cleanup),
		TASK_TEST(an_outside_cancel_cuts_a_timeouts_cleanup),
		TASK_TEST(nested_deadlines_report_only_their_own),
		TASK_TEST(an_error_during_cleanup_replaces_the_cancel_or_timeout),
		TASK_TEST(a_gathered_child_fails),
		TASK_TEST(a_gathered_child_is_cancelled),
		TASK_TEST(a_gather_of_nothing_succeeds),
		TASK_TEST(a_shielded_task_is_cancelled_directly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
