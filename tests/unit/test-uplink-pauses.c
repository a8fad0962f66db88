/* How often an uplink tries a server that refuses it. */
#include "support/world.h"

static void fail_with(int answer, bool takes_body)
{
	world.answer = answer;
	world.takes_body = takes_body;
	world_start(UPLINK("nas"));
	service_snap_soon(running, TRIGGER_REQUEST);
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		world_test(a_server_that_is_away_is_tried_each_minute),
		world_test(a_refused_login_stays_below_the_limits_of_fail2ban_and_nextcloud),
		world_test(a_picture_that_is_taken_and_then_refused_goes_once_an_hour),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
