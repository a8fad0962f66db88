/* A board that sleeps: when it wakes and takes its pictures, whatever the clock and the alarm do.
 */
#include <limits.h>

#include "support/sleeping-board.h"
#include "support/zone.h"

static char recipes[PATH_MAX]; /* camd-recipes(7) */

TEST(a_day_and_a_night_have_each_picture_once_and_on_time)
{
	switch_on(AT(17, 10), EVERY_30 "hours = 7:00-19:00\n" UPLINK("nas"));
	assert_string_equal(awake_for(), "whoever has switched the board on");
	assert_in_range(await_sleep(), 5 * MINUTE, 5 * MINUTE + 5 * SECOND);
	cycle(4);
	assert_taken_at("17:10:25 17:30:00 18:00:00 18:30:00 07:00:00");
	assert_true(world_has("nas", 1) && board.was_idle);
	assert_in_range(board.was_up, 0, 40 * SECOND);
}

TEST(the_solar_recipe_delivers_a_day_of_pictures_and_is_off_for_the_night)
{
	CLEANUP(blob_unrefp) struct blob *manual = scratch_read(recipes);
	const char *section = strstr((char *)manual->data, "\n# A SOLAR CAMERA\n");
	assert_non_null(section);
	const char *text = strstr(section, "```") + 3;
	const char *folder = strstr(text, "/etc/camd/");
	const char *rest = folder + strlen("/etc/camd/");

	scratch_write("nas.password", "secret");
	text_format(board.settings, sizeof(board.settings), "%.*s%s%.*s", (int)(folder - text),
		    text, scratch_path("").text, (int)(strstr(rest, "```") - rest), rest);
	world.transfer = 5 * SECOND;
	board.alarm = AT(1, 0);
	wake();
	await_sleep();

	/* At the recipe's place, the sun is up from 03:39 to 19:13 UTC. */
	for (int i = 0; i < 32; i++) {
		msec_t due = i < 31 ? AT(4, 0) + 30 * MINUTE * i : AT(28, 0);

		assert_in_range(board.alarm, due - 90 * SECOND, due);
		assert_in_range(cycle(1), 0, 90 * SECOND);
		assert_int_equal(board.taken, i + 1);
		assert_in_range(board.taken_at[i], due, due + SECOND);
		assert_true(world_has("nas", i + 1));
	}
}

TEST(status_shows_the_alarm_that_is_then_set)
{
	begin(EVERY_30);
	wake();
	assert_string_equal(awake_for(), "the next picture");
	msec_t shown = running_status()->power->next_wake;
	assert_in_range(shown, AT(12, 59), AT(13, 0) - board.boot);
	await_sleep();
	assert_in_range(shown - board.alarm, 0, SECOND);
}

TEST(a_slow_boot_makes_one_picture_late_and_a_quick_one_is_learnt_too)
{
	begin(EVERY_30);
	board.boot = 100 * SECOND;
	cycle(2);
	assert_in_range(board.taken_at[0], AT(12, 30) + SECOND, AT(12, 31));
	assert_int_equal(board.taken_at[1], AT(13, 0));
	board.boot = 20 * SECOND;
	cycle(14);
	assert_int_equal(board.taken, 16);
	assert_in_range(board.was_up, 0, 35 * SECOND);
}

TEST(a_picture_that_is_late_is_taken_after_its_hours_but_not_in_the_night)
{
	begin(EVERY_30 "hours = 7:00-12:31\n");
	board.boot = 150 * SECOND;
	cycle(1);
	assert_in_range(board.taken_at[0], AT(12, 31), AT(12, 32));

	board.alarm += 8 * HOUR; /* the battery was flat */
	cycle(1);
	assert_int_equal(board.taken, 1);
}

TEST(it_stays_up_for_pictures_that_follow_closely)
{
	switch_on(AT(12, 0), "[snapshot]\ninterval = 1min\nhours = 12:00-12:08\n");
	pass(5 * MINUTE);
	assert_string_equal(awake_for(), "the next picture");
	assert_int_equal(running_status()->power->next_wake, 0);
	await_sleep();
	assert_int_equal(board.taken, 8);
	assert_in_range(board.alarm, AT(35, 0), AT(35, 10)); /* 23 hours */
	cycle(1);
	assert_int_equal(board.taken, 8);
	assert_in_range(board.alarm, AT(35, 59), AT(36, 0));
}

TEST(it_wakes_for_the_pictures_of_a_profile)
{
	begin("[profile dusk]\nhours = 18:00-18:30\nsnapshot.interval = 20min\n"
	      "[profile dawn]\nhours = 5:10-6:10\nsnapshot.interval = 1h\n");
	cycle(3);
	assert_taken_at("18:00:00 18:20:00 06:00:00");
}

TEST(it_follows_the_sun)
{
	begin("[snapshot]\ninterval = 6h\nhours = sunrise..sunset\nlatitude = 52\nlongitude = 0\n");
	cycle(3);
	assert_taken_at("18:00:00 06:00:00 12:00:00");
}

TEST(a_boot_by_hand_leaves_time_to_log_in_and_takes_no_extra_picture)
{
	begin(EVERY_30);
	board.alarm = clock_wall() + 15 * SECOND;
	board.has_ntp = false;
	wake();
	assert_string_equal(awake_for(), "whoever has switched the board on");
	await_sleep();
	cycle(1);
	assert_taken_at("12:30:00");
}

TEST(a_reboot_neither_repeats_the_picture_nor_loses_the_next)
{
	begin(EVERY_30);
	board.hold = "the login of ann";
	wake();
	pass(AT(12, 40) - clock_wall());
	for (int minute = 40; minute <= 60; minute += 20) {
		running_stop();
		board.alarm = AT(12, minute);
		wake();
		pass(MINUTE);
	}
	assert_taken_at("12:30:00 13:00:25");
}

TEST(a_clock_that_is_put_back_over_the_picture_does_not_repeat_it)
{
	begin(EVERY_30);
	wake();
	pass(AT(12, 30) + SECOND - clock_wall());
	set_clock(clock_wall() - 40 * SECOND);
	await_sleep();
	cycle(1);
	assert_taken_at("12:30:00 13:00:00");
}

TEST(a_clock_that_is_put_forward_over_the_picture_does_not_lose_it)
{
	begin(EVERY_30);
	wake();
	set_clock(AT(12, 33));
	await_sleep();
	cycle(1);
	assert_taken_at("12:33:00 13:00:00");
}

TEST(a_board_without_a_clock_chip_takes_its_picture_by_the_time_that_ntp_brings)
{
	begin(EVERY_30 TIMER_BOARD);
	board.has_chip = false;
	for (int i = 0; i < 3; i++) {
		msec_t true_time = board.alarm + board.boot;

		board.has_ntp = false;
		wake();
		pass(4 * SECOND);
		board.has_ntp = true;
		set_clock(true_time + 4 * SECOND);
		await_sleep();
	}
	assert_taken_at("12:30:00 13:00:00 13:30:00");
}

TEST(a_clock_that_stands_still_neither_stops_the_pictures_nor_drains_the_battery)
{
	begin("[profile day]\nhours = 7:00-12:05\nsnapshot.interval = 30min\n" TIMER_BOARD);
	board.has_chip = false;
	board.has_ntp = false;
	cycle(4);
	for (size_t i = 5; i < 9; i++) {
		cycle(1);
		assert_int_equal(board.taken, i);
		assert_in_range(board.alarm - clock_wall() + board.was_up, 29 * MINUTE,
				30 * MINUTE);
		assert_in_range(board.was_up, 0, 3 * MINUTE);
	}
	assert_contains(world_log(), "wakes by the interval alone");
}

TEST(a_waking_for_uploads_takes_no_picture_while_ntp_is_slow)
{
	begin(EVERY_30 "hours = 12:00-12:01\n" TIMER_BOARD UPLINK("nas") "hours = 2:00-5:00\n");
	board.has_chip = false;
	board.has_ntp = false;
	wake();
	pass(MINUTE);
	assert_string_equal(awake_for(), "the clock to be set");
	assert_int_equal(board.taken, 0);
}

TEST(a_timer_board_gets_the_time_and_must_confirm_it)
{
	begin(EVERY_30 TIMER_BOARD);
	CLEANUP(blob_unrefp) struct blob *told = scratch_read("told");
	char *rest;
	assert_in_range(strtoll((char *)told->data, &rest, 10) - board.alarm / SECOND + 1, 0, 2);
	assert_in_range(strtoll(rest, NULL, 10), 28 * 60, 29 * 60);
	assert_true(board.is_by_command);

	scratch_write("unplugged", "");
	wake();
	pass(2 * MINUTE);
	assert_contains(running_problems(), "The board cannot sleep: alarm_command");
	assert_false(is_stopping(&running->stop) || scratch_exists("run/wake"));
	scratch_remove("unplugged");
	assert_in_range(await_sleep(), 6 * MINUTE, 7 * MINUTE);
}

TEST(a_board_without_an_alarm_stays_on_and_takes_its_pictures)
{
	board.has_chip = false;
	switch_on(AT(12, 24), EVERY_30);
	pass(7 * MINUTE);
	assert_contains(running_problems(), "no clock chip with an alarm");
	assert_int_equal(running_status()->power->next_wake, 0);
	assert_taken_at("12:24:25 12:30:00");
}

TEST(an_alarm_that_the_unit_cannot_confirm_is_a_problem_and_is_tried_again)
{
	begin(EVERY_30);
	cycle(1);
	scratch_write("run/refusal", "the clock chip is silent.\n");
	restart();
	assert_contains(running_problems(), "The board cannot sleep: the clock chip is silent.\n");
	assert_in_range(await_sleep(), 6 * MINUTE, 7 * MINUTE);
	restart();
	assert_contains(running_problems(), "nothing has powered the board off");
	assert_in_range(await_sleep(), 16 * MINUTE, 17 * MINUTE);
	cycle(1);
	assert_taken_at("12:30:00 13:00:00");
}

TEST(a_reload_switches_it_off_and_on)
{
	begin(EVERY_30);
	wake();
	assert_ok(world_reload(EVERY_30));
	assert_false(scratch_exists("state/sleep") || scratch_exists("run/sleep"));
	pass(10 * MINUTE);
	assert_false(running_status()->sleeps || is_stopping(&running->stop));
	assert_ok(world_reload(board.settings));
	await_sleep();
	cycle(1);
	assert_taken_at("12:30:00 13:00:00");
}

TEST(notes_that_are_damaged_or_cannot_be_written_do_not_keep_it_on)
{
	begin(EVERY_30);
	scratch_write("state/sleep", "camd-sleep-1 99999999999999999999 -4");
	assert_in_range(cycle(1), 5 * MINUTE, 6 * MINUTE);
	scratch_remove("state");
	assert_in_range(cycle(1), 5 * MINUTE, 6 * MINUTE);
	assert_contains(world_log(), "Cannot save the notes");
}

TEST(a_configuration_that_cannot_sleep_is_named)
{
	assert_mistake("[snapshot]\ninterval = off\n" SLEEP, 4, "nothing to wake for");
	assert_mistake("[store]\ndirectory = /run/camd/store\n[snapshot]\ninterval = 1h\n" SLEEP, 6,
		       "the store is in RAM");
	LOAD(SLEEP);
	assert_contains(load_reports(), "follow too closely");
	LOAD(SLEEP EVERY_30 "[motion]\nenabled = yes");
	assert_contains(load_reports(), "set hours in [motion]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		sleep_test(a_day_and_a_night_have_each_picture_once_and_on_time),
		sleep_test(the_solar_recipe_delivers_a_day_of_pictures_and_is_off_for_the_night),
		sleep_test(status_shows_the_alarm_that_is_then_set),
		sleep_test(a_slow_boot_makes_one_picture_late_and_a_quick_one_is_learnt_too),
		sleep_test(a_picture_that_is_late_is_taken_after_its_hours_but_not_in_the_night),
		sleep_test(it_stays_up_for_pictures_that_follow_closely),
		sleep_test(it_wakes_for_the_pictures_of_a_profile),
		sleep_test(it_follows_the_sun),
		sleep_test(a_boot_by_hand_leaves_time_to_log_in_and_takes_no_extra_picture),
		sleep_test(a_reboot_neither_repeats_the_picture_nor_loses_the_next),
		sleep_test(a_clock_that_is_put_back_over_the_picture_does_not_repeat_it),
		sleep_test(a_clock_that_is_put_forward_over_the_picture_does_not_lose_it),
		sleep_test(
			a_board_without_a_clock_chip_takes_its_picture_by_the_time_that_ntp_brings),
		sleep_test(
			a_clock_that_stands_still_neither_stops_the_pictures_nor_drains_the_battery),
		sleep_test(a_waking_for_uploads_takes_no_picture_while_ntp_is_slow),
		sleep_test(a_timer_board_gets_the_time_and_must_confirm_it),
		sleep_test(a_board_without_an_alarm_stays_on_and_takes_its_pictures),
		sleep_test(an_alarm_that_the_unit_cannot_confirm_is_a_problem_and_is_tried_again),
		sleep_test(a_reload_switches_it_off_and_on),
		sleep_test(notes_that_are_damaged_or_cannot_be_written_do_not_keep_it_on),
		sleep_test(a_configuration_that_cannot_sleep_is_named),
	};
	char path[PATH_MAX];

	text_format(path, sizeof(path), "%s/man/camd-recipes.7.md", getenv("srcdir") ?: "..");
	ignore_result(!realpath(path, recipes));
	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
