/* What becomes of the other tasks when the main one returns. */
#include "base/tasks.h"
#include "stage.h"

/* Main casts these, gives them a millisecond, and fails. */
struct play {
	msec_t grace;
	struct actor ordinary;
	struct actor shielded;
	struct actor orphan; /* the child of a task that does not end it */
};

static struct task *cast_shielded(struct actor *actor)
{
	return spawn_as(&(struct task_spec){
		.name = actor->name, .run = acting, .arg = actor, .shielded = true });
}

static int neglect_child(void *actor)
{
	cast(actor);
	return task_sleep_ms(FOREVER, "time");
}

static int run_play(void *arg)
{
	struct play *play = arg;

	if (play->ordinary.name)
		cast(&play->ordinary);
	if (play->shielded.name)
		cast_shielded(&play->shielded);
	if (play->orphan.name)
		spawn("parent", neglect_child, &play->orphan);
	pass_ms(1);
	return -ENODEV;
}

/* Returns how long the shutdown took. */
static msec_t perform(struct play play)
{
	struct task_options options = { .log = tell_warning,
					.grace = play.grace,
					.virtual_clock = true };

	assert_result(task_run(&options, run_play, &play), -ENODEV);
	return story_last_told_at() - 1;
}

static void ordinary_tasks_are_cancelled_at_once_and_clean_up(void)
{
	struct actor worker = { "worker", .work = HOUR, .cleanup = 5 };

	assert_int_equal(perform((struct play){ .grace = MINUTE, .ordinary = worker }), 5);
	assert_story("worker cancelled, worker cleaned up");
}

static void the_end_of_the_grace_does_not_cut_their_cleanup(void)
{
	struct actor worker = { "worker", .work = HOUR, .cleanup = 50 };

	assert_int_equal(perform((struct play){ .grace = 10, .ordinary = worker }), 50);
	assert_story("worker cancelled, worker cleaned up");
}

static void a_shielded_task_takes_no_more_of_the_grace_than_it_needs(void)
{
	struct actor commit = { "commit", .work = 301 };

	assert_int_equal(perform((struct play){ .grace = MINUTE, .shielded = commit }), 300);
	assert_story("commit done");
}

static void after_the_grace_it_is_named_and_cancelled(void)
{
	struct actor commit = { "commit", .work = HOUR, .cleanup = 5 };

	assert_int_equal(perform((struct play){ .grace = 100, .shielded = commit }), 105);
	assert_story("The grace is over: cancelling commit, which waits on its work., "
		     "commit cancelled, commit cleaned up");
}

static void a_task_that_will_not_stop_is_named_and_left_behind(void)
{
	struct actor slow = { "slow", .work = HOUR, .cleanup = HOUR };

	assert_int_equal(perform((struct play){ .ordinary = slow }), 2 * SECOND);
	assert_story("slow cancelled, "
		     "Task slow is still running a second after its cancel; "
		     "it waits on its cleanup., "
		     "Task slow would not stop, and is left behind.");
}

static void an_orphan_is_cancelled_without_waiting_for_slower_tasks(void)
{
	perform((struct play){
		.ordinary = { "slow", .work = HOUR, .cleanup = 500 },
		.orphan = { "orphan", .work = HOUR, .cleanup = 5 },
	});
	assert_story("slow cancelled, orphan cancelled, orphan cleaned up, slow cleaned up");
}

static int cancel_main(void *commit)
{
	cast_shielded(commit);
	task_cancel(task_current());
	return 0;
}

static void a_main_task_that_was_cancelled_still_gives_the_grace(void)
{
	struct actor commit = { "commit", .work = 100 };
	struct task_options options = { .log = tell_warning,
					.grace = SECOND,
					.virtual_clock = true };

	assert_result(task_run(&options, cancel_main, &commit), -ECANCELED);
	assert_story("commit done");
}

static int shield_another_later(void *actor)
{
	TRY(task_sleep_ms(10, "time"));
	cast_shielded(actor);
	return 0;
}

static void a_drain_waits_for_shielded_tasks_only_and_for_new_ones_too(void)
{
	struct actor ordinary = { "ordinary", .work = HOUR };
	struct actor second = { "second", .work = 10 };
	CLEANUP(task_endp) struct task *bystander = task_ref(cast(&ordinary));

	assert_ok(tasks_drain());
	assert_time(0);
	spawn_as(&(struct task_spec){
		.name = "first", .run = shield_another_later, .arg = &second, .shielded = true });
	assert_ok(tasks_drain());
	assert_story("second done");
	assert_time(20);
}

static void a_drain_that_times_out_cancels_nothing_and_a_cut_cancels_once(void)
{
	struct actor commit = { "commit", .work = HOUR, .cleanup = 5 };

	cast_shielded(&commit);
	assert_result(WAIT_FOR_MS(10, tasks_drain()), -ETIME);
	assert_story("");
	tasks_cancel_shielded();
	pass_ms(1);
	tasks_cancel_shielded();
	assert_ok(tasks_drain());
	assert_story("The grace is over: cancelling commit, which waits on its work., "
		     "commit cancelled, commit cleaned up");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUNTIME_TEST(ordinary_tasks_are_cancelled_at_once_and_clean_up),
		RUNTIME_TEST(the_end_of_the_grace_does_not_cut_their_cleanup),
		RUNTIME_TEST(a_shielded_task_takes_no_more_of_the_grace_than_it_needs),
		RUNTIME_TEST(after_the_grace_it_is_named_and_cancelled),
		RUNTIME_TEST(a_task_that_will_not_stop_is_named_and_left_behind),
		RUNTIME_TEST(an_orphan_is_cancelled_without_waiting_for_slower_tasks),
		RUNTIME_TEST(a_main_task_that_was_cancelled_still_gives_the_grace),
		TASK_TEST(a_drain_waits_for_shielded_tasks_only_and_for_new_ones_too),
		TASK_TEST(a_drain_that_times_out_cancels_nothing_and_a_cut_cancels_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
