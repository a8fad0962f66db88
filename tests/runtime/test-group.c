/* Task groups, rule by rule. tests/oracle compares random ones with asyncio. */
#include "base/tasks.h"
#include "stage.h"

static struct task *enlist_as(struct task_group *group, const struct task_spec *spec)
{
	struct task *member = NULL;

	assert_ok(task_group_spawn(group, spec, &member));
	return keep(member);
}

static struct task *enlist(struct task_group *group, struct actor *actor)
{
	return enlist_as(group, &(struct task_spec){ actor->name, acting, .arg = actor });
}

/* A group of up to two members around a body. */
struct play {
	struct actor first;
	struct actor second;
	struct actor body;
	bool supervises;
	bool is_left; /* by the end of its scope, and not closed */
};

static int perform(void *arg)
{
	struct play *play = arg;
	TASK_GROUP(group, .supervises = play->supervises);

	if (play->first.name)
		enlist(&group, &play->first);
	if (play->second.name)
		enlist(&group, &play->second);
	int r = play->body.name ? act(&play->body) : 0;
	return play->is_left ? r : task_group_close(&group, r);
}

#define PLAY(...) perform(&(struct play){ __VA_ARGS__ })

static void the_close_waits_for_all(void)
{
	assert_result(PLAY({ "a", .work = 5 }, { "b", .work = 3 }, .body = { "body", .result = 7 }),
		      7);
	assert_story("body done, b done, a done");
	assert_time(5);
}

static void an_empty_group_does_not_even_yield(void)
{
	struct task *other = cast(&(struct actor){ .name = "other" });

	assert_ok(PLAY(.supervises = false));
	assert_ok(PLAY(.is_left = true));
	assert_null(task_inspect(other).waiting_on);
	task_end(task_ref(other));
	assert_story("");
}

static void a_failure_cancels_all_and_their_cleanups_overlap(void)
{
	assert_result(PLAY({ "a", .work = 1, .result = -EIO }, { "b", HOUR, .cleanup = 5 },
			   .body = { "body", HOUR, .cleanup = 4 }),
		      -EIO);
	assert_story("a done, b cancelled, body cancelled, body cleaned up, b cleaned up");
	assert_time(6);
	assert_ok(task_yield());
}

static void a_failed_body_stops_the_members(void)
{
	assert_result(PLAY({ "a", HOUR, .cleanup = 5 }, { "b", HOUR, .cleanup = 5 },
			   .body = { "body", 1, .result = -EIO }),
		      -EIO);
	assert_story("body done, a cancelled, b cancelled, a cleaned up, b cleaned up");
	assert_time(6);
}

static void a_member_that_is_stopped_before_its_turn_never_runs(void)
{
	TASK_GROUP(group);
	struct task *member = enlist(&group, &(struct actor){ .name = "a" });

	assert_result(task_group_close(&group, -EIO), -EIO);
	assert_state(member, "cancelled");
	assert_story("");
}

static void a_cancel_reaches_the_members_after_the_body_and_a_second_does_not(void)
{
	struct play play = { { "a", HOUR, .cleanup = 5 }, .body = { "body", HOUR, .cleanup = 2 } };
	struct task *owner = spawn("owner", perform, &play);

	cancel_after(1, owner);
	cancel_after(5, owner);
	assert_result(task_join(owner), -ECANCELED);
	assert_story("body cancelled, body cleaned up, a cancelled, a cleaned up");
	assert_time(8);
}

static int perform_and_carry_on(void *play)
{
	tell("closed: %s", strerror(-perform(play)));
	tell("next wait: %s", strerror(-task_sleep_ms(1, "time")));
	return 0;
}

static void a_failure_does_not_lose_the_owners_cancel(void)
{
	struct play at_once = { .first = { "a", 2, .result = -EIO },
				.body = { "body", .work = HOUR } };
	struct play in_cleanup = { .first = { "a", HOUR, .cleanup = 1, .cleanup_error = -EIO } };
	struct task *owner = spawn("owner", perform_and_carry_on, &at_once);

	pass_ms(0);
	pass_ms(0);
	cancel_after(2, owner);
	assert_result(task_join(owner), -ECANCELED);
	assert_story(
		"a done, body cancelled, closed: Input/output error, next wait: Operation canceled");

	owner = spawn("owner", perform_and_carry_on, &in_cleanup);
	cancel_after(2, owner);
	assert_result(task_join(owner), -ECANCELED);
	assert_story(
		"a cancelled, a cleaned up, closed: Input/output error, next wait: Operation canceled");
}

static void of_several_failures_the_first_is_returned_and_the_rest_are_told(void)
{
	assert_result(PLAY({ "a", 1, .result = -EIO },
			   { "b", HOUR, .cleanup = 2, .cleanup_error = -EPIPE },
			   .body = { "body", HOUR, .cleanup = 1, .cleanup_error = -ENOSPC }),
		      -EIO);
	assert_story(
		"a done, b cancelled, body cancelled, body cleaned up, b cleaned up, "
		"Task b failed, and its group cannot return that: Broken pipe., "
		"Task main failed as its group did, and cannot return that: No space left on device.");
}

static void a_member_can_be_cancelled_alone(void)
{
	struct actor a = { "a", .work = HOUR };
	struct actor b = { "b", .work = 5 };
	TASK_GROUP(group);

	cancel_after(1, enlist(&group, &a));
	enlist(&group, &b);
	assert_ok(task_group_close(&group, 0));
	assert_story("a cancelled, b done");
}

static void tell_released(void *arg)
{
	(void)arg;
	tell("released");
}

static int spawn_late(void *group)
{
	static struct actor late = { "late", .work = 5 };
	int r = task_sleep_ms(2, "time");

	tell("spawn: %s",
	     strerror(-task_group_spawn(
		     group, &(struct task_spec){ "late", acting, &late, .release = tell_released },
		     NULL)));
	return r;
}

static void a_spawn_is_taken_during_the_close_but_not_once_it_stops(void)
{
	TASK_GROUP(closing);
	enlist_as(&closing, &(struct task_spec){ "a", spawn_late, .arg = &closing });
	assert_ok(task_group_close(&closing, 0));
	assert_story("spawn: Success, late done, released");

	assert_ok(spawn_late(&closing));
	assert_story("released, spawn: Operation canceled");

	TASK_GROUP(stopping);
	enlist_as(&stopping, &(struct task_spec){ "a", spawn_late, .arg = &stopping });
	pass_ms(1);
	assert_result(task_group_close(&stopping, -EIO), -EIO);
	assert_story("released, spawn: Operation canceled");
}

static void a_refused_cancel_changes_no_result(void)
{
	assert_result(PLAY({ "a", 1, .result = -EIO }, { "b", 5, .refusals = 2 },
			   .body = { "body", 3, .refusals = 2 }),
		      -EIO);
	assert_story("a done, b refuses, body refuses, body done, b done");
}

static void a_body_that_refuses_an_outside_cancel_can_succeed(void)
{
	struct play play = { .first = { "a", .work = 9 }, .body = { "body", 3, .refusals = 1 } };
	struct task *owner = spawn("owner", perform, &play);

	cancel_after(1, owner);
	assert_ok(task_join(owner));
	assert_story("body refuses, body done, a done");
}

static int nest(struct actor *member, struct play *inner)
{
	TASK_GROUP(outer);

	enlist(&outer, member);
	return task_group_close(&outer, perform_and_carry_on(inner));
}

static void nested_groups_each_report_their_own_failure(void)
{
	struct actor outer = { "outer", 1, .result = -EPIPE };
	struct play inner = { .first = { "inner", 1, .result = -EIO } };

	assert_result(nest(&outer, &inner), -EPIPE);
	assert_story(
		"outer done, inner done, closed: Input/output error, next wait: Operation canceled");

	inner.first.work = HOUR;
	assert_result(nest(&outer, &inner), -EPIPE);
	assert_story(
		"outer done, inner cancelled, closed: Operation canceled, next wait: Operation canceled");
	assert_ok(task_yield());
}

static void a_deadline_around_a_group_ends_its_members_and_keeps_their_failure(void)
{
	for (int is_left = 0; is_left < 2; is_left++) {
		struct play play = { .first = { "a", HOUR, .cleanup = 5 },
				     .body = { "body", .work = HOUR },
				     .is_left = is_left };

		assert_result(WAIT_FOR_MS(1, perform(&play)), -ETIME);
		assert_story("body cancelled, a cancelled, a cleaned up");
		play.first.cleanup_error = -EIO;
		assert_result(WAIT_FOR_MS(1, perform(&play)), -EIO);
		story_take();
		assert_ok(task_yield());
	}
}

static void a_deadline_around_a_spawn_has_no_hold_on_the_member(void)
{
	struct actor a = { "a", .work = 5 };
	TASK_GROUP(group);

	assert_ok(WAIT_FOR_MS(
		1, task_group_spawn(&group, &(struct task_spec){ "a", acting, .arg = &a }, NULL)));
	assert_ok(task_group_close(&group, 0));
	assert_story("a done");
}

static void shielded_work_outlives_its_waiter_or_is_waited_for(void)
{
	struct actor outside = { "outside", .work = 9 };
	struct actor inside = { "inside", .work = 5 };
	struct task *work = cast(&outside);
	TASK_GROUP(group);

	struct task *waiter =
		enlist_as(&group, &(struct task_spec){ "waiter", shielding, .arg = work });
	enlist_as(&group, &(struct task_spec){ "inside", acting, &inside, .shielded = true });
	assert_result(WAIT_FOR_MS(1, task_group_close(&group, 0)), -ETIME);
	assert_state(waiter, "cancelled");
	assert_story("inside done");
	assert_result(WAIT_FOR_MS(1, task_join(work)), -ETIME);
	assert_result(WAIT_FOR_MS(1, task_gather(&work, 1)), -ETIME);
	assert_story("outside done");
}

static int fail_in_a_group_and_go_on(void)
{
	assert_ok(PLAY(.first = { "a", .work = 1 }));
	assert_result(PLAY(.first = { "b", 1, .result = -EIO }), -EIO);
	return act(&(struct actor){ "rest", .work = 1 });
}

static int clean_up_in_groups(void *arg)
{
	(void)arg;
	return FINALLY(task_sleep_ms(FOREVER, "time"), fail_in_a_group_and_go_on());
}

static void a_group_in_a_cleanup_does_not_repeat_the_old_cancel(void)
{
	struct task *owner = spawn("owner", clean_up_in_groups, NULL);

	cancel_after(1, owner);
	assert_result(task_join(owner), -ECANCELED);
	assert_story("a done, b done, rest done");
}

static void a_member_that_is_cleaning_up_is_not_cancelled_again(void)
{
	struct actor a = { "a", HOUR, .cleanup = 5 };
	struct actor b = { "b", 2, .result = -EIO };
	TASK_GROUP(group);

	cancel_after(1, enlist(&group, &a));
	enlist(&group, &b);
	assert_result(task_group_close(&group, 0), -EIO);
	assert_story("a cancelled, b done, a cleaned up");
}

static void a_body_that_joins_a_failing_member_sees_a_cancel(void)
{
	struct actor a = { "a", 1, .result = -EIO };
	TASK_GROUP(group);

	int r = task_join(enlist(&group, &a));
	assert_result(r, -ECANCELED);
	assert_result(task_group_close(&group, r), -EIO);
	assert_ok(task_yield());
}

static void tell_failure(struct task_group *group, const char *name, int failure)
{
	(void)group;
	tell("%s: %s", name, strerror(-failure));
}

static void in_a_supervising_group_a_member_fails_alone(void)
{
	struct actor a = { "a", 1, .result = -EIO };
	struct actor b = { "b", HOUR, .cleanup = 1, .cleanup_error = -EPIPE };
	TASK_GROUP(group, .supervises = true, .on_failure = tell_failure);

	enlist(&group, &a);
	enlist(&group, &b);
	pass_ms(5);
	assert_story("a done, a: Input/output error");
	assert_result(task_group_close(&group, -ECANCELED), -EPIPE);
	assert_story("b cancelled, b cleaned up, b: Broken pipe");

	assert_ok(PLAY(.first = a, .supervises = true));
	assert_story(
		"a done, Task a failed, and its group cannot return that: Input/output error.");
}

static void no_member_outlives_the_scope(void)
{
	assert_result(PLAY({ "a", HOUR, .cleanup = 5 }, { "b", HOUR, .cleanup = 5 },
			   .body = { "body", 1, .result = 7 }, .is_left = true),
		      7);
	assert_story("body done, a cancelled, b cancelled, a cleaned up, b cleaned up");
	assert_time(6);
}

static void a_scope_that_is_left_by_its_groups_cancel_ends_its_task_with_the_failure(void)
{
	struct play play = { .first = { "a", 1, .result = -EIO },
			     .body = { "body", .work = HOUR },
			     .is_left = true };

	assert_result(task_join(spawn("owner", perform, &play)), -EIO);
}

static void a_cancel_during_the_end_stays_pending(void)
{
	struct play play = { .first = { "a", HOUR, .cleanup = 5 },
			     .body = { "body", .work = 1 },
			     .is_left = true };
	struct task *owner = spawn("owner", perform_and_carry_on, &play);

	cancel_after(3, owner);
	assert_result(task_join(owner), -ECANCELED);
	assert_story(
		"body done, a cancelled, a cleaned up, closed: Success, next wait: Operation canceled");
}

static int perform_beside_a_helper(void *play)
{
	struct actor actor = { "helper", HOUR, .cleanup = 1 };
	CLEANUP(task_endp) struct task *helper = task_ref(cast(&actor));

	return perform(play);
}

static void that_failure_outlasts_the_scopes_other_cleanups_and_nothing_else(void)
{
	struct play play = { .first = { "a", 1, .result = -EIO },
			     .body = { "body", .work = HOUR },
			     .is_left = true };

	assert_result(task_join(spawn("owner", perform_beside_a_helper, &play)), -EIO);
	play.first = (struct actor){ "a", HOUR, .cleanup = 1, .cleanup_error = -EPIPE };
	play.body = (struct actor){ "body", HOUR, .cleanup = 1, .cleanup_error = -EIO };
	assert_result(WAIT_FOR_MS(1, perform(&play)), -EIO);
	assert_result(WAIT_FOR_MS(1, task_sleep_ms(HOUR, "time")), -ETIME);
}

static void a_close_within_a_finally_or_a_deadline_takes_its_cancel_back_too(void)
{
	struct actor failing = { "a", 1, .result = -EIO };
	struct actor slow = { "b", HOUR, .cleanup = 9 };
	TASK_GROUP(group);

	enlist(&group, &failing);
	enlist(&group, &slow);
	assert_result(
		FINALLY(task_sleep_ms(HOUR, "time"), WAIT_FOR_MS(2, task_group_close(&group, 0))),
		-EIO);
	assert_ok(task_yield());
}

static void a_cancel_that_was_refused_is_not_taken_for_a_new_one(void)
{
	struct actor stubborn = { "a", HOUR, .refusals = 1 };

	cancel_after(1, task_current());
	assert_result(WAIT_FOR_MS(5, act(&stubborn)), -ETIME);
	assert_ok(task_yield());
}

static void restart(struct task_group *group, const char *name, int failure)
{
	static struct actor second = { "second", .work = 1 };

	(void)name;
	(void)failure;
	enlist(group, &second);
}

static void a_supervisor_can_restart_its_last_member(void)
{
	struct actor first = { "first", 1, .result = -EIO };
	TASK_GROUP(group, .supervises = true, .on_failure = restart);

	enlist(&group, &first);
	assert_ok(task_group_close(&group, 0));
	assert_story("first done, second done");
}

static int close_own_group(void *group)
{
	return task_group_close(group, 0);
}

static void a_member_cannot_close_its_own_group(void)
{
	TASK_GROUP(group);

	enlist_as(&group, &(struct task_spec){ "a", close_own_group, .arg = &group });
	assert_result(task_group_close(&group, 0), -EDEADLK);
}

static void the_members_can_be_cancelled_without_the_body(void)
{
	struct actor a = { "a", .work = HOUR };
	TASK_GROUP(group);

	enlist(&group, &a);
	pass_ms(1);
	task_group_cancel(&group);
	pass_ms(1);
	assert_story("a cancelled");
	assert_ok(task_group_close(&group, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TASK_TEST(the_close_waits_for_all),
		TASK_TEST(an_empty_group_does_not_even_yield),
		TASK_TEST(a_failure_cancels_all_and_their_cleanups_overlap),
		TASK_TEST(a_failed_body_stops_the_members),
		TASK_TEST(a_member_that_is_stopped_before_its_turn_never_runs),
		TASK_TEST(a_cancel_reaches_the_members_after_the_body_and_a_second_does_not),
		TASK_TEST(a_failure_does_not_lose_the_owners_cancel),
		TASK_TEST(of_several_failures_the_first_is_returned_and_the_rest_are_told),
		TASK_TEST(a_member_can_be_cancelled_alone),
		TASK_TEST(a_spawn_is_taken_during_the_close_but_not_once_it_stops),
		TASK_TEST(a_refused_cancel_changes_no_result),
		TASK_TEST(a_body_that_refuses_an_outside_cancel_can_succeed),
		TASK_TEST(nested_groups_each_report_their_own_failure),
		TASK_TEST(a_deadline_around_a_group_ends_its_members_and_keeps_their_failure),
		TASK_TEST(a_deadline_around_a_spawn_has_no_hold_on_the_member),
		TASK_TEST(shielded_work_outlives_its_waiter_or_is_waited_for),
		TASK_TEST(a_group_in_a_cleanup_does_not_repeat_the_old_cancel),
		TASK_TEST(a_member_that_is_cleaning_up_is_not_cancelled_again),
		TASK_TEST(a_body_that_joins_a_failing_member_sees_a_cancel),
		TASK_TEST(in_a_supervising_group_a_member_fails_alone),
		TASK_TEST(no_member_outlives_the_scope),
		TASK_TEST(a_scope_that_is_left_by_its_groups_cancel_ends_its_task_with_the_failure),
		TASK_TEST(a_cancel_during_the_end_stays_pending),
		TASK_TEST(that_failure_outlasts_the_scopes_other_cleanups_and_nothing_else),
		TASK_TEST(a_close_within_a_finally_or_a_deadline_takes_its_cancel_back_too),
		TASK_TEST(a_cancel_that_was_refused_is_not_taken_for_a_new_one),
		TASK_TEST(a_supervisor_can_restart_its_last_member),
		TASK_TEST(a_member_cannot_close_its_own_group),
		TASK_TEST(the_members_can_be_cancelled_without_the_body),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
