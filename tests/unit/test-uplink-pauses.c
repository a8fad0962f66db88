/* How often an uplink tries a server that refuses it. */
#include "support/world.h"
#include "support/wrap.h"

WRAP(store_finish_mark);
WRAP(store_retry_rejected);

static msec_t mark_time;
static int retry_failure;

int wrap_store_finish_mark(struct store_call *mark, struct error *error)
{
	return task_sleep_ms(mark_time, "a slow disk") ?: real_store_finish_mark(mark, error);
}

int wrap_store_retry_rejected(struct store *store, const char *uplink, struct error *error)
{
	return retry_failure ?: real_store_retry_rejected(store, uplink, error);
}

static void fail_with(int answer, bool takes_body)
{
	world.answer = answer;
	world.takes_body = takes_body;
	world_start(UPLINK("nas"));
	snap_soon(&running->pipeline, TRIGGER_REQUEST);
}

static void assert_a_reload_ends_the_pause(void)
{
	world.answer = 0;
	assert_ok(world_reload(UPLINK("nas")));
	pass(SECOND);
	assert_true(world_has("nas", 1));
}

TEST(a_server_that_is_away_is_tried_each_minute)
{
	fail_with(-ECONNRESET, true);
	pass(HOUR);
	assert_in_range(world.attempts, 60, 90);
}

TEST(a_refused_login_stays_below_the_limits_of_fail2ban_and_nextcloud)
{
	fail_with(-ELOGIN, false);
	pass(10 * MINUTE);
	assert_int_equal(world.attempts, 3);
	assert_contains(running_problems(), "every 15min");
	pass(21 * MINUTE);
	assert_int_equal(world.attempts, 5);
	assert_a_reload_ends_the_pause();
}

TEST(a_picture_that_is_taken_and_then_refused_goes_once_an_hour)
{
	fail_with(-EPROTO, true);
	pass(30 * SECOND);
	assert_int_equal(world.attempts, 5);
	pass(DAY);
	assert_in_range(world.attempts, 24, 33);
	assert_a_reload_ends_the_pause();
}

TEST(a_retry_that_the_store_fails_excuses_no_later_refusals)
{
	struct error error = { 0 };

	fail_with(-EBADMSG, false);
	pass(SECOND);
	retry_failure = -EIO;
	for (int i = 0; i < 5; i++)
		assert_fails(running_flush((struct params){ 0 }, &error), EIO);
	retry_failure = 0;
	for (int i = 0; i < 8; i++)
		snap_soon(&running->pipeline, TRIGGER_REQUEST);
	pass(MINUTE);
	assert_int_equal(running_status()->uplinks[0].rejected, 1 + 3);
}

TEST(a_reload_during_the_wait_for_a_mark_sends_nothing_again)
{
	struct commit_outcome outcome;
	struct error error = { 0 };
	struct task_name task;

	world_start(UPLINK("nas"));
	mark_time = MINUTE;
	assert_ok(commit_begin(&running->commits, TRIGGER_REQUEST, NULL, &task, &error));
	pass(SECOND);
	mark_time = 0;
	assert_ok(world_reload(UPLINK("nas") "user = another\npassword = too"));
	assert_ok(running_wait(task.text, &outcome, &error));
	pass(MINUTE);
	assert_true(outcome.record.receipts.entries[0].delivered);
	assert_int_equal(world.attempts, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		world_test(a_server_that_is_away_is_tried_each_minute),
		world_test(a_refused_login_stays_below_the_limits_of_fail2ban_and_nextcloud),
		world_test(a_picture_that_is_taken_and_then_refused_goes_once_an_hour),
		world_test(a_retry_that_the_store_fails_excuses_no_later_refusals),
		world_test(a_reload_during_the_wait_for_a_mark_sends_nothing_again),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
