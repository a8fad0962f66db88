/* An uplink's `hours`, `days` and `rate`, in the real daemon on the virtual clock. */
#include <sys/socket.h>

#include "support/metered-link.h"

static struct error error;

static void need_pacing(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	int r = setsockopt(fd, SOL_SOCKET, SO_MAX_PACING_RATE, &(unsigned){ 1 }, sizeof(unsigned));

	close(fd);
	if (r < 0) {
		print_message("A socket's rate cannot be set here, as under qemu-user.\n");
		skip();
	}
}

static unsigned pacing_rate_of(int fd)
{
	unsigned rate = 0;

	assert_ok(getsockopt(fd, SOL_SOCKET, SO_MAX_PACING_RATE, &rate,
			     &(socklen_t){ sizeof(rate) }));
	return rate;
}

#define NIGHTLY "[network]\nbudget = 1200kB/day\n[snapshot]\ninterval = 30min\n" NAS

TEST(hours_that_end_before_a_daily_budget_has_room_are_a_problem)
{
	start_at(FEBRUARY, NIGHTLY "hours = 1..6\n");
	pass(2 * DAY + 7 * HOUR);
	assert_true(nas().pending > 30);
	assert_contains(running_problems(),
			"Move hours and days in [uplink nas] to the period's end.");
	assert_fails(traffic_check(&running->health, 0, &error), EDQUOT);

	running_start(NIGHTLY "hours = 20..24\n");
	pass(HOUR);
	assert_string_equal(running_problems(), "");
	assert_ok(traffic_check(&running->health, 0, &error));
	pass(DAY + 16 * HOUR - MINUTE);
	assert_int_equal(nas().pending, 0);
}

TEST(a_flush_never_waits_for_hours)
{
	start_at(FEBRUARY + 12 * HOUR, NIGHTLY "hours = 11..12\n");
	pass(18 * HOUR);
	assert_fails(WAIT_FOR_MS(HOUR, running_flush((struct params){ 0 }, &error)), EDQUOT);

	/* One uplink is done, and gets a new picture while the other is still at work. */
	running_start("[snapshot]\ninterval = 5s\n" NAS "hours = 11..12\n" SITE "hours = 11..12\n");
	assert_ok(WAIT_FOR_MS(HOUR, running_flush((struct params){ 0 }, &error)));
}

TEST(a_flush_that_fails_leaves_the_hours_in_force)
{
	start_at(FEBRUARY + 12 * HOUR, "[snapshot]\ninterval = 1h\n" NAS "hours = 1..5\n");
	pass(MINUTE);
	sim.state = LINK_DOWN;
	assert_fails(running_flush((struct params){ 0 }, &error), EIO);
	sim.state = LINK_UP;
	pass(3 * HOUR);
	assert_int_equal(sim.to_nas, 0);
}

TEST(a_backlog_waits_for_its_hours_but_a_request_or_a_flush_does_not)
{
	start_at(FEBRUARY + 12 * HOUR,
		 "[snapshot]\ninterval = 1h\n" NAS "hours = 1..5\ndays = tue\n");
	pass(3 * HOUR + MINUTE);
	assert_true(sim.to_nas == 0 && nas().hold.reason == HOLD_HOURS);
	assert_int_equal(nas().hold.until, FEBRUARY + DAY + HOUR);
	assert_string_equal(running_problems(), "");

	int64_t id = snap();
	pass(MINUTE);
	assert_true(sim.to_nas == 1 && sim.nas_has[id]);
	assert_ok(running_flush((struct params){ 0 }, &error));
	pass(9 * HOUR);
	assert_int_equal(nas().pending, 9);
	pass(HOUR);
	assert_int_equal(nas().pending, 0);
}

TEST(a_rate_that_is_too_low_for_the_schedule_is_a_problem)
{
	start_at(FEBRUARY,
		 "[snapshot]\ninterval = 1min\n" NAS "rate = 4kB/s\nhours = 12:00..12:01\n");
	pass(2 * HOUR);
	assert_contains(running_problems(),
			"Its rate and hours carry less than the schedule makes");
}

TEST(after_a_film_a_rate_holds_back_the_next_film_and_no_picture)
{
	start_at(FEBRUARY, NAS "rate = 4kB/s\n");
	make_film(400000);
	make_film(400000);
	pass(10 * SECOND);
	snap();
	pass(10 * SECOND);
	assert_true(sim.films == 1 && sim.to_nas == 1);
	pass(100 * SECOND);
	assert_int_equal(sim.films, 2);
}

TEST(a_film_and_a_picture_share_the_rate_while_both_are_on_their_way)
{
	need_pacing();
	start_at(FEBRUARY, NAS "rate = 4kB/s\n");
	sim.film_delay = MINUTE;
	make_film(400000);
	pass(10 * SECOND);
	assert_int_equal(pacing_rate_of(sim.film_socket), 4000);

	snap();
	pass(SECOND);
	assert_int_equal(pacing_rate_of(sim.film_socket), 2000);
	assert_int_equal(pacing_rate_of(sim.picture_socket), 2000);
	pass(5 * SECOND);
	assert_true(sim.to_nas == 1 && sim.films == 0);
	assert_int_equal(pacing_rate_of(sim.film_socket), 4000);
}

TEST(a_film_that_begins_beside_a_picture_holds_back_the_next_no_longer_for_that)
{
	need_pacing();
	start_at(FEBRUARY, NAS "rate = 4kB/s\n");
	make_film(400000);
	make_film(400000);
	make_film(400000);
	pass(99 * SECOND);
	snap();
	pass(SECOND + SECOND / 2);
	assert_int_equal(pacing_rate_of(sim.film_socket), 2000);
	pass(110 * SECOND);
	assert_int_equal(sim.films, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		link_test(hours_that_end_before_a_daily_budget_has_room_are_a_problem),
		link_test(a_flush_never_waits_for_hours),
		link_test(a_flush_that_fails_leaves_the_hours_in_force),
		link_test(a_backlog_waits_for_its_hours_but_a_request_or_a_flush_does_not),
		link_test(a_rate_that_is_too_low_for_the_schedule_is_a_problem),
		link_test(after_a_film_a_rate_holds_back_the_next_film_and_no_picture),
		link_test(a_film_and_a_picture_share_the_rate_while_both_are_on_their_way),
		link_test(
			a_film_that_begins_beside_a_picture_holds_back_the_next_no_longer_for_that),
	};

	/* Days of syncs take minutes on a disk, and the power cuts have their own test. */
	setenv("TMPDIR", "/dev/shm", false);
	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
