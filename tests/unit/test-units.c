#include "base/units.h"
#include "support/check.h"

TEST(durations_are_read_as_people_write_them)
{
	static const struct {
		const char *text;
		msec_t duration;
	} cases[] = {
		{ "500ms", 500 },
		{ "10s", 10 * SECOND },
		{ "5 min", 5 * MINUTE },
		{ "5m", 5 * MINUTE },
		{ "1h30m", 90 * MINUTE },
		{ " 1 Hour 30 MINUTES ", 90 * MINUTE },
		{ "1.5h", 90 * MINUTE },
		{ "7d", 7 * DAY },
		{ "2 weeks", 14 * DAY },
		{ "1d2h3m4s5ms", DAY + 2 * HOUR + 3 * MINUTE + 4 * SECOND + 5 },
		{ "90", 90 * SECOND },
		{ ".25", 250 },
		{ "0.001", 1 },
		{ "1.001s", 1001 },
		{ "0", 0 },
		{ "36500d", DURATION_MAX },
	};

	FOR_EACH_CASE (each, cases) {
		msec_t duration = -1;

		assert_that(duration_parse(each->text, &duration) == 0 &&
				    duration == each->duration,
			    "\"%s\" was read as %lld", each->text, (long long)duration);
	}
}

static void assert_refused(const char *text, int code)
{
	msec_t duration = 42;

	assert_that(duration_parse(text, &duration) == -code && duration == 42,
		    "\"%s\" should give \"%s\"", text, strerror(code));
}

TEST(what_is_no_duration_is_refused)
{
	static const char *const cases[] = { "",     " ",    "s",     ".",     "-5s",	"+5s",
					     "1e3",  "0x10", "inf",   "5 sek", "1,5s",	"1h30",
					     "1m1h", "1s1s", "1 2 s", "1.2.3", "5s and" };

	FOR_EACH_CASE (text, cases)
		assert_refused(*text, EINVAL);
}

TEST(a_duration_too_long_or_too_short_to_count_is_out_of_range)
{
	char endless[400] = "";

	memset(endless, '9', sizeof(endless) - 1);
	assert_refused(endless, ERANGE);
	assert_refused("36501d", ERANGE);
	assert_refused("0.4ms", ERANGE);
}

TEST(a_duration_is_shown_in_two_units_at_most)
{
	static const struct {
		msec_t duration;
		const char *text;
	} cases[] = {
		{ 0, "0ms" },
		{ 999, "999ms" },
		{ SECOND, "1s" },
		{ 1500, "1.5s" },
		{ MINUTE - 1, "59.9s" },
		{ 5 * MINUTE, "5min" },
		{ 61 * SECOND, "1min 1s" },
		{ 90 * MINUTE + 59 * SECOND, "1h 30min" },
		{ 15 * DAY + HOUR, "15d 1h" },
		{ DURATION_MAX, "36500d" },
	};

	FOR_EACH_CASE (each, cases)
		assert_string_equal(duration_format(each->duration).text, each->text);
}

TEST(a_duration_that_was_shown_reads_back_to_within_its_smaller_unit)
{
	for (msec_t duration = 1; duration < DURATION_MAX; duration += duration / 7 + 1) {
		msec_t again;

		assert_ok(duration_parse(duration_format(duration).text, &again));
		assert_in_range(again, duration - duration / 10, duration);
	}
}

TEST(a_size_is_shown_in_three_digits_at_most)
{
	static const struct {
		uint64_t bytes;
		const char *text;
	} cases[] = {
		{ 0, "0 B" },
		{ 999, "999 B" },
		{ 1000, "1.0 kB" },
		{ 9960, "10 kB" },
		{ 347000, "347 kB" },
		{ 999600, "1.0 MB" },
		{ 1500000000, "1.5 GB" },
	};

	FOR_EACH_CASE (each, cases)
		assert_string_equal(size_format(each->bytes).text, each->text);
	assert_string_equal(size_format(UINT64_MAX).text, "18446744 TB");
}

TEST(sizes_are_read_as_people_write_them)
{
	static const struct {
		const char *text;
		int64_t size; /* or an error */
	} cases[] = {
		{ "0", 0 },
		{ "123 B", 123 },
		{ "1k", 1024 },
		{ "1kB", 1000 },
		{ "500M", 500 << 20 },
		{ " 2 GiB ", (int64_t)2 << 30 },
		{ "1.5 gb", 1500000000 },
		{ "1024T", SIZE_LIMIT },
		{ "1025T", -ERANGE },
		{ "", -EINVAL },
		{ "G", -EINVAL },
		{ "-1G", -EINVAL },
		{ "1,5G", -EINVAL },
		{ "1e9", -EINVAL },
		{ "1iB", -EINVAL },
		{ "1G 5M", -EINVAL },
		{ "5%", -EINVAL },
	};

	FOR_EACH_CASE (each, cases) {
		int64_t size = 42;
		int r = size_parse(each->text, &size);

		assert_that((r ?: size) == each->size, "\"%s\" gave %d and %lld", each->text, r,
			    (long long)size);
	}
}

TEST(a_whole_number_is_only_digits_and_cannot_overflow)
{
	static const char *const others[] = { NULL, "",	  "-1",	 "+1",
					      " 1", "1 ", "1.0", "100000000000000000" };

	assert_int_equal(whole_number_of("007"), 7);
	assert_int_equal(whole_number_of("99999999999999999"), INT64_C(99999999999999999));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_int_equal(whole_number_of(others[i]), -1);
}

TEST(a_share_needs_its_percent_sign)
{
	static const char *const refused[] = { "", "%", "5", "0.05", "-5%", "5%%", "5% free" };
	double share;

	assert_ok(share_parse("5%", &share));
	assert_float_equal(share, 0.05, 1e-6);
	assert_ok(share_parse(" 0.5 % ", &share));
	assert_float_equal(share, 0.005, 1e-6);
	FOR_EACH_CASE (text, refused)
		assert_fails(share_parse(*text, &share), EINVAL);
}

TEST(milliseconds_saturate_as_nanoseconds)
{
	assert_int_equal(nsec_from_msec(3), 3000000);
	assert_int_equal(nsec_from_msec(FOREVER), FOREVER);
	assert_int_equal(nsec_from_msec(-FOREVER), -FOREVER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_are_read_as_people_write_them),
		cmocka_unit_test(what_is_no_duration_is_refused),
		cmocka_unit_test(a_duration_too_long_or_too_short_to_count_is_out_of_range),
		cmocka_unit_test(a_duration_is_shown_in_two_units_at_most),
		cmocka_unit_test(a_duration_that_was_shown_reads_back_to_within_its_smaller_unit),
		cmocka_unit_test(a_size_is_shown_in_three_digits_at_most),
		cmocka_unit_test(sizes_are_read_as_people_write_them),
		cmocka_unit_test(a_whole_number_is_only_digits_and_cannot_overflow),
		cmocka_unit_test(a_share_needs_its_percent_sign),
		cmocka_unit_test(milliseconds_saturate_as_nanoseconds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
