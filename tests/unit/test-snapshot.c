/* The snapshot loop on the virtual clock, with a wall clock that the test sets. A year of real
 * pictures would take minutes, so here a picture only takes time. */
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/clock-watch.h"
#include "support/random.h"
#include "support/running.h"
#include "support/wrap.h"
#include "support/zone.h"

#define NOON utc(2026, 6, 1, 12, 0, 0) /* of a Monday */

WRAP(clock_wall);
WRAP(new_picture_grab);
WRAP(new_picture_spawn_write);

static _Thread_local bool is_loop_thread;
static msec_t skew;
static int clock_watch;
static unsigned clock_reads;

static msec_t exposure;
static uint64_t seed;
static size_t count;
static struct {
	msec_t wall;
	msec_t steady;
} pictures[20000];

msec_t wrap_clock_wall(void)
{
	static _Atomic msec_t last_read;

	if (is_loop_thread) {
		clock_reads++;
		last_read = task_now_ms() + skew;
	}
	return last_read;
}

int clock_watch_open(void)
{
	clock_watch = eventfd(0, EFD_NONBLOCK);
	return clock_watch;
}

void clock_watch_clear(int fd)
{
	eventfd_read(fd, &(eventfd_t){ 0 });
}

static int write_nothing(void *picture)
{
	(void)picture;
	return 0;
}

int wrap_new_picture_spawn_write(struct new_picture *picture, struct task **ret)
{
	return task_spawn(&(struct task_spec){ "store", write_nothing, .arg = picture }, ret);
}

int wrap_new_picture_grab(struct new_picture *picture)
{
	(void)picture;
	if (count == ARRAY_SIZE(pictures))
		return task_sleep_ms(FOREVER, "the end of a test that has failed");
	pictures[count].wall = clock_wall();
	pictures[count++].steady = task_now_ms();
	return task_sleep_ms(exposure ?: 1 + (msec_t)random_below(&seed, 9000), "the camera");
}

static void start_at(msec_t time, const char *zone, const char *settings)
{
	running_stop();
	zone_set(zone);
	skew = time - task_now_ms();
	count = 0;
	exposure = 0;
	running_start(settings);
}

static void step_clock(msec_t step)
{
	skew += step;
	assert_ok(eventfd_write(clock_watch, 1));
}

static int leave(void **state)
{
	running_stop();
	return load_leave(state);
}

#define loop_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, leave)

static void assert_taken_at(const char *expected)
{
	char got[256] = "";

	for (size_t i = 0; i < count; i++)
		text_append(got, sizeof(got), "%s%.8s", i > 0 ? " " : "",
			    date_rfc3339(date_from_unix(pictures[i].wall)).text + 11);
	assert_string_equal(got, expected);
}

TEST(a_year_has_every_picture_on_its_millisecond)
{
	msec_t start = utc(2025, 12, 31, 23, 0, 0);
	size_t expected = 0;

	start_at(start, ZONE_BERLIN, "interval = 15min\nhours = 22:00..06:00\ndays = mon..sat");
	pass(365 * DAY - 1);

	for (msec_t time = start; time < start + 365 * DAY; time += 15 * MINUTE) {
		struct tm local = date_local(date_from_unix(time));

		if ((local.tm_hour >= 22 && local.tm_wday != 0) ||
		    (local.tm_hour < 6 && local.tm_wday != 1))
			assert_int_equal(pictures[expected++].wall, time);
	}
	assert_int_equal(count, expected);
	assert_int_equal(count, 313 * 32);
	assert_int_equal(running_status()->missed, 0);
}

TEST(the_first_picture_comes_at_the_start_only_within_the_hours)
{
	start_at(NOON + 7 * MINUTE, ZONE_UTC, "interval = 1h\nhours = 7-19");
	pass(HOUR);
	assert_taken_at("12:07:00 13:00:00");

	start_at(NOON + 7 * MINUTE, ZONE_UTC, "interval = 1h\nhours = 14-19");
	pass(2 * HOUR);
	assert_taken_at("14:00:00");
}

TEST(a_quiet_night_is_healthy_and_one_sleep)
{
	start_at(NOON + 8 * HOUR, ZONE_UTC, "interval = 1s\nhours = 7-19");
	pass(MINUTE);
	assert_int_equal(running_status()->next_due, NOON + 19 * HOUR);

	clock_reads = 0;
	pass(10 * HOUR);
	assert_int_equal(clock_reads, 0);
	assert_int_equal(task_inspect(task_find("snapshot")).waited, 10 * HOUR + MINUTE);
	assert_string_equal(running_problems(), "");
	assert_int_equal(running_status()->missed, 0);
}

TEST(times_that_pass_during_a_picture_are_missed_only_within_the_hours)
{
	start_at(NOON - 1, ZONE_UTC, "interval = 1min\nhours = 12:00..12:05:30");
	exposure = HOUR;
	pass(2 * HOUR);
	assert_taken_at("12:00:00");
	assert_int_equal(running_status()->missed, 5);
}

TEST(a_board_that_boots_in_1970_takes_a_picture_once_it_learns_that_it_is_day)
{
	start_at(10 * SECOND, ZONE_UTC, "interval = 1h\nhours = 7-19");
	pass(MINUTE);
	step_clock(NOON);
	pass(HOUR);
	assert_taken_at("12:01:10 13:00:00");
}

TEST(a_jump_into_the_night_ends_the_days_pictures)
{
	start_at(NOON, ZONE_UTC, "interval = 1h\nhours = 7-19");
	pass(MINUTE);
	step_clock(10 * HOUR);
	pass(9 * HOUR);
	assert_taken_at("12:00:00 07:00:00");

	start_at(NOON, ZONE_UTC, "interval = 1h\nhours = 12:00..13:01");
	pass(59 * MINUTE);
	step_clock(10 * MINUTE);
	pass(HOUR);
	assert_taken_at("12:00:00");
}

TEST(a_large_jump_is_neither_caught_up_with_nor_waited_out)
{
	start_at(NOON, ZONE_UTC, "interval = 1h");
	pass(10 * MINUTE);
	step_clock(100 * DAY + 150 * MINUTE);
	pass(SECOND);
	assert_int_equal(running_status()->next_due, NOON + 100 * DAY + 3 * HOUR);
	pass(HOUR);
	step_clock(-200 * DAY - 6 * HOUR);
	pass(HOUR);
	assert_taken_at("12:00:00 15:00:00 10:00:00");
	assert_int_equal(running_status()->missed, 0);
}

TEST(a_jump_to_just_before_a_multiple_does_not_double_the_last_picture)
{
	start_at(NOON, ZONE_UTC, "interval = 1h");
	pass(10 * SECOND);
	step_clock(5 * HOUR - 11 * SECOND);
	pass(61 * MINUTE);
	assert_taken_at("12:00:00 18:00:00");
}

TEST(a_small_step_neither_loses_a_picture_nor_repeats_one)
{
	start_at(NOON, ZONE_UTC, "interval = 1h");
	pass(HOUR - SECOND);
	step_clock(3 * SECOND);
	pass(20 * SECOND);
	step_clock(-5 * MINUTE);
	pass(70 * MINUTE);
	assert_taken_at("12:00:00 13:00:02 14:00:00");
}

TEST(a_step_during_a_picture_does_not_repeat_it)
{
	start_at(NOON - 1, ZONE_UTC, "interval = 1min\nhours = 12-13");
	exposure = 5 * SECOND;
	pass(SECOND);
	step_clock(-10 * SECOND);
	pass(90 * SECOND);
	assert_taken_at("12:00:00 12:01:00");
}

TEST(a_clock_that_never_stops_jumping_causes_neither_a_burst_nor_a_silence)
{
	static const struct {
		msec_t least, most;
	} steps[] = {
		{ -DAY, DAY },
		{ -MINUTE, MINUTE },
		{ 0, 5 * MINUTE },
		{ -20 * SECOND, -9 * SECOND },
		{ 59 * SECOND, 61 * SECOND },
	};

	FOR_EACH_CASE (range, steps) {
		start_at(NOON, ZONE_BERLIN, "interval = 1min");
		for (msec_t end = task_now_ms() + HOUR; task_now_ms() < end;) {
			pass(1 + (msec_t)random_below(&seed, 20000));
			step_clock(
				range->least +
				(msec_t)random_below(&seed, (size_t)(range->most - range->least)));
		}
		assert_in_range(count, 30, 120);
		for (size_t i = 3; i < count; i++) {
			assert_in_range(pictures[i].steady - pictures[i - 1].steady, 0, 2 * MINUTE);
			assert_in_range(pictures[i].steady - pictures[i - 3].steady, 30 * SECOND,
					HOUR);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		loop_test(a_year_has_every_picture_on_its_millisecond),
		loop_test(the_first_picture_comes_at_the_start_only_within_the_hours),
		loop_test(a_quiet_night_is_healthy_and_one_sleep),
		loop_test(times_that_pass_during_a_picture_are_missed_only_within_the_hours),
		loop_test(a_board_that_boots_in_1970_takes_a_picture_once_it_learns_that_it_is_day),
		loop_test(a_jump_into_the_night_ends_the_days_pictures),
		loop_test(a_large_jump_is_neither_caught_up_with_nor_waited_out),
		loop_test(a_jump_to_just_before_a_multiple_does_not_double_the_last_picture),
		loop_test(a_small_step_neither_loses_a_picture_nor_repeats_one),
		loop_test(a_step_during_a_picture_does_not_repeat_it),
		loop_test(a_clock_that_never_stops_jumping_causes_neither_a_burst_nor_a_silence),
	};

	is_loop_thread = true;
	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
