/* The sun, windows, and the pictures that fall into them. */
#include <math.h>

#include "schedule/parse.h"
#include "schedule/schedule.h"
#include "support/check.h"
#include "support/zone.h"

static const struct location munich = { 48.1, 11.6 };
static const struct location svalbard = { 78.2, 15.6 };

static struct schedule_settings every(msec_t interval, const char *hours, const char *days,
				      struct location location)
{
	struct schedule_settings settings = { interval, { .location = location } };
	struct error error;

	assert_ok(hours_parse(hours, &settings.calendar.hours, &error));
	assert_ok(days_off_parse(days, &settings.calendar.days_off, &error));
	return settings;
}

/* `expected` has the weekday and local time of each picture after `now`. */
static void assert_pictures(struct schedule_settings settings, msec_t now, const char *expected)
{
	char got[256] = "";

	while (strlen(got) < strlen(expected)) {
		char one[16];

		now = schedule_next(&settings, now, 0);
		struct tm local = date_local(date_from_unix(now));
		strftime(one, sizeof(one), "%a %H:%M", &local);
		text_append(got, sizeof(got), "%s%s", got[0] ? ", " : "", one);
	}
	assert_string_equal(got, expected);
}

static void assert_near(msec_t time, msec_t midnight, int hhmm)
{
	msec_t error = time - (midnight + hhmm / 100 * HOUR + hhmm % 100 * MINUTE);

	assert_that(llabs(error) <= MINUTE, "%s is not %04d",
		    date_rfc3339(date_from_unix(time)).text, hhmm);
}

/* The figures are from the U.S. Naval Observatory's tables "Rise and Set for the Sun", for the 15th
 * of each month, in standard time. */
TEST(sunrise_and_sunset_are_within_a_minute_of_the_almanac)
{
	static const struct {
		struct location location;
		int year;
		int hours_west;
		int rise[12];
		int set[12];
	} tables[] = {
		/* Fredonia, Arizona */
		{ { 36 + 57 / 60.0, -112 - 31 / 60.0 },
		  2023,
		  7,
		  { 742, 719, 641, 556, 522, 510, 522, 547, 612, 638, 708, 736 },
		  { 1737, 1810, 1837, 1905, 1931, 1951, 1949, 1922, 1838, 1754, 1721, 1715 } },
		/* San Francisco */
		{ { 37 + 46 / 60.0, -122 - 26 / 60.0 },
		  2012,
		  8,
		  { 724, 700, 620, 534, 459, 447, 500, 526, 552, 619, 651, 718 },
		  { 1714, 1748, 1818, 1846, 1913, 1933, 1931, 1902, 1817, 1732, 1658, 1652 } },
	};

	FOR_EACH_CASE (table, tables)
		for (int month = 0; month < 12; month++) {
			msec_t midnight = utc(table->year, month + 1, 15, table->hours_west, 0, 0);

			assert_near(sun_rise(table->location, midnight + 12 * HOUR), midnight,
				    table->rise[month]);
			assert_near(sun_set(table->location, midnight + 12 * HOUR), midnight,
				    table->set[month]);
		}
}

static msec_t open_time(const char *hours, struct location location, msec_t from, msec_t length)
{
	struct calendar calendar = every(HOUR, hours, "always", location).calendar;

	return calendar_open_time(&calendar, from, from + length);
}

TEST(polar_day_has_no_gap_and_polar_night_only_what_the_offsets_give)
{
	msec_t june = utc(2026, 6, 1, 0, 0, 0);
	msec_t december = utc(2026, 12, 1, 0, 0, 0);

	zone_set(ZONE_BERLIN);
	assert_int_equal(open_time("sunrise..sunset", svalbard, june, 30 * DAY), 30 * DAY);
	assert_int_equal(open_time("sunset..sunrise", svalbard, june, 30 * DAY), 0);
	assert_int_equal(open_time("sunrise..sunset", svalbard, december, 30 * DAY), 0);
	assert_int_equal(open_time("sunset..sunrise", svalbard, december, 30 * DAY), 30 * DAY);
	assert_int_equal(open_time("sunrise-30m..sunset+30m", svalbard, december, 30 * DAY),
			 30 * HOUR);
	assert_int_equal(open_time("sunrise..sunset", (struct location){ -90, 0 }, june, 30 * DAY),
			 0);

	struct schedule_settings by_day = every(HOUR, "sunrise..sunset", "always", svalbard);
	assert_in_range(schedule_next(&by_day, december, 0), utc(2027, 2, 14, 0, 0, 0),
			utc(2027, 2, 18, 0, 0, 0));
}

TEST(day_and_night_make_up_the_year_everywhere)
{
	static const struct location places[] = {
		{ 0, 0 }, { 66.2, -23 }, { -77.8, 166.7 }, { 90, 0 }, { 1.9, -157.4 }
	};
	static const char *const zones[] = { ZONE_UTC, ZONE_UTC, "NZST-12NZDT,M9.5.0,M4.1.0/3",
					     ZONE_BERLIN, "<+14>-14" };
	msec_t start = utc(2026, 1, 1, 0, 0, 0);

	FOR_EACH_CASE (place, places) {
		zone_set(zones[place - places]);
		msec_t light = open_time("sunrise..sunset", *place, start, 365 * DAY);

		assert_in_range(light, 175 * DAY, 195 * DAY);
		assert_int_equal(light + open_time("sunset..sunrise", *place, start, 365 * DAY),
				 365 * DAY);
	}
}

TEST(a_span_that_the_sun_has_overtaken_is_empty)
{
	zone_set(ZONE_BERLIN);
	assert_int_equal(open_time("sunset..20:00", munich, utc(2026, 6, 1, 0, 0, 0), 30 * DAY), 0);
	assert_in_range(open_time("sunset..20:00", munich, utc(2026, 12, 1, 0, 0, 0), DAY),
			3 * HOUR, 4 * HOUR);
}

TEST(pictures_fall_on_multiples_from_a_windows_opening_up_to_its_close)
{
	msec_t friday = utc(2026, 6, 5, 0, 0, 0);

	zone_set(ZONE_UTC);
	assert_pictures(every(HOUR, "7-9,16:30-18", "mon..fri", munich), friday,
			"Fri 07:00, Fri 08:00, Fri 17:00, Mon 07:00");
	assert_pictures(every(HOUR, "8-11,7-9", "always", munich), friday,
			"Fri 07:00, Fri 08:00, Fri 09:00, Fri 10:00, Sat 07:00");
	assert_pictures(every(12 * HOUR, "always", "fri,sun", munich), friday,
			"Fri 12:00, Sun 00:00, Sun 12:00, Fri 00:00");
	zone_set(ZONE_BERLIN);
	assert_pictures(every(30 * MINUTE, "sunrise-30m..sunrise+30m", "always", munich), friday,
			"Fri 05:00, Fri 05:30, Sat 05:00");
}

TEST(a_window_across_midnight_belongs_to_the_day_on_which_it_opens)
{
	zone_set(ZONE_UTC);
	assert_pictures(every(2 * HOUR, "22:00..03:00", "fri", munich), utc(2026, 6, 4, 12, 0, 0),
			"Fri 22:00, Sat 00:00, Sat 02:00, Fri 22:00");
	zone_set(ZONE_ST_JOHNS);
	assert_pictures(every(2 * HOUR, "20:00..01:00", "wed", munich), 0,
			"Wed 22:00, Thu 00:00, Wed 20:00");
}

TEST(a_window_without_a_multiple_gets_the_picture_that_was_put_off)
{
	msec_t friday = utc(2026, 3, 27, 3, 0, 0);

	zone_set(ZONE_BERLIN);
	assert_pictures(every(DAY, "12:00..13:00", "always", munich), friday,
			"Fri 12:00, Sat 12:00, Sun 12:00, Mon 12:00");
	assert_pictures(every(7 * DAY, "00:30..00:45", "always", munich), friday,
			"Thu 00:30, Thu 00:30");
	assert_pictures(every(7 * DAY, "12:00..13:00", "mon", munich), friday,
			"Mon 12:00, Mon 12:00");
	assert_pictures(every(DAY, "7-8,12-13", "always", munich), friday, "Fri 07:00, Sat 07:00");
}

TEST(windows_keep_to_the_local_clock_across_daylight_saving)
{
	msec_t spring = utc(2026, 3, 28, 12, 0, 0);
	msec_t autumn = utc(2026, 10, 24, 12, 0, 0);

	zone_set(ZONE_BERLIN);
	assert_pictures(every(HOUR, "01:00..04:00", "always", munich), spring,
			"Sun 01:00, Sun 03:00, Mon 01:00");
	assert_pictures(every(HOUR, "01:00..04:00", "always", munich), autumn,
			"Sun 01:00, Sun 02:00, Sun 02:00, Sun 03:00, Mon 01:00");
	assert_pictures(every(DAY, "02:15..02:45", "always", munich), spring,
			"Sun 03:15, Mon 02:15");
	assert_pictures(every(DAY, "02:15..02:45", "always", munich), autumn,
			"Sun 02:15, Mon 02:15");
}

TEST(hours_that_never_come_give_no_picture)
{
	struct schedule_settings never =
		every(HOUR, "sunrise+7h..sunset-7h", "always", (struct location){ 0, 0 });

	assert_int_equal(schedule_next(&never, DAY, 0), FOREVER);
	assert_true(isinf(schedule_days_for(&never, DAY, 1)));
}

TEST(the_estimate_of_days_agrees_with_counting_the_pictures)
{
	const struct schedule_settings cases[] = {
		every(HOUR, "always", "always", munich),
		every(HOUR, "7-19", "mon..fri", munich),
		every(HOUR, "22-6", "sat", munich),
		every(HOUR, "sunrise..sunset", "always", munich),
		every(HOUR, "sunrise..sunset", "always", svalbard),
		every(DAY, "7-8,12-13", "always", munich),
		every(7 * DAY, "always", "mon", munich),
	};
	static const int lengths[] = { 70, 728 };
	msec_t start = utc(2026, 6, 1, 0, 0, 0);

	zone_set(ZONE_BERLIN);
	FOR_EACH_CASE (settings, cases)
		FOR_EACH_CASE (days, lengths) {
			int pictures = -1;

			for (msec_t time = start; time < start + *days * DAY; pictures++)
				time = schedule_next(settings, time, 0);
			double estimate = schedule_days_for(settings, start, pictures);
			assert_that(fabs(estimate / *days - 1) < 0.05, "case %td: %g days, not %d",
				    settings - cases, estimate, *days);
		}
}

TEST(the_short_searches_agree_with_the_windows)
{
	static const char *const hours[] = { "always", "22..6, 12..13", "sunrise-12h..sunrise-11h",
					     "sunset+11h..sunset+12h", "sunrise..04:30" };

	zone_set(ZONE_BERLIN);
	FOR_EACH_CASE (each, hours) {
		struct calendar calendar = every(HOUR, *each, "mon,fri", svalbard).calendar;
		msec_t from = utc(2026, 3, 20, 0, 0, 0);
		msec_t last_open = from;
		struct window followed = { 0 };

		for (msec_t time = from; time < from + 20 * DAY; time += 293 * MINUTE) {
			bool is_open = calendar_window(&calendar, time).opens <= time;

			assert_int_equal(calendar_is_open(&calendar, time), is_open);
			assert_int_equal(calendar_follow(&calendar, time, &followed), is_open);
			for (struct window window;
			     last_open < time &&
			     (window = calendar_window(&calendar, last_open)).opens < time;)
				last_open = MIN(window.closes, time);
			assert_int_equal(calendar_last_open(&calendar, from, time), last_open);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sunrise_and_sunset_are_within_a_minute_of_the_almanac),
		cmocka_unit_test(polar_day_has_no_gap_and_polar_night_only_what_the_offsets_give),
		cmocka_unit_test(day_and_night_make_up_the_year_everywhere),
		cmocka_unit_test(a_span_that_the_sun_has_overtaken_is_empty),
		cmocka_unit_test(pictures_fall_on_multiples_from_a_windows_opening_up_to_its_close),
		cmocka_unit_test(a_window_across_midnight_belongs_to_the_day_on_which_it_opens),
		cmocka_unit_test(a_window_without_a_multiple_gets_the_picture_that_was_put_off),
		cmocka_unit_test(windows_keep_to_the_local_clock_across_daylight_saving),
		cmocka_unit_test(hours_that_never_come_give_no_picture),
		cmocka_unit_test(the_estimate_of_days_agrees_with_counting_the_pictures),
		cmocka_unit_test(the_short_searches_agree_with_the_windows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
