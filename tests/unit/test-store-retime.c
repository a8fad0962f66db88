/* Pictures get their true time once the clock is set. */
#include <sys/stat.h>

#include "support/rig.h"

/* Two pictures a minute apart, the second of them a minute before noon. */
static void take_two_at(msec_t wall)
{
	rig.doubts_clock = true;
	fake_board_boot(wall);
	rig_start();
	for (int i = 0; i < 2; i++) {
		rig_take(1);
		rig_settle();
		fake_board_pass(MINUTE);
	}
}

static void set_clock(msec_t wall, bool is_synchronized)
{
	rig_settle();
	fake_board_set_wall(wall, is_synchronized);
}

static struct picture find(int64_t id)
{
	struct record record;

	assert_ok(store_find(rig.store, id, &record, &rig.error));
	return record.picture;
}

static void assert_true_times(void)
{
	struct stat status;

	rig_settle();
	assert_ok(stat("store/pictures/2026-12-25/000000001_20261225-115800_roof.jpg", &status));
	assert_int_equal(msec_from_timespec(status.st_mtim), RIG_NOON - 2 * MINUTE);
	assert_true(scratch_exists("store/pictures/2026-12-25/000000002_20261225-115900_roof.jpg"));
	assert_int_equal(scratch_walk("store/pictures", NULL, NULL), 2);
	assert_false(scratch_exists("store/pictures/1970-01-01"));
	assert_int_equal(find(2).taken.unix_ms, RIG_NOON - MINUTE);
	assert_string_equal(rig_owed("nas"), "1-2");
}

TEST(pictures_from_1970_the_past_or_the_future_are_put_right)
{
	static const msec_t wrong[] = { MINUTE, RIG_NOON - 3 * DAY, RIG_NOON + 400 * DAY };

	FOR_EACH_CASE (wall, wrong) {
		rig_reset();
		take_two_at(*wall);
		set_clock(RIG_NOON, true);
		rig_idle(HOUR);
		assert_true_times();
		assert_true(scratch_exists("store/latest.jpg"));
		assert_int_equal(rig_logged("2 earlier pictures have been given the true time"), 1);
		assert_int_equal(rig_number("SELECT count(*) FROM unsure"), 0);
	}
}

TEST(pictures_that_were_away_are_put_right_when_they_come_back)
{
	take_two_at(MINUTE);
	assert_ok(rename("store/pictures", "away"));
	assert_fails(store_find(rig.store, 0, &(struct record){ 0 }, &rig.error), ENODATA);
	set_clock(RIG_NOON, true);
	rig_idle(HOUR);
	assert_ok(rename("away", "store/pictures"));
	rig_idle(2 * HOUR);
	assert_true_times();
}

TEST(a_picture_is_put_right_before_it_is_sent)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	struct picture picture;

	take_two_at(MINUTE);
	set_clock(RIG_NOON, false);
	assert_ok(store_read_owed(rig.store, "nas", &picture, &jpeg, &rig.error));
	assert_contains(picture.path, "2026-12-25/000000001_20261225-115800");
}

TEST(the_clock_may_be_set_while_camd_is_stopped_or_a_picture_is_on_its_way)
{
	take_two_at(MINUTE);
	rig_stop();
	set_clock(RIG_NOON, true);
	rig_start();
	assert_true_times();

	rig_reset();
	rig.doubts_clock = true;
	fake_board_boot(MINUTE);
	rig_start();
	struct picture late = rig_picture(1);
	set_clock(RIG_NOON, true);
	rig_idle(HOUR);
	assert_ok(rig_try_put(&late));
	assert_int_equal(find(1).taken.unix_ms, RIG_NOON);
}

TEST(a_time_that_was_set_by_hand_can_be_corrected_but_a_synchronized_one_stays)
{
	take_two_at(MINUTE);
	set_clock(RIG_NOON + 30 * DAY, false);
	rig_idle(HOUR);
	set_clock(RIG_NOON, true);
	rig_idle(HOUR);
	set_clock(RIG_NOON + 30 * DAY, false);
	rig_idle(HOUR);
	assert_true_times();
}

TEST(neither_drift_nor_a_wrong_clock_nor_another_boot_changes_a_picture)
{
	take_two_at(RIG_NOON - 2 * MINUTE);
	fake_board_pass(100 * DAY);
	set_clock(clock_wall() + 5 * MINUTE, false);
	rig_idle(HOUR);
	set_clock(MINUTE, false);
	rig_idle(HOUR);
	rig_kill();
	fake_board_boot(RIG_NOON + 200 * DAY);
	set_clock(clock_wall(), true);
	rig_start();
	assert_true_times();
}

TEST(a_clock_is_wrong_before_camd_was_made_or_behind_the_pictures_until_it_is_set)
{
	take_two_at(MINUTE);
	assert_true(store_clock_is_wrong(rig.store));
	set_clock(RIG_NOON, false);
	rig_idle(HOUR);
	assert_false(store_clock_is_wrong(rig.store));

	rig_stop();
	fake_board_boot(RIG_NOON - HOUR);
	rig_start();
	rig_take(1);
	rig_pass(DAY);
	assert_true(store_clock_is_wrong(rig.store));
	set_clock(clock_wall() + HOUR, false);
	assert_false(store_clock_is_wrong(rig.store));
}

TEST(a_full_disk_delays_the_true_time_but_no_delivery)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	struct picture picture;

	take_two_at(MINUTE);
	fake_volume_set(GIB, 0);
	set_clock(RIG_NOON, true);
	assert_ok(store_read_owed(rig.store, "nas", &picture, &jpeg, &rig.error));
	rig_idle(MINUTE);
	fake_volume_reset();
	rig_idle(HOUR);
	assert_true_times();
}

/* What the next boot cannot know is what the clock was set to, so that has to be on the disk. */
TEST(a_crash_at_any_call_loses_no_picture_and_the_next_boot_finishes_the_work)
{
	unsigned finished = 0;

	for (unsigned nth = 1, failures = 1; failures > 0; nth++) {
		rig_reset();
		take_two_at(MINUTE);
		set_clock(RIG_NOON, true);
		fake_disk_watch_all();
		fake_disk_fail_from(nth, EIO);
		ignore_result(store_refresh(rig.store, &rig.error));
		failures = fake_disk_failures();
		rig_kill();
		bool has_begun = scratch_exists("store/pictures/2026-12-25");

		fake_board_boot(2 * MINUTE);
		rig_start();
		assert_string_equal(rig_files(), "1-2");
		assert_string_equal(rig_owed("nas"), "1-2");
		assert_true(scratch_exists(rig_file((struct picture[]){ find(1) }).text));
		if (has_begun)
			assert_true_times();
		finished += has_begun;
	}
	assert_true(finished > 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(pictures_from_1970_the_past_or_the_future_are_put_right),
		rig_test(a_picture_is_put_right_before_it_is_sent),
		rig_test(the_clock_may_be_set_while_camd_is_stopped_or_a_picture_is_on_its_way),
		rig_test(a_time_that_was_set_by_hand_can_be_corrected_but_a_synchronized_one_stays),
		rig_test(neither_drift_nor_a_wrong_clock_nor_another_boot_changes_a_picture),
		rig_test(
			a_clock_is_wrong_before_camd_was_made_or_behind_the_pictures_until_it_is_set),
		rig_test(a_full_disk_delays_the_true_time_but_no_delivery),
		rig_test(a_crash_at_any_call_loses_no_picture_and_the_next_boot_finishes_the_work),
		rig_test(pictures_that_were_away_are_put_right_when_they_come_back),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
