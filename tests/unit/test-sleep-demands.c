/* A board that sleeps: what keeps it awake, and for how long. */
#include "support/sleeping-board.h"
#include "support/zone.h"

static struct error error;

TEST(it_is_up_for_the_hours_of_motion)
{
	begin("[snapshot]\ninterval = 6h\n[motion]\nenabled = yes\nrate = 0.2\nhours = 14:00-14:03\n");
	assert_in_range(board.alarm, AT(13, 58), AT(14, 0));
	wake();
	assert_string_equal(awake_for(), "motion");
	await_sleep();
	assert_in_range(clock_wall(), AT(14, 3), AT(14, 4));
}

TEST(what_is_taken_as_the_hours_of_motion_end_is_still_sent)
{
	begin("[motion]\nenabled = yes\nrate = 0.2\nhours = 14:00-14:03\n" UPLINK("nas"));
	wake();
	pass(AT(14, 3) - 5 * SECOND - clock_wall());
	world.transfer = 20 * SECOND;
	snap_soon(&running->pipeline, TRIGGER_REQUEST);
	await_sleep();
	assert_true(board.was_idle);
}

TEST(a_dead_network_costs_little_and_loses_nothing)
{
	begin(EVERY_30 UPLINK("nas"));
	world.answer = -ECONNREFUSED;
	assert_in_range(cycle(3), 3 * (2 * MINUTE), 3 * (3 * MINUTE) + 10 * SECOND);
	assert_in_range(cycle(16), 0, 16 * (80 * SECOND));

	/* Only a long waking is long enough for this network. */
	world.answer = 0;
	world.transfer = 20 * SECOND;
	cycle(9);
	assert_true(board.was_idle);
	assert_int_equal(board.taken, 28);
}

TEST(a_network_that_comes_up_late_in_the_waking_is_found)
{
	begin(EVERY_30 UPLINK("nas"));
	for (msec_t late = 70 * SECOND; late <= 100 * SECOND; late += 10 * SECOND) {
		world.answer = -ENETUNREACH;
		wake();
		pass(running_status()->next_due + late - clock_wall());
		world.answer = 0;
		msec_t up_at = clock_since_boot();
		assert_in_range(await_sleep() - up_at, 0, 20 * SECOND);
		assert_true(board.was_idle);
	}
}

TEST(the_next_picture_does_not_renew_a_wait_for_the_network_or_for_ntp)
{
	board.has_ntp = false;
	world.answer = -ENETUNREACH;
	begin("[snapshot]\ninterval = 3min\n" UPLINK("nas"));
	assert_in_range(cycle(2), 0, 2 * (5 * MINUTE));
	assert_in_range(cycle(4), 0, 4 * MINUTE);
}

TEST(a_server_that_hangs_and_a_backlog_that_is_long_end_at_the_limit)
{
	begin(EVERY_30 UPLINK("nas") "[power]\nawake_limit = 1min\n");
	world.transfer = DAY;
	cycle(5);
	world.transfer = 5 * SECOND;
	wake();
	pass(AT(15, 0) + 12 * SECOND - clock_wall());
	world.transfer = 40 * SECOND;
	assert_string_equal(awake_for(), "uploads");
	await_sleep();
	assert_in_range(clock_wall(), AT(15, 1), AT(15, 1) + 5 * SECOND);
	assert_false(board.was_idle);
}

TEST(a_camera_that_starts_slowly_gives_its_picture_and_a_dead_one_costs_little)
{
	begin(EVERY_30);
	cycle(1);
	board.camera_from = MINUTE;
	cycle(1);
	assert_int_equal(board.taken, 2);
	assert_in_range(board.taken_at[1], AT(13, 0), AT(13, 1));

	board.camera_from = FOREVER;
	cycle(3);
	assert_in_range(cycle(16), 0, 16 * (70 * SECOND));
	board.camera_from = 0;
	cycle(1);
	assert_int_equal(board.taken, 3);
}

TEST(it_does_not_wait_for_an_uplinks_hours_but_wakes_in_them_until_all_is_sent)
{
	begin(EVERY_30 "hours = 12:00-14:01\n" UPLINK("nas") "hours = 2:00-5:00\n");
	assert_in_range(cycle(4), 0, 4 * MINUTE);
	assert_in_range(board.alarm, AT(26, 0) - SECOND, AT(26, 0));
	world.transfer = 35 * SECOND;
	cycle(1);
	assert_in_range(board.alarm, AT(26, 17), AT(26, 18));
	cycle(1);
	assert_true(board.was_idle && board.taken == 4);
	assert_in_range(board.alarm, AT(35, 59), AT(36, 0));
}

TEST(it_does_not_wait_for_the_data_budget)
{
	begin(EVERY_30 UPLINK("nas") "metered = yes\n[network]\nbudget = 1MB/month\n");
	wake();
	CLEANUP(meter_unrefp) struct meter *meter = NULL;
	assert_ok(budget_new_meter(running->budget, NULL, &meter));
	meter_add_bytes(meter, 1000000);
	meter_read(meter);
	pass(AT(12, 30) + SECOND - clock_wall());
	assert_int_equal(running_status()->uplinks[0].hold.reason, HOLD_BUDGET);
	assert_in_range(await_sleep(), 0, 80 * SECOND);
}

TEST(each_waking_has_one_heartbeat_which_tells_how_it_has_gone)
{
	begin(EVERY_30 "[heartbeat]\nurl = http://127.0.0.1/\n");
	cycle(1);
	board.network_from = 100 * SECOND;
	cycle(1);
	assert_string_equal(board.heartbeats, "+++");

	board.network_from = 0;
	board.camera_from = FOREVER;
	cycle(5);
	board.camera_from = 0;
	cycle(1);
	assert_string_equal(board.heartbeats, "+++-----+");

	board.network_from = FOREVER;
	cycle(3);
	assert_in_range(cycle(8), 0, 8 * (90 * SECOND));
}

TEST(a_disk_that_is_mounted_late_gets_its_picture_and_a_missing_one_costs_little)
{
	char settings[640];

	/* The root counts as a mount. */
	text_format(settings, sizeof(settings), EVERY_30 "[store]\nrequire_mount = %s\n",
		    scratch_path("usb").text);
	assert_ok(symlink("/", "usb"));
	begin(settings);
	assert_ok(unlink("usb"));
	wake();
	pass(AT(12, 30) + 20 * SECOND - clock_wall());
	assert_false(is_stopping(&running->stop));
	assert_ok(symlink("/", "usb"));
	pass(11 * SECOND);
	assert_int_equal(store_ledger(running->store)->totals.pictures, 2);
	await_sleep();

	assert_ok(unlink("usb"));
	cycle(3);
	assert_in_range(cycle(8), 0, 8 * (80 * SECOND));
}

TEST(a_commit_outlasts_the_limit)
{
	begin(EVERY_30 UPLINK("nas"));
	wake();
	world.transfer = 4 * MINUTE;
	assert_ok(commit_begin(&running->commits, TRIGGER_REQUEST, NULL, NULL, &error));
	pass(3 * MINUTE + 30 * SECOND);
	assert_string_equal(awake_for(), "a commit");
	assert_in_range(await_sleep(), 4 * MINUTE, 5 * MINUTE);
}

TEST(people_keep_it_awake)
{
	begin(EVERY_30);
	board.hold = "the login of ann";
	wake();
	pass(5 * MINUTE);
	assert_string_equal(awake_for(), "the login of ann");
	power_note_page(&running->power);
	board.hold = "";
	assert_string_equal(awake_for(), "the web page");
	stay_awake(10 * MINUTE);
	assert_string_equal(running_status()->power->awake_for, "camctl stay-awake");
	pass(MINUTE);
	restart();
	assert_in_range(await_sleep(), 15 * MINUTE, 16 * MINUTE);
	assert_taken_at("12:30:00");
}

TEST(an_upgrade_is_waited_for_unless_it_hangs)
{
	begin("[snapshot]\ninterval = 6h\n");
	board.is_upgrading = true;
	wake();
	assert_string_equal(awake_for(), "a package upgrade");
	assert_in_range(await_sleep(), HOUR, HOUR + MINUTE);
}

TEST(without_ntp_it_waits_for_the_time_only_now_and_then)
{
	begin("[snapshot]\ninterval = 6h\n");
	board.has_ntp = false;
	assert_in_range(cycle(4), 0, 4 * MINUTE);
	assert_in_range(cycle(1), 2 * MINUTE, 3 * MINUTE);
	cycle(2);
	assert_in_range(cycle(3), 0, 3 * MINUTE);
}

TEST(whoever_comes_while_the_alarm_is_set_is_not_locked_out)
{
	begin(EVERY_30);
	board.comes_at_alarm = true;
	wake();
	pass(2 * MINUTE);
	assert_string_equal(awake_for(), "a late visitor");
	assert_false(scratch_exists("run/wake"));
}

TEST(a_film_is_made_and_sent_however_long_that_takes)
{
	begin(EVERY_12H FILM "uplinks = nas\n" UPLINK("nas"));
	world.film_transfer = 10 * MINUTE;
	wake();
	pass(5 * MINUTE);
	assert_string_equal(awake_for(), "a film");
	pass(10 * MINUTE);
	assert_string_equal(awake_for(), "a film's upload");
	assert_in_range(await_sleep(), 20 * MINUTE, 22 * MINUTE);
	assert_true(board.films == 1 && board.was_idle);
}

TEST(a_film_that_always_fails_is_tried_ever_less_often_and_is_made_in_the_end)
{
	begin("[snapshot]\ninterval = 3h\n" FILM);
	board.film_result = -EIO;
	cycle(3 + 16);
	assert_in_range(board.film_tries, 4, 5);
	wake();
	pass(SECOND);
	assert_contains(running_problems(), "Film daily waits to spare the battery");
	await_sleep();
	board.film_result = 0;
	cycle(8);
	assert_int_equal(board.films, 4);
}

TEST(films_that_keep_failing_are_given_up_only_once_a_later_one_is_made)
{
	begin(EVERY_12H FILM);
	board.films_work_from = AT(48, 0);
	board.film_result = -EIO;
	cycle(2 * 14);
	assert_int_equal(board.films, 0);
	board.film_result = 0;
	cycle(4);
	assert_int_equal(board.films, 14); /* of 16 days */
	unsigned tries = board.film_tries;
	cycle(2);
	assert_true(board.films == 15 && board.film_tries == tries + 1);
}

TEST(a_film_that_ends_in_a_power_cut_does_not_begin_again_at_once)
{
	begin(EVERY_12H FILM);
	wake();
	pass(5 * MINUTE);
	running_stop();
	board.alarm = clock_wall() + MINUTE;
	cycle(1);
	assert_true(board.film_tries == 1 && board.films == 0);
	cycle(1);
	assert_int_equal(board.films, 1);
}

TEST(a_film_that_the_link_cannot_carry_does_not_keep_it_awake_each_time)
{
	begin("[snapshot]\ninterval = 30min\nhours = 0:00-12:01\n" FILM
	      "uplinks = nas\n" UPLINK("nas"));
	world.film_transfer = DAY;
	assert_in_range(cycle(1), HOUR, HOUR + 15 * MINUTE);
	assert_in_range(cycle(1), 0, 3 * MINUTE);
}

TEST(the_limit_counts_anew_after_a_film)
{
	begin(EVERY_12H FILM "uplinks = nas\n" UPLINK("nas"));
	wake();
	pass(10 * MINUTE - 5 * SECOND);
	assert_string_equal(awake_for(), "a film");
	world.transfer = MINUTE;
	snap_soon(&running->pipeline, TRIGGER_REQUEST);
	await_sleep();
	assert_true(board.was_idle);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		sleep_test(it_is_up_for_the_hours_of_motion),
		sleep_test(what_is_taken_as_the_hours_of_motion_end_is_still_sent),
		sleep_test(a_dead_network_costs_little_and_loses_nothing),
		sleep_test(a_network_that_comes_up_late_in_the_waking_is_found),
		sleep_test(the_next_picture_does_not_renew_a_wait_for_the_network_or_for_ntp),
		sleep_test(a_server_that_hangs_and_a_backlog_that_is_long_end_at_the_limit),
		sleep_test(
			a_camera_that_starts_slowly_gives_its_picture_and_a_dead_one_costs_little),
		sleep_test(
			it_does_not_wait_for_an_uplinks_hours_but_wakes_in_them_until_all_is_sent),
		sleep_test(it_does_not_wait_for_the_data_budget),
		sleep_test(each_waking_has_one_heartbeat_which_tells_how_it_has_gone),
		sleep_test(
			a_disk_that_is_mounted_late_gets_its_picture_and_a_missing_one_costs_little),
		sleep_test(a_commit_outlasts_the_limit),
		sleep_test(people_keep_it_awake),
		sleep_test(an_upgrade_is_waited_for_unless_it_hangs),
		sleep_test(without_ntp_it_waits_for_the_time_only_now_and_then),
		sleep_test(whoever_comes_while_the_alarm_is_set_is_not_locked_out),
		sleep_test(a_film_is_made_and_sent_however_long_that_takes),
		sleep_test(
			a_film_that_always_fails_is_tried_ever_less_often_and_is_made_in_the_end),
		sleep_test(films_that_keep_failing_are_given_up_only_once_a_later_one_is_made),
		sleep_test(a_film_that_ends_in_a_power_cut_does_not_begin_again_at_once),
		sleep_test(a_film_that_the_link_cannot_carry_does_not_keep_it_awake_each_time),
		sleep_test(the_limit_counts_anew_after_a_film),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
