/* [film NAME]. */
#include "support/load.h"

#define NAS "[uplink nas]\nurl = https://nas/\n"
#define DAILY "[film a]\nevery = day\n"

TEST(the_store_is_told_of_each_film)
{
	const struct config *config =
		LOAD("[film Prints]\nevery = series\nuplinks = NAS, web nas\nkeep = 12\n"
		     "[film b]\nevery = Weekly\nkeep = 90 days\n" NAS
		     "[uplink web]\nurl = https://web/\n");
	const struct film_account *prints = &config->store.films[0];
	const struct film_account *weekly = &config->store.films[1];

	assert_string_equal(load_reports(), "");
	assert_int_equal(config->store.film_count, 2);
	assert_string_equal(prints->name, "prints");
	assert_true(prints->is_for_series && prints->max_count == 12 && prints->max_age == 0);
	assert_int_equal(prints->uplink_count, 2);
	assert_string_equal(prints->uplinks[1], "web");
	assert_true(weekly->max_age == 90 * DAY && weekly->uplink_count == 0);
	assert_in_range(clock_wall() - weekly->begins, 0, 7 * DAY + HOUR);
}

TEST(a_request_has_the_defaults_of_a_section)
{
	const struct film_format *format = &LOAD(DAILY)->films[0].style.format;
	const struct film_format plain = FILM_FORMAT_DEFAULT;

	assert_true(format->fps == plain.fps && format->width == plain.width &&
		    format->evens_flicker == plain.evens_flicker &&
		    format->skips_dark == plain.skips_dark);
}

TEST(mistakes_name_their_cause)
{
	assert_mistake("[film a]\nfps = 25", 1, "does not say how often");
	assert_mistake("[film a]\nevery = year", 2, "day, week, month or series");
	assert_mistake("[film request]\nevery = day", 1, "give this one another");
	assert_mistake(DAILY "uplinks = nass\n" NAS, 3, "no [uplink nass]; did you mean \"nas\"?");
	assert_mistake(DAILY "uplinks = p\n[uplink p]\ntype = prusa\ntoken = 0123456789abcdefghij",
		       3, "takes no films");
	assert_mistake(DAILY "fps = 0", 3, "from 0.01 to 240");
	assert_mistake(DAILY "hours = sunrise..sunset", 3, "latitude and longitude");
	assert_mistake(DAILY "only = film", 3, "it must be auto, all, or some of");
	assert_mistake("[film Request]\nevery = day", 1, "have that name");
}

TEST(nothing_may_replace_a_film_under_its_fixed_name)
{
#define SITE "uplinks = w\n[uplink w]\nmode = latest\nurl = https://w/now.mp4\n"
	assert_mistake(DAILY SITE, 3, "add only = film");
	assert_mistake(DAILY SITE "only = film\n[film b]\nevery = week\nuplinks = w", 10,
		       "replace each other");
	LOAD(DAILY SITE "only = film");
}

TEST(a_limit_shorter_than_the_period_is_a_mistake)
{
	assert_mistake("[store]\nmax_age = 30d\n[film a]\nevery = month", 2, "make it 31d or more");
	assert_mistake(DAILY "keep = 1000000", 3, "999999 films at most");
	assert_mistake(DAILY "keep = 12h", 3, "make it 1d or more");
	LOAD("[store]\nmax_age = 1d\n" DAILY "keep = 1d");
}

TEST(a_limit_that_may_be_misread_is_a_mistake)
{
	static const char *const limits[] = { "0", "3m", "1.5", "none", "-1" };
	char file[64];

	FOR_EACH_CASE (limit, limits) {
		text_format(file, sizeof(file), "[film a]\nevery = series\nkeep = %s", *limit);
		assert_mistake(file, 3, "a number of films such as 12");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		load_test(the_store_is_told_of_each_film),
		load_test(a_request_has_the_defaults_of_a_section),
		load_test(mistakes_name_their_cause),
		load_test(a_limit_shorter_than_the_period_is_a_mistake),
		load_test(a_limit_that_may_be_misread_is_a_mistake),
		load_test(nothing_may_replace_a_film_under_its_fixed_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
