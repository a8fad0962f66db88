/* The budget's parts: its periods, its clock, its file and its keys. */
#include "budget/count-file.h"
#include "support/load.h"
#include "support/wrap.h"
#include "support/zone.h"

WRAP(sun_rise);

static unsigned sunrises;

msec_t wrap_sun_rise(struct location location, msec_t midday)
{
	sunrises++;
	return real_sun_rise(location, midday);
}

static struct budget_settings monthly(unsigned reset_day)
{
	return (struct budget_settings){ { 1000000, PER_MONTH }, .reset_day = reset_day };
}

TEST(a_month_begins_on_its_reset_day_or_else_on_its_last)
{
	const struct {
		unsigned reset_day;
		msec_t time, since, until;
	} cases[] = {
		{ 1, utc(2027, 1, 1, 0, 0, 0), utc(2027, 1, 1, 0, 0, 0), utc(2027, 2, 1, 0, 0, 0) },
		{ 15, utc(2027, 1, 14, 23, 0, 0), utc(2026, 12, 15, 0, 0, 0),
		  utc(2027, 1, 15, 0, 0, 0) },
		{ 31, utc(2027, 2, 27, 9, 0, 0), utc(2027, 1, 31, 0, 0, 0),
		  utc(2027, 2, 28, 0, 0, 0) },
		{ 31, utc(2027, 2, 28, 9, 0, 0), utc(2027, 2, 28, 0, 0, 0),
		  utc(2027, 3, 31, 0, 0, 0) },
		{ 30, utc(2028, 3, 1, 0, 0, 0), utc(2028, 2, 29, 0, 0, 0),
		  utc(2028, 3, 30, 0, 0, 0) },
	};

	zone_set(ZONE_UTC);
	FOR_EACH_CASE (each, cases) {
		struct budget_settings settings = monthly(each->reset_day);
		struct pace pace = pace_around(&settings, each->time);

		assert_int_equal(pace.since, each->since);
		assert_int_equal(pace.until, each->until);
	}
}

TEST(periods_follow_each_other_through_daylight_saving)
{
	const struct budget_settings cases[] = { monthly(28), { .allowance = { 1000, PER_DAY } } };

	zone_set(ZONE_BERLIN);
	FOR_EACH_CASE (settings, cases)
		for (msec_t time = utc(2027, 1, 27, 23, 0, 0); time < utc(2028, 3, 1, 0, 0, 0);) {
			struct pace pace = pace_around(settings, time);

			assert_int_equal(pace.since, time);
			assert_int_equal(pace_around(settings, pace.until - 1).since, time);
			assert_int_equal(date_local(date_from_unix(pace.until)).tm_hour, 0);
			time = pace.until;
		}
}

static bool is_synchronized;

static bool tell_synchronized(void)
{
	return is_synchronized;
}

#define READING(steady, wall) ((struct clock_reading){ steady, wall, tell_synchronized })
#define NOON utc(2027, 3, 10, 12, 0, 0)

TEST(a_jump_of_the_clock_counts_when_ntp_made_it_or_it_has_lasted)
{
	struct count_clock clock = count_clock_begin(READING(0, NOON), 0);

	is_synchronized = false;
	assert_int_equal(count_clock_read(&clock, READING(5, NOON + 40 * DAY)), NOON + 5);
	assert_int_equal(count_clock_read(&clock, READING(MINUTE, NOON + MINUTE)), NOON + MINUTE);
	assert_int_equal(count_clock_read(&clock, READING(DAY, NOON + 40 * DAY)), NOON + DAY);
	assert_int_equal(count_clock_read(&clock, READING(DAY + HOUR, NOON + 41 * DAY)),
			 NOON + 41 * DAY);
	assert_int_equal(count_clock_read(&clock, READING(2 * DAY + HOUR, NOON)), NOON + 42 * DAY);
	assert_int_equal(count_clock_read(&clock, READING(3 * DAY + HOUR, NOON + DAY)),
			 NOON + 43 * DAY);
	is_synchronized = true;
	assert_int_equal(count_clock_read(&clock, READING(4 * DAY, NOON + DAY)), NOON + DAY);
	assert_int_equal(count_clock_read(&clock, READING(5 * DAY, 0)), NOON + 2 * DAY);
}

TEST(a_board_that_boots_in_1970_goes_on_from_the_saved_time)
{
	struct count_clock clock = count_clock_begin(READING(0, 0), NOON);

	is_synchronized = false;
	assert_int_equal(count_clock_read(&clock, READING(DAY, DAY)), NOON + DAY);
}

static int64_t used_at(struct count *count, unsigned reset_day, msec_t time)
{
	struct budget_settings settings = monthly(reset_day);
	struct pace pace = pace_around(&settings, time);

	count_advance(count, &pace, time);
	return count->used;
}

TEST(only_the_end_of_its_own_period_clears_a_count)
{
	struct count count = { 0 };

	zone_set(ZONE_UTC);
	used_at(&count, 1, DAY);
	count.used = 70;
	assert_int_equal(used_at(&count, 1, NOON), 70);
	assert_int_equal(used_at(&count, 9, NOON), 70);
	assert_int_equal(used_at(&count, 9, NOON + 400 * DAY), 0);
	count.used = 5;
	assert_int_equal(used_at(&count, 9, NOON), 75);
	assert_int_equal(used_at(&count, 9, NOON + 29 * DAY), 75);
	assert_int_equal(used_at(&count, 9, NOON + 30 * DAY), 0);
}

TEST(the_file_gives_back_its_count_and_no_damaged_one)
{
	const struct count count = { NOON, 2, 3, 5000000000, 5, 6, 7, 8, 9, 10, 11 };
	struct count read;

	assert_fails(count_file_read("absent", &read), ENOENT);
	assert_ok(count_file_read(".", &read));
	assert_int_equal(read.until, 0);
	scratch_write(COUNT_FILE, "camd traffic 1\nat 1\nsince 2\nuntil 3\nused 4\n");
	assert_fails(count_file_read(".", &read), EBADMSG);
	assert_ok(truncate(COUNT_FILE, 5000));
	assert_fails(count_file_read(".", &read), EBADMSG);
	assert_ok(count_file_write(".", &count, true));
	assert_ok(count_file_read(".", &read));
	assert_memory_equal(&read, &count, sizeof(count));
}

TEST(a_budget_is_read_as_people_write_it)
{
	const struct {
		const char *text;
		int64_t bytes;
		enum budget_period period;
	} cases[] = {
		{ "network.budget=5GB/month", 5000000000, PER_MONTH },
		{ "network.budget=1.5 gb / Month", 1500000000, PER_MONTH },
		{ "network.budget=200 MB per day", 200000000, PER_DAY },
		{ "network.budget=1GiB/d", 1 << 30, PER_DAY },
		{ "network.budget=none", 0, PER_DAY },
	};

	FOR_EACH_CASE (each, cases) {
		struct allowance allowance = LOAD("", each->text)->budget.allowance;

		assert_int_equal(allowance.bytes, each->bytes);
		assert_int_equal(allowance.period, each->period);
	}
	assert_mistake("[network]\nbudget = 5GB", 2, "5GB/month or 200MB/day");
	assert_mistake("[network]\nbudget = 5GB/week", 2, "5GB/month or 200MB/day");
	assert_mistake("[network]\nbudget = 1,5GB/month", 2, "5GB/month or 200MB/day");
	assert_mistake("[network]\nbudget = 5/month", 2, "give it a unit");
	assert_mistake("[network]\nbudget = 0GB/month", 2, "write none");
	assert_mistake("[network]\nbudget = 5GB/month\nreset_day = 32", 3, "from 1 to 31");
	assert_mistake("[network]\nbudget = 5GB/day\nreset_day = 2", 3, "each midnight");
}

#define NAS "[uplink nas]\nurl = http://127.0.0.1/\n"

TEST(a_rate_is_in_bytes_or_bits_and_never_in_doubt)
{
	const struct {
		const char *text;
		int64_t rate;
	} cases[] = {
		{ "uplink.nas.rate=100kB/s", 100000 },
		{ "uplink.nas.rate=100 KB / s", 100000 },
		{ "uplink.nas.rate=100k", 102400 },
		{ "uplink.nas.rate=1Mbit/s", 125000 },
		{ "uplink.nas.rate=512 kbps", 64000 },
		{ "uplink.nas.rate=2 MBps", 2000000 },
		{ "uplink.nas.rate=8 Mbits per second", 1000000 },
		{ "uplink.nas.rate=none", 0 },
	};

	FOR_EACH_CASE (each, cases)
		assert_int_equal(LOAD(NAS, each->text)->uplinks[0].rate, each->rate);
	assert_mistake(NAS "rate = 1Mb/s", 3, "100kB/s or 1Mbit/s");
	assert_mistake(NAS "rate = 5MB/h", 3, "100kB/s or 1Mbit/s");
	assert_mistake(NAS "rate = 100", 3, "4kB/s");
	assert_mistake(NAS "hours = sunset..sunrise", 3, "latitude");
}

TEST(the_plan_follows_hours_profiles_and_what_each_uplink_takes)
{
	zone_set(ZONE_UTC);
	struct config *config = (struct config *)LOAD(
		"[network]\nbudget = 1GB/month\n[snapshot]\ninterval = 1min\n"
		"[profile night]\nhours = 18..6\nsnapshot.interval = 10min\n" NAS
		"[uplink site]\nurl = http://127.0.0.1/a.jpg\nmode = latest\nmin_interval = 5min\n"
		"[uplink bell]\nurl = http://127.0.0.1/b/\nonly = button\nhours = 0..6\n");
	struct traffic_plan plan = config_plan_traffic(config, NOON);

	assert_in_range(plan.uplinks[0].pictures, 720 + 72 - 8, 720 + 72 + 8);
	assert_in_range(plan.uplinks[1].pictures, 144 + 72 - 3, 144 + 72 + 3);
	assert_true(plan.uplinks[2].pictures == 0);
	assert_in_range(plan.uplinks[2].open, 6 * HOUR - 10 * MINUTE, 6 * HOUR + 10 * MINUTE);
}

TEST(the_plan_works_out_a_window_once_and_not_at_each_step)
{
	zone_set(ZONE_UTC);
	struct config *config = (struct config *)LOAD(
		"[network]\nbudget = 1GB/month\n[snapshot]\nlatitude = 60\nlongitude = 0\n"
		"[profile night]\nhours = sunset..sunrise\n"
		"[profile winter]\nhours = 08:00..sunrise\n" NAS "hours = sunrise..sunset\n");

	sunrises = 0;
	struct traffic_plan plan = config_plan_traffic(config, NOON);
	assert_in_range(plan.uplinks[0].open, 11 * HOUR, 12 * HOUR);
	assert_in_range(sunrises, 7, 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_month_begins_on_its_reset_day_or_else_on_its_last),
		cmocka_unit_test(periods_follow_each_other_through_daylight_saving),
		cmocka_unit_test(a_jump_of_the_clock_counts_when_ntp_made_it_or_it_has_lasted),
		cmocka_unit_test(a_board_that_boots_in_1970_goes_on_from_the_saved_time),
		cmocka_unit_test(only_the_end_of_its_own_period_clears_a_count),
		load_test(the_file_gives_back_its_count_and_no_damaged_one),
		load_test(a_budget_is_read_as_people_write_it),
		load_test(a_rate_is_in_bytes_or_bits_and_never_in_doubt),
		load_test(the_plan_follows_hours_profiles_and_what_each_uplink_takes),
		load_test(the_plan_works_out_a_window_once_and_not_at_each_step),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
