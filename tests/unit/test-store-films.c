/* Films in the store: when they are due, how they get in, and who is owed them. */
#include "jobs/film-selection.h"
#include "store/series.h"
#include "support/film-rig.h"
#include "support/jpeg.h"

static struct scratch_path file_of(const struct film *film)
{
	struct scratch_path path;

	text_format(path.text, sizeof(path.text), "store/%s", film->path);
	return path;
}

/* Names */

TEST(a_films_name_is_safe_and_tells_its_id)
{
	struct film film = { "prints",
			     { .since.unix_ms = RIG_NOON, .series = { 7, "../Böse: <wing> #2" } },
			     .camera = "North roof",
			     .id = 42 };
	struct film named;

	film_name(&film);
	assert_string_equal(film.path, "films/prints/000000042_20261225_Bse-wing-2_North-roof.mp4");
	assert_true(film_from_path(film.path, &named));
	assert_int_equal(named.id, 42);

	memset(film.name, 'n', FILM_NAME_MAX);
	memset(film.camera, 'c', CAMERA_NAME_MAX);
	memset(film.span.series.name, 's', SERIES_NAME_MAX);
	film.id = 99999999999999;
	film_name(&film);
	assert_true(film_from_path(film.path, &named));

	static const char *const others[] = {
		"films/a/42_20261225_roof.mp4",
		"films/../000000042_20261225_roof.mp4",
		"films/a/000000042_20261225_roof.mp4.bak",
		"films/a/000000042_20261325_roof.mp4",
		"films/a/000000042_20261225_roof copy.mp4",
		"films/a/000000000_20261225_roof.mp4",
	};
	FOR_EACH_CASE (other, others)
		assert_false(film_from_path(*other, &named));
}

/* What is due */

TEST(a_new_account_begins_with_its_period_and_goes_day_by_day)
{
	rig_start();
	rig_take(2);
	rig_pass(DAY);
	rig_take(2);
	start_with("");
	rig_pass(2 * DAY);
	rig_take(1);
	rig_kill();
	rig_start();
	assert_int_equal(due_day(), 1);
	assert_int_equal(due_day(), 1);
	make_day(1);
	assert_int_equal(due_day(), 3);

	struct film_span span = span_of_day(TODAY + 3 * DAY);
	assert_ok(store_skip_film(rig.store, "daily", &span, &rig.error));
	rebuild();
	assert_int_equal(due_day(), -1);
	assert_fails(store_next_film(rig.store, "weekly", &span, &rig.error), ENOENT);
	assert_contains(rig.error.text, "[film weekly]");
	assert_null(store_problem(rig.store));
}

TEST(a_film_is_made_once_despite_its_deletion_a_rebuild_and_the_clock)
{
	start_with("");
	rig_take(2);
	rig_pass(DAY);
	assert_ok(store_delete_film(rig.store, make_day(0).id, false, &rig.error));
	rebuild();
	fake_board_set_wall(RIG_NOON + HOUR, false);
	rig_take(2);
	assert_int_equal(due_day(), -1);
	assert_int_equal(scratch_walk("store/films", NULL, NULL), 0);
	rig_pass(DAY);
	rig_take(1);
	assert_int_equal(due_day(), 1);
}

TEST(a_clock_that_was_far_ahead_ends_no_films)
{
	start_with("");
	fake_board_set_wall(RIG_NOON + 900 * DAY, false);
	rig_take(1);
	make_day(900);
	rig_pass(DAY);
	rig_take(1);
	fake_board_set_wall(RIG_NOON, true);
	rig_take(1);
	assert_int_equal(due_day(), 0);
}

TEST(a_clock_that_is_behind_passes_over_no_picture)
{
	start_with("");
	rig_take(1);
	rig_stop();
	fake_board_boot(0);
	rig_start();
	rig_take(1);
	assert_int_equal(due_day(), 0);
}

TEST(no_film_is_due_by_a_time_that_is_about_to_be_put_right)
{
	rig.doubts_clock = true;
	fake_board_boot(MINUTE);
	start_with("");
	rig_take(20);
	rig_settle();
	fake_board_set_wall(RIG_NOON, true);
	assert_int_equal(due_day(), 0);
	assert_false(scratch_exists("store/pictures/1970-01-01"));
}

TEST(a_selection_waits_for_the_pictures_that_a_rebuild_has_yet_to_find)
{
	CLEANUP(selection_freep) struct selection *selection = NULL;
	const struct film_style style = { .format = FILM_FORMAT_DEFAULT };
	const struct film_span span = span_of_day(TODAY + DAY);
	CLEANUP(blob_unrefp) struct blob *jpeg = jpeg_make((struct recipe){ .size = { 16, 16 } });
	int64_t id;

	start_with("");
	rig_take(2000);
	rig_pass(DAY);
	assert_ok(store_take_id(rig.store, &id, &rig.error));
	struct picture readable = rig_picture(id);
	readable.bytes = (int64_t)jpeg->size;
	assert_ok(store_put(rig.store, &readable, jpeg, &rig.error));
	rig_take(2);
	rig_kill();
	scratch_remove(RIG_INDEX);
	scratch_remove(RIG_INDEX "-wal");
	rig_open();
	assert_true(store_ledger(rig.store)->rebuild.is_under_way);
	assert_ok(selection_make(rig.store, &span, &style, NULL, &selection, &rig.error));
	assert_int_equal(selection_count(selection), 3);
}

TEST(imports_are_passed_over_however_many)
{
	start_with("");
	rig_tamper(
		"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4500)"
		" INSERT INTO pictures (id, taken, utc_offset, stamp, camera, path, bytes, cause,"
		" note, committed, settled) SELECT i, 1798200000000, 0, 0, 'a', 'a', 1, 'import', '', 0, 1 FROM n");
	assert_ok(store_refresh(rig.store, &rig.error));
	fake_board_set_wall(RIG_NOON + DAY, false);
	rig_take(1);
	assert_int_equal(due_day(), 1);
}

static void take_in_series(const char *name)
{
	struct series_hold hold = { 0 };
	int64_t id;

	if (name)
		assert_ok(rig_try_series(name));
	assert_ok(store_take_id(rig.store, &id, &rig.error));

	struct picture picture = rig_picture(id);
	store_hold_series(rig.store, &hold, &picture.series);
	assert_ok(rig_try_put(&picture));
	store_release_series(rig.store, &hold);
}

TEST(each_series_from_the_open_one_on_gets_one_film_and_is_spared_until_then)
{
	struct film_record record;
	struct film_span due;

	rig.uplinks = "";
	rig_start();
	take_in_series("before");
	take_in_series("left wing: 100% ü");
	rig.settings.max_age = HOUR;
	rig.settings.film_count = 1;
	rig.settings.films[0] = (struct film_account){ "prints", .is_for_series = true };
	film_bytes = 1000;
	rig_start();
	assert_fails(store_next_film(rig.store, "prints", &due, &rig.error), ENODATA);
	assert_ok(rig_try_series(NULL));
	rig_pass(DAY);
	assert_string_equal(rig_files(), "4");

	assert_ok(store_next_film(rig.store, "prints", &due, &rig.error));
	struct film film = make("prints", due);
	assert_fails(store_next_film(rig.store, "prints", &due, &rig.error), ENODATA);
	assert_string_equal(rig_files(), "");

	rebuild();
	assert_ok(store_find_film(rig.store, film.id, &record, &rig.error));
	assert_string_equal(record.film.span.series.name, "left wing: 100% ü");
	assert_int_equal(record.film.frames, 24);
	assert_string_equal(record.film.path, film.path);
}

static int await_film(void *name)
{
	return store_await_film(rig.store, name, &(struct film_span){ 0 }, &(struct error){ 0 });
}

/* The virtual clock moves only while the store is idle. */
TEST(two_tasks_that_await_films_are_idle_until_theirs_is_due)
{
	char names[][8] = { "daily", "prints" };
	CLEANUP(task_endp) struct task *daily = NULL;
	CLEANUP(task_endp) struct task *prints = NULL;

	start_with("");
	rig.settings.films[rig.settings.film_count++] =
		(struct film_account){ "prints", .is_for_series = true };
	rig_start();
	assert_ok(task_spawn(&(struct task_spec){ names[0], await_film, .arg = names[0] }, &daily));
	assert_ok(
		task_spawn(&(struct task_spec){ names[1], await_film, .arg = names[1] }, &prints));
	rig_idle(MINUTE);
	assert_false(task_has_ended(daily));
	take_in_series("wing");
	assert_ok(task_join(daily));
	rig_idle(MINUTE);
	assert_false(task_has_ended(prints));
	assert_ok(rig_try_series(NULL));
	assert_ok(task_join(prints));
}

/* Drafts */

TEST(a_film_is_no_picture_and_leaves_no_draft)
{
	struct record record;

	start_with("nas");
	rig_take(1);
	struct film film = make_day(0);

	assert_string_equal(film.path, "films/daily/000000002_20261225_North-roof.mp4");
	assert_int_equal(scratch_walk("store/films", NULL, NULL), 2);
	assert_int_equal(store_newest(rig.store)->id, 1);
	assert_int_equal(store_ledger(rig.store)->totals.pictures, 1);
	assert_fails(store_find(rig.store, film.id, &record, &rig.error), ENODATA);
	assert_int_equal(store_account(rig.store, "nas").pending, 1);
	assert_int_equal(store_account(rig.store, "nas").films.pending, 1);

	make_day(1);
	struct film_stock stock = store_film_stock(rig.store, "daily");
	assert_true(stock.count == 2 && stock.bytes == 2000 && stock.newest.id == 3);

	rig_stop();
	scratch_remove(RIG_INDEX);
	scratch_remove(RIG_CHECKPOINT);
	rig_start();
	assert_int_equal(rig_take(1).id, 4);
	assert_string_equal(films_for("nas"), "2 3");
}

TEST(drafts_that_are_dropped_or_left_go_and_a_live_one_outlasts_a_reload)
{
	struct draft *drafts[DRAFTS_MAX + 1];
	struct film film = { "daily", .frames = 1 };

	scratch_write("store/films/.draft-77.part", "of a run that was killed");
	scratch_write("store/films/notes.txt", "somebody's");
	start_with("");
	for (size_t i = 0; i < DRAFTS_MAX; i++)
		assert_ok(store_begin_film(rig.store, &drafts[i], &rig.error));
	assert_fails(store_begin_film(rig.store, &drafts[DRAFTS_MAX], &rig.error), EMFILE);
	assert_ok(store_reconfigure(rig.store, &rig.settings, &(struct uplink_account){ 0 }, 0));
	rig_settle();
	assert_int_equal(scratch_walk("store/films", NULL, NULL), DRAFTS_MAX + 1);

	assert_fails(store_put_film(drafts[0], &film, &rig.error), EINVAL);
	draft_grow(drafts[0], 1);
	strcpy(film.name, "weekly");
	assert_fails(store_put_film(drafts[0], &film, &rig.error), ENOENT);
	for (size_t i = 0; i < DRAFTS_MAX; i++) {
		draft_free(drafts[i]);
		rig_settle();
	}
	assert_int_equal(scratch_walk("store/films", NULL, NULL), 1);
	assert_null(store_problem(rig.store));
}

TEST(a_film_and_its_facts_are_synced_before_it_has_its_name)
{
	start_with("");
	fake_disk_reset();
	make_day(0);

	const char *at = fake_disk_journal();
	static const char *const steps[] = {
		"sync store/films/.draft-1.part\n",
		"sync store/films/daily/.000000001_20261225_North-roof.mp4.facts\n",
		"sync store/films/daily\n",
		"rename store/films/daily/000000001_20261225_North-roof.mp4\n",
		"sync store/films/daily\n",
		"sync store/index.db-wal\n",
		"rename store/checkpoint\n",
	};
	FOR_EACH_CASE (step, steps)
		assert_that((at = strstr(at, *step)), "no %sin its place in\n%s", *step,
			    fake_disk_journal());
}

/* Debts */

TEST(only_the_uplinks_that_an_account_names_are_ever_owed_its_films)
{
	int64_t count;

	rig.uplinks = "nas cloud web";
	start_with("nas");
	make_day(0);
	make_day(1);
	make(FILM_ON_REQUEST, span_of_day(TODAY));
	assert_ok(store_resend(rig.store, "cloud", SINCE_EVER, &count, &rig.error));
	assert_ok(store_resend(rig.store, "web", SINCE_EVER, &count, &rig.error));
	deliver("nas", 1);
	rebuild();
	assert_string_equal(films_for(NULL), "1 2 3");
	assert_string_equal(films_for("nas"), "2");
	assert_string_equal(films_for("cloud"), "");
	assert_string_equal(films_for("web"), "");

	start_with("nas cloud web");
	assert_string_equal(films_for("cloud"), "");
	assert_ok(store_resend(rig.store, "cloud", TODAY + DAY, &count, &rig.error));
	assert_int_equal(count, 1);
	assert_ok(store_resend(rig.store, "web", SINCE_EVER, &count, &rig.error));
	assert_string_equal(films_for("cloud"), "2");
	assert_string_equal(films_for("web"), "2");

	rig.uplinks = "";
	rig_start();
	assert_fails(store_delete_film(rig.store, 2, false, &rig.error), EBUSY);
	assert_ok(store_forget(rig.store, "nas", &count, &rig.error));
	assert_int_equal(count, 1);
	assert_int_equal(store_ledger(rig.store)->account_count, 2);
	assert_ok(store_delete_film(rig.store, 2, true, &rig.error));
	assert_fails(store_delete_film(rig.store, 2, true, &rig.error), ENODATA);
}

TEST(a_latest_uplink_is_owed_the_newest_picture_and_each_accounts_newest_film)
{
	rig.uplinks = "web";
	start_with("web");
	rig.settings.films[rig.settings.film_count++] = film_account("weekly", "web");
	rig_start();
	rig_take(1);
	make_day(0);
	make("weekly", span_of_day(TODAY));
	make_day(1);
	assert_string_equal(rig_owed("web"), "1");
	rig_take(1);
	assert_string_equal(films_for("web"), "3 4");
	rebuild();
	assert_string_equal(films_for("web"), "3 4");
}

TEST(an_archives_films_stay_owed_while_it_is_latest)
{
	start_with("nas");
	make_day(0);
	make_day(1);
	rig.uplinks = "nas:latest";
	rig_start();
	make_day(2);
	assert_int_equal(store_account(rig.store, "nas").films.pending, 1);
	rig.uplinks = "nas";
	rig_start();
	assert_int_equal(store_account(rig.store, "nas").films.pending, 3);
}

TEST(a_film_whose_file_is_away_or_cut_short_is_missing_until_it_is_back)
{
	struct film owed;

	start_with("nas");
	struct film film = make_day(0);

	assert_ok(truncate(file_of(&film).text, 500));
	assert_fails(store_find_owed_film(rig.store, "nas", OWED_OLDEST, &owed, &rig.error),
		     ESTALE);
	assert_fails(store_find_owed_film(rig.store, "nas", OWED_OLDEST, &owed, &rig.error),
		     ENODATA);
	assert_int_equal(store_account(rig.store, "nas").films.missing, 1);
	assert_int_equal(store_film_stock(rig.store, "daily").count, 0);
	assert_ok(truncate(file_of(&film).text, 1000));
	rig_pass(HOUR);
	assert_int_equal(store_account(rig.store, "nas").films.pending, 1);

	assert_ok(rename("store/films", "away"));
	rebuild();
	assert_ok(rename("away", "store/films"));
	assert_ok(store_find_missing(rig.store, &rig.error));
	assert_string_equal(films_for("nas"), "1");
}

TEST(a_film_without_its_facts_is_listed_and_not_sent)
{
	scratch_write("store/films/daily/000000009_20261220_roof.mp4", "perhaps half a film");
	scratch_write("store/films/daily/.000000009_20261220_roof.mp4.facts", "camd film 1\nspan");
	start_with("nas");
	assert_string_equal(films_for(NULL), "9");
	assert_string_equal(films_for("nas"), "");
}

TEST(a_debt_expires_even_if_it_was_rejected)
{
	const struct uplink_account nas = { "nas", .expire = HOUR };
	struct expiry expiry;

	start_with("nas");
	assert_ok(store_reconfigure(rig.store, &rig.settings, &nas, 1));
	assert_ok(store_mark_rejected(rig.store, "nas", make_day(0).id, &rig.error));
	assert_int_equal(store_account(rig.store, "nas").films.rejected, 1);
	fake_board_pass(40 * MINUTE);
	make_day(1);
	fake_board_pass(30 * MINUTE);
	assert_ok(store_expire(rig.store, "nas", &expiry, &rig.error));
	assert_true(expiry.count == 1 && expiry.next_in == 30 * MINUTE);
	assert_string_equal(films_for("nas"), "2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_films_name_is_safe_and_tells_its_id),
		rig_test(a_new_account_begins_with_its_period_and_goes_day_by_day),
		rig_test(a_film_is_made_once_despite_its_deletion_a_rebuild_and_the_clock),
		rig_test(a_clock_that_was_far_ahead_ends_no_films),
		rig_test(a_clock_that_is_behind_passes_over_no_picture),
		rig_test(no_film_is_due_by_a_time_that_is_about_to_be_put_right),
		rig_test(a_selection_waits_for_the_pictures_that_a_rebuild_has_yet_to_find),
		rig_test(imports_are_passed_over_however_many),
		rig_test(each_series_from_the_open_one_on_gets_one_film_and_is_spared_until_then),
		rig_test(two_tasks_that_await_films_are_idle_until_theirs_is_due),
		rig_test(a_film_is_no_picture_and_leaves_no_draft),
		rig_test(drafts_that_are_dropped_or_left_go_and_a_live_one_outlasts_a_reload),
		rig_test(a_film_and_its_facts_are_synced_before_it_has_its_name),
		rig_test(only_the_uplinks_that_an_account_names_are_ever_owed_its_films),
		rig_test(a_latest_uplink_is_owed_the_newest_picture_and_each_accounts_newest_film),
		rig_test(an_archives_films_stay_owed_while_it_is_latest),
		rig_test(a_film_whose_file_is_away_or_cut_short_is_missing_until_it_is_back),
		rig_test(a_film_without_its_facts_is_listed_and_not_sent),
		rig_test(a_debt_expires_even_if_it_was_rejected),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
