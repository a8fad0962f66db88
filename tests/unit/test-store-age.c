/* max_age and the pictures' times, on a board whose clock cannot be trusted. */
#include <fcntl.h>
#include <sys/stat.h>

#include "support/rig.h"

#define YEAR (365 * DAY)

static const msec_t jumps[] = { 10 * YEAR, 11 * DAY, -11 * DAY, -50 * YEAR };

static void start(void)
{
	rig.uplinks = "";
	rig.settings.max_age = 10 * DAY;
	rig_start();
}

static void synchronize(msec_t wall)
{
	fake_board_set_wall(wall, true);
	rig_pass(0);
}

static void reboot(msec_t wall)
{
	rig_stop();
	fake_board_boot(wall);
	rig_start();
}

/* Asserts that the files stay as they are for that long, and then become `after`. */
static void assert_ages_out(const char *before, msec_t left, const char *after)
{
	rig_pass(left - MINUTE);
	assert_string_equal(rig_files(), before);
	rig_pass(MINUTE);
	assert_string_equal(rig_files(), after);
}

TEST(a_picture_goes_when_it_is_old_enough_and_not_held)
{
	rig.settings.max_age = 10 * DAY;
	rig_start();
	rig_take(2);
	rig_pass(DAY);
	rig_take(1);
	assert_ok(store_mark_rejected(rig.store, "nas", 1, &rig.error));
	rig_deliver("nas", 2);
	assert_ages_out("1-3", 9 * DAY, "1 3");
	assert_ages_out("1 3", DAY, "1");
}

TEST(a_jump_within_a_run_changes_no_age)
{
	for (int is_synchronized = 0; is_synchronized < 2; is_synchronized++)
		FOR_EACH_CASE (jump, jumps) {
			rig_reset();
			start();
			synchronize(RIG_NOON);
			rig_take(1);
			rig_pass(4 * DAY);
			fake_board_set_wall(clock_wall() + *jump, is_synchronized);
			rig_take(1);
			assert_ages_out("1-2", 6 * DAY, "2");
			assert_ages_out("2", 4 * DAY, "");
		}
}

TEST(between_runs_the_time_that_passes_counts_and_a_jump_does_not)
{
	FOR_EACH_CASE (jump, jumps) {
		rig_reset();
		start();
		rig_take(1);
		rig_kill();
		fake_board_pass(4 * DAY);
		fake_board_set_wall(clock_wall() + *jump, true);
		rig_start();
		assert_ages_out("1", 6 * DAY, "");
	}
}

TEST(across_boots_a_clock_that_is_not_synchronized_counts_for_nothing)
{
	FOR_EACH_CASE (jump, jumps) {
		rig_reset();
		start();
		synchronize(RIG_NOON);
		rig_take(1);
		rig_pass(4 * DAY);
		reboot(clock_wall() + *jump);
		assert_ages_out("1", 6 * DAY, "");
	}
}

TEST(a_power_cut_loses_less_than_an_hour_of_age)
{
	start();
	rig_take(1);
	rig_pass(4 * DAY);
	rig_pass(59 * MINUTE);
	rig_kill();
	fake_board_boot(0);
	rig_start();
	assert_ages_out("1", 6 * DAY, "");
}

TEST(a_first_boot_in_1970_and_its_jump_age_nothing)
{
	fake_board_boot(0);
	start();
	rig_take(1);
	rig_pass(DAY);
	synchronize(RIG_NOON);
	rig_take(1);
	assert_ages_out("1-2", 9 * DAY, "2");
}

TEST(downtime_counts_between_synchronized_readings_up_to_half_of_max_age)
{
	static const struct {
		msec_t downtime;
		msec_t credit;
	} cases[] = { { 3 * DAY, 3 * DAY }, { 10 * YEAR, 5 * DAY }, { -YEAR, 0 } };

	FOR_EACH_CASE (each, cases) {
		rig_reset();
		start();
		rig_take(1);
		synchronize(RIG_NOON);
		reboot(0);
		/* This one came after the downtime, although before camd learned of it. */
		rig_take(1);
		rig_pass(DAY);
		rig_take(1);
		synchronize(RIG_NOON + each->downtime + DAY);
		if (each->credit > 0)
			assert_ages_out("1-3", 9 * DAY - each->credit, "2-3");
		assert_ages_out(each->credit ? "2-3" : "1-3", each->credit ?: 9 * DAY, "3");
	}
}

TEST(downtime_counts_once)
{
	start();
	rig_take(1);
	synchronize(RIG_NOON);
	reboot(0);
	synchronize(RIG_NOON + 3 * DAY);
	rig_start();
	reboot(0);
	synchronize(RIG_NOON + 3 * DAY);
	assert_ages_out("1", 7 * DAY, "");
}

TEST(downtime_before_the_first_synchronized_reading_does_not_count)
{
	start();
	rig_take(1);
	reboot(0);
	synchronize(RIG_NOON + 3 * DAY);
	assert_ages_out("1", 10 * DAY, "");
}

TEST(a_rebuild_takes_no_picture_for_old_by_its_name)
{
	fake_board_boot(0);
	start();
	rig_take(1);
	synchronize(RIG_NOON);
	rig_stop();
	scratch_remove(RIG_INDEX);
	rig_start();
	assert_ages_out("1", 10 * DAY, "");
}

static void assert_time(const struct picture *picture, struct date expected)
{
	struct record record;

	assert_ok(store_find(rig.store, picture->id, &record, &rig.error));
	assert_string_equal(record.picture.path, picture->path);
	assert_string_equal(date_rfc3339(record.picture.taken).text, date_rfc3339(expected).text);
}

static void rebuild_in(const char *zone)
{
	rig_stop();
	scratch_remove(RIG_INDEX);
	zone_set(zone);
	rig_start();
}

/* Takes a picture at each of two times that the names do not tell apart. */
static void assert_both_are_kept(const char *zone, msec_t first, msec_t second)
{
	struct picture pictures[2];

	rig_reset();
	zone_set(zone);
	for (int i = 0; i < 2; i++) {
		fake_board_boot(i ? second : first);
		rig_start();
		pictures[i] = rig_take(1);
	}
	assert_string_equal(strchr(pictures[0].path, '_'), strchr(pictures[1].path, '_'));
	rebuild_in(ZONE_KATHMANDU);
	assert_string_equal(rig_files(), "1-2");
	assert_string_equal(rig_owed("nas"), "1-2");
	FOR_EACH_CASE (picture, pictures)
		assert_time(picture, picture->taken);
}

TEST(two_boots_in_1970_overwrite_and_lose_nothing)
{
	assert_both_are_kept(ZONE_UTC, 25250, 25250);
	assert_both_are_kept(ZONE_BERLIN, 25000, 25999);
	assert_both_are_kept(ZONE_ST_JOHNS, 25250, 25001); /* where it is still 1969 */
}

TEST(the_repeated_hour_overwrites_and_loses_nothing)
{
	msec_t berlin = utc(2026, 10, 25, 0, 30, 7) + 250;
	msec_t lord_howe = utc(2026, 4, 4, 14, 45, 0);

	assert_both_are_kept(ZONE_BERLIN, berlin, berlin + HOUR);
	assert_both_are_kept(ZONE_LORD_HOWE, lord_howe, lord_howe + 30 * MINUTE);
}

TEST(a_files_time_that_was_rounded_or_lost_still_gives_the_second)
{
	static const msec_t errors[] = { -1000, 1000, 7 * MINUTE + 400, 400 * DAY + 400 };

	FOR_EACH_CASE (error, errors) {
		rig_reset();
		zone_set(ZONE_BERLIN);
		fake_board_pass(7 * SECOND);
		rig_start();

		struct picture picture = rig_take(1);
		msec_t modified = picture.taken.unix_ms + *error;
		struct timespec time = { (time_t)(modified / SECOND),
					 (long)nsec_from_msec(modified % SECOND) };
		assert_ok(utimensat(AT_FDCWD, rig_file(&picture).text,
				    (struct timespec[]){ time, time }, 0));
		rebuild_in(ZONE_BERLIN);
		assert_time(&picture, picture.taken);
	}
}

TEST(a_list_since_a_time_has_all_such_pictures_although_the_clock_went_back)
{
	static struct page page;

	rig_start();
	for (int i = 0; i < 4; i++) {
		fake_board_set_wall(i % 2 ? RIG_NOON - i * HOUR : 0, false);
		rig_take(1);
	}
	assert_ok(store_list(rig.store, &(struct query){ .since = RIG_NOON - DAY }, &page,
			     &rig.error));
	assert_int_equal(page.count, 2);
	assert_int_equal(page.records[0].picture.id, 2);
	assert_int_equal(page.records[1].picture.id, 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_picture_goes_when_it_is_old_enough_and_not_held),
		rig_test(a_jump_within_a_run_changes_no_age),
		rig_test(between_runs_the_time_that_passes_counts_and_a_jump_does_not),
		rig_test(across_boots_a_clock_that_is_not_synchronized_counts_for_nothing),
		rig_test(a_power_cut_loses_less_than_an_hour_of_age),
		rig_test(a_first_boot_in_1970_and_its_jump_age_nothing),
		rig_test(downtime_counts_between_synchronized_readings_up_to_half_of_max_age),
		rig_test(downtime_counts_once),
		rig_test(downtime_before_the_first_synchronized_reading_does_not_count),
		rig_test(a_rebuild_takes_no_picture_for_old_by_its_name),
		rig_test(two_boots_in_1970_overwrite_and_lose_nothing),
		rig_test(the_repeated_hour_overwrites_and_loses_nothing),
		rig_test(a_files_time_that_was_rounded_or_lost_still_gives_the_second),
		rig_test(a_list_since_a_time_has_all_such_pictures_although_the_clock_went_back),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
