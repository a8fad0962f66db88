/* What films and the store's limits do to each other. */
#include "support/film-rig.h"

#define PICTURE (200 * KIB)
#define MARGIN (100 * MIB)
#define DISK (10 * GIB)

/* What the store keeps free beyond min_free. */
#define OVERHEAD (64 * KIB)

TEST(an_accounts_limits_spare_what_is_owed_and_requests_go_after_a_day)
{
	start_with("nas");
	for (int day = 0; day < 4; day++)
		make_day(day);
	make(FILM_ON_REQUEST, span_of_day(TODAY));
	deliver("nas", 2);
	deliver("nas", 3);
	rig.settings.films[0].max_count = 2;
	rig_start();
	assert_string_equal(films_for(NULL), "1 3 4 5");
	rig_pass(DAY);
	assert_string_equal(films_for(NULL), "1 3 4");
	rig.settings.films[0].max_age = 2 * DAY;
	rig_start();
	rig_pass(DAY);
	assert_string_equal(films_for(NULL), "1 4");
	assert_int_equal(scratch_walk("store/films", NULL, NULL), 4);
}

TEST(max_age_spares_pictures_until_their_film_or_its_account_is_gone)
{
	struct proposal proposal = { 0 };
	struct forecast forecast;

	rig.uplinks = "";
	start_with("");
	rig_take(2);
	rig_pass(DAY);
	rig_take(2);
	rig_pass(DAY);
	rig.settings.max_age = HOUR;
	proposal.settings = rig.settings;
	assert_ok(store_forecast(rig.store, &proposal, &forecast, &rig.error));
	assert_int_equal(forecast.deleted[LIMIT_MAX_AGE].pictures, 0);
	rig_start();
	assert_string_equal(rig_files(), "1-4");

	make_day(0);
	assert_int_equal(due_day(), 1);
	rig_pass(HOUR);
	assert_string_equal(rig_files(), "3-4");
	proposal.settings.film_count = rig.settings.film_count = 0;
	assert_ok(store_forecast(rig.store, &proposal, &forecast, &rig.error));
	assert_int_equal(forecast.deleted[LIMIT_MAX_AGE].pictures, 2);
	rig_start();
	assert_string_equal(rig_files(), "");
	assert_string_equal(films_for(NULL), "5");
}

TEST(max_age_spares_no_picture_where_the_camera_would_stop)
{
	rig.uplinks = "";
	rig.picture_size = PICTURE;
	rig.settings.min_free.bytes = MARGIN;
	rig.settings.max_age = DAY;
	start_with("");
	rig_take(6);
	rig_pass(2 * DAY);
	fake_volume_set(DISK, MARGIN + OVERHEAD + PICTURE / 2);
	rig_take(2);
	assert_string_equal(rig_files(), "3-8");
	assert_null(store_problem(rig.store));

	/* They are not given up in vain. */
	fake_volume_set(DISK, MARGIN / 2);
	assert_fails(rig_try_take(), ENOSPC);
	assert_string_equal(rig_files(), "3-8");
}

TEST(max_size_takes_unfilmed_pictures_only_one_for_one)
{
	rig.uplinks = "";
	rig_start();
	rig_take(2);
	rig_pass(DAY);
	start_with("");
	rig_take(6);
	rig.settings.max_size = 3 * rig.picture_size;
	rig_start();
	assert_string_equal(rig_files(), "3-8");
	assert_null(store_problem(rig.store));
	rig_take(1);
	assert_string_equal(rig_files(), "4-9");

	film_bytes = 50 * rig.picture_size;
	make_day(1);
	assert_int_equal(due_day(), -1);
	rig_pass(HOUR);
	assert_string_equal(rig_files(), "7-9");
}

/* A store of archived pictures, that many bytes above min_free. */
static void fill(const char *uplinks, int64_t unused)
{
	rig.picture_size = PICTURE;
	rig.settings.min_free.bytes = MARGIN;
	rig_start();
	rig_take(10);
	rig_deliver("nas", 10);
	rig_pass(DAY);
	start_with(uplinks);
	fake_volume_set(DISK, MARGIN + OVERHEAD + unused);
}

TEST(a_store_that_stays_at_min_free_goes_on_making_films_and_loses_no_picture_to_them)
{
	fill("nas", PICTURE / 2);
	film_bytes = 15 * MIB;
	for (int day = 0; day < 6; day++)
		deliver("nas", make_day(day).id);
	rig_pass(HOUR);
	assert_string_equal(rig_files(), "1-10");
	assert_string_equal(films_for(NULL), "15 16");
	rig_take(1);
	assert_string_equal(rig_files(), "2-10 17");
}

TEST(a_draft_that_outgrows_its_room_costs_no_picture)
{
	CLEANUP(draft_freep) struct draft *draft = NULL;
	struct film film = { "daily", .frames = 1 };

	fill("", 3 * PICTURE);
	assert_ok(store_begin_film(rig.store, &draft, &rig.error));
	draft_grow(draft, 40 * MIB);
	assert_ok(draft_check_room(draft, &rig.error));
	draft_grow(draft, 70 * MIB);
	rig_take(2);
	assert_fails(draft_check_room(draft, &rig.error), ENOSPC);
	assert_contains(rig.error.text, "no room for the film");
	assert_fails(store_put_film(draft, &film, &rig.error), ENOSPC);
	assert_null(store_problem(rig.store));
	rig_settle();
	draft_free(TAKE(draft));
	assert_string_equal(rig_files(), "1-12");
	assert_int_equal(scratch_walk("store/films", NULL, NULL), 0);
}

TEST(films_that_are_the_only_copy_are_kept_and_leave_the_camera_half_of_its_room)
{
	struct film film;
	int made = 0;

	fill("", 400 * MIB);
	film_bytes = 30 * MIB;
	while (try_film("daily", span_of_day(TODAY + made * DAY), &film) == 0)
		made++;
	assert_contains(rig.error.text, "the only copy take");
	assert_int_equal(made, 8);
	assert_ok(store_refresh(rig.store, &rig.error));
	assert_true(store_ledger(rig.store)->room >= 200 * MIB);

	fake_volume_set(DISK, 0);
	assert_fails(rig_try_take(), ENOSPC);
	assert_int_equal(store_film_stock(rig.store, "daily").count, 8);
}

TEST(archived_films_go_before_pictures_even_after_a_rebuild)
{
	fill("nas", 500 * MIB);
	film_bytes = 60 * MIB;
	for (int day = 0; day < 3; day++)
		make_day(day);
	deliver("nas", 11);
	deliver("nas", 12);
	rebuild();
	fake_volume_set(DISK, MARGIN / 2);
	rig_take(1);
	assert_string_equal(films_for(NULL), "12 13");
	assert_true(text_starts_with(rig_files(), "1-10 "));

	rig.uplinks = "nas:discards";
	rig_start();
	fake_volume_set(DISK, MARGIN / 2);
	assert_fails(rig_try_take(), ENOSPC);
	assert_string_equal(films_for(NULL), "12 13");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(an_accounts_limits_spare_what_is_owed_and_requests_go_after_a_day),
		rig_test(max_age_spares_pictures_until_their_film_or_its_account_is_gone),
		rig_test(max_age_spares_no_picture_where_the_camera_would_stop),
		rig_test(max_size_takes_unfilmed_pictures_only_one_for_one),
		rig_test(
			a_store_that_stays_at_min_free_goes_on_making_films_and_loses_no_picture_to_them),
		rig_test(a_draft_that_outgrows_its_room_costs_no_picture),
		rig_test(
			films_that_are_the_only_copy_are_kept_and_leave_the_camera_half_of_its_room),
		rig_test(archived_films_go_before_pictures_even_after_a_rebuild),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
