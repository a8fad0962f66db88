/* What asyncio has no twin for: watching, scoped children, and cancelling only once. */
#include "base/tasks.h"
#include "stage.h"

/* Watching */

static void a_watch_tells_only_that_the_task_has_ended(void)
{
	struct actor bad = { "bad", .work = 10, .result = -EIO };
	struct task *task = cast(&bad);

	assert_ok(task_watch(task));
	assert_time(10);
	assert_result(task_result(task), -EIO);
}

static void a_watch_neither_forwards_a_cancel_nor_shields(void)
{
	struct actor worker = { "worker", .work = HOUR };
	struct task *task = cast(&worker);
	struct task *watcher = spawn("watcher", watching, task);

	cancel_after(10, watcher);
	assert_result(task_join(watcher), -ECANCELED);
	assert_state(task, "running");
	assert_false(task_inspect(task).shielded);
	task_end(task_ref(task));
}

static void a_task_cannot_wait_for_itself(void)
{
	struct task *self = task_current();

	assert_result(task_join(self), -EDEADLK);
	assert_result(task_watch(self), -EDEADLK);
	assert_result(task_gather(&self, 1), -EDEADLK);
}

/* Scoped children */

/* Has a child for 10 ms, and ends it. */
static int keep_child(void *actor)
{
	CLEANUP(task_endp) struct task *child = task_ref(cast(actor));

	return task_sleep_ms(10, "its work");
}

static void a_scope_ends_its_child_and_waits_for_it(void)
{
	struct actor child = { "child", .work = HOUR, .cleanup = 5 };

	assert_ok(keep_child(&child));
	assert_story("child cancelled, child cleaned up");
	assert_ok(task_yield());
}

static void it_waits_even_while_its_task_unwinds(void)
{
	struct actor child = { "child", .work = HOUR, .cleanup = 5 };

	cancel_after(1, task_current());
	assert_result(keep_child(&child), -ECANCELED);
	assert_story("child cancelled, child cleaned up");
	assert_true(task_is_unwinding());
}

static void a_cancel_during_that_wait_is_passed_on_and_stays_pending(void)
{
	struct actor child = { "child", .work = HOUR, .cleanup = 100 };

	cancel_after(20, task_current());
	assert_ok(keep_child(&child));
	assert_story("child cancelled, child cut short");
	assert_result(task_yield(), -ECANCELED);
}

static void a_cancel_that_was_pending_spares_the_childs_cleanup(void)
{
	struct actor child = { "child", .work = HOUR, .cleanup = 5 };
	struct task *task = cast(&child);

	cancel_after(1, task);
	pass_ms(2);
	task_cancel(task_current());
	task_end(task_ref(task));
	assert_story("child cancelled, child cleaned up");
	assert_result(task_yield(), -ECANCELED);
}

static void ending_a_task_does_not_cancel_it_again(void)
{
	struct actor child = { "child", .work = HOUR, .cleanup = 100 };
	struct task *task = cast(&child);

	cancel_after(1, task);
	pass_ms(10);
	task_end(task_ref(task));
	assert_story("child cancelled, child cleaned up");
}

static void ending_a_shielded_task_leaves_it_running(void)
{
	struct actor write = { "write", .work = 100 };
	struct task *task = cast(&write);

	assert_result(WAIT_FOR_MS(10, task_shield(task)), -ETIME);
	task_end(task_ref(task));
	assert_time(10);
	assert_ok(task_join(task));
}

static int time_out_while_ending_child(void)
{
	struct actor child = { "child", .work = HOUR, .cleanup = 100 };

	assert_result(WAIT_FOR_MS(20, keep_child(&child)), -ETIME);
	assert_story("child cancelled, child cut short");
	return task_yield();
}

static void a_timeout_during_that_wait_leaves_no_cancel_behind(void)
{
	assert_ok(time_out_while_ending_child());
}

static void nor_does_it_in_the_cleanup_after_a_cancel(void)
{
	task_cancel(task_current());
	assert_result(task_yield(), -ECANCELED);
	assert_ok(FINALLY(0, time_out_while_ending_child()));
}

/* Cancelling once */

static void cancel_once_spares_a_cleanup(void)
{
	struct actor worker = { "worker", .work = HOUR, .cleanup = 5 };
	struct task *task = cast(&worker);

	for (int i = 0; i < 3; i++) {
		pass_ms(1);
		task_cancel_once(task);
	}
	assert_result(task_join(task), -ECANCELED);
	assert_story("worker cancelled, worker cleaned up");
}

static void cancel_once_reaches_a_task_that_refused(void)
{
	struct actor mule = { "mule", .work = HOUR, .refusals = 1 };
	struct task *task = cast(&mule);

	cancel_after(1, task);
	pass_ms(2);
	task_cancel_once(task);
	assert_result(task_join(task), -ECANCELED);
	assert_story("mule refuses, mule cancelled");
}

static int join_then_rest(void *task)
{
	TRY(task_join(task));
	return task_sleep_ms(HOUR, "time");
}

static void cancel_once_reaches_a_task_whose_child_refused_for_it(void)
{
	struct actor mule = { "mule", .work = 10, .refusals = 1 };
	struct task *parent = spawn("parent", join_then_rest, cast(&mule));

	cancel_after(1, parent);
	pass_ms(20);
	assert_state(parent, "running");
	task_cancel_once(parent);
	assert_result(task_join(parent), -ECANCELED);
}

static int clean_up_stubbornly(void *actor)
{
	return FINALLY(task_sleep_ms(HOUR, "time"), WAIT_FOR_MS(5, act(actor)));
}

static void cancel_once_spares_a_cleanup_that_refused_its_own_timeout(void)
{
	struct actor mule = { "mule", .work = 100, .refusals = 1 };
	struct task *task = spawn("worker", clean_up_stubbornly, &mule);

	cancel_after(1, task);
	pass_ms(20);
	task_cancel_once(task);
	assert_ok(task_watch(task));
	assert_story("mule refuses, mule done");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TASK_TEST(a_watch_tells_only_that_the_task_has_ended),
		TASK_TEST(a_watch_neither_forwards_a_cancel_nor_shields),
		TASK_TEST(a_task_cannot_wait_for_itself),
		TASK_TEST(a_scope_ends_its_child_and_waits_for_it),
		TASK_TEST(it_waits_even_while_its_task_unwinds),
		TASK_TEST(a_cancel_during_that_wait_is_passed_on_and_stays_pending),
		TASK_TEST(a_cancel_that_was_pending_spares_the_childs_cleanup),
		TASK_TEST(ending_a_task_does_not_cancel_it_again),
		TASK_TEST(ending_a_shielded_task_leaves_it_running),
		TASK_TEST(a_timeout_during_that_wait_leaves_no_cancel_behind),
		TASK_TEST(nor_does_it_in_the_cleanup_after_a_cancel),
		TASK_TEST(cancel_once_spares_a_cleanup),
		TASK_TEST(cancel_once_reaches_a_task_that_refused),
		TASK_TEST(cancel_once_reaches_a_task_whose_child_refused_for_it),
		TASK_TEST(cancel_once_spares_a_cleanup_that_refused_its_own_timeout),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
