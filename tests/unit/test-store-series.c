/* Series in the store, and lists by series and by time. */
#include <inttypes.h>

#include "store/series.h"
#include "support/jpeg.h"
#include "support/rig.h"

#define ODD_NAME "-parts/../wing \"100%\" commit=yes \U0001F680.gcode"

static void change(const char *name)
{
	assert_ok(rig_try_series(name));
}

/* Asks for a picture, as the pipeline does. */
static struct picture ask(struct series_hold *hold)
{
	int64_t id;

	assert_ok(store_take_id(rig.store, &id, &rig.error));
	struct picture picture = rig_picture(id);
	store_hold_series(rig.store, hold, &picture.series);
	return picture;
}

static void put(struct picture *picture)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = jpeg_make((struct recipe){ .size = { 16, 16 } });
	const struct label label = { picture->taken, "roof", "", "request",
				     .series = picture->series };

	assert_ok(exif_write(jpeg, &label, false));
	picture->bytes = (int64_t)jpeg->size;
	assert_ok(store_put(rig.store, picture, jpeg, &rig.error));
}

static struct picture take(int count)
{
	struct picture picture = { 0 };

	while (count-- > 0) {
		struct series_hold hold = { 0 };

		picture = ask(&hold);
		put(&picture);
		store_release_series(rig.store, &hold);
		fake_board_pass(SECOND);
	}
	return picture;
}

static const char *listed(struct query query)
{
	static struct page page;
	static char ids[2048];

	ids[0] = '\0';
	query.since = query.since ?: SINCE_EVER;
	do {
		assert_ok(store_list(rig.store, &query, &page, &rig.error));
		for (size_t i = 0; i < page.count; i++)
			text_append(ids, sizeof(ids), "%s%" PRId64, ids[0] ? " " : "",
				    page.records[i].picture.id);
		query.after = page.next;
		query.after_time = page.next_time;
	} while (page.next);
	return ids;
}

static const char *open_name(void)
{
	return store_series(rig.store) ? store_series(rig.store)->facts.name : "";
}

/* Its number, or 0. */
static int64_t next_complete(int64_t after)
{
	struct series series;

	int r = store_next_complete_series(rig.store, after, &series, &rig.error);
	assert_true(r == 0 || r == -ENODATA);
	return r == 0 ? series.facts.number : 0;
}

static void take_three_runs(void)
{
	rig_start();
	change(NULL);
	take(1);
	change(ODD_NAME);
	take(2);
	change("other");
	take(1);
	change(NULL);
	change(NULL);
	take(1);
	change(ODD_NAME);
	take(1);
}

static void check_three_runs(void)
{
	struct series series;
	struct record record;

	assert_string_equal(open_name(), ODD_NAME);
	assert_string_equal(listed((struct query){ .series.name = ODD_NAME }), "3 4 9");
	assert_string_equal(listed((struct query){ .series.number = 2 }), "3 4");
	assert_string_equal(listed((struct query){ .series.name = "other" }), "6");
	assert_string_equal(listed((struct query){ .series.name = "none" }), "");
	assert_ok(store_find(rig.store, 4, &record, &rig.error));
	assert_string_equal(record.picture.series.name, ODD_NAME);
	assert_false(record.picture.committed);

	assert_ok(store_next_complete_series(rig.store, 0, &series, &rig.error));
	assert_int_equal(series.facts.number, 2);
	assert_int_equal(series.began, RIG_NOON + SECOND);
	assert_in_range(series.ended, RIG_NOON + 2 * SECOND, RIG_NOON + 3 * SECOND);
	assert_int_equal(next_complete(2), 5);
	assert_int_equal(next_complete(5), 0);
}

TEST(runs_hold_across_a_restart_a_kill_and_the_loss_of_index_or_checkpoint)
{
	take_three_runs();
	check_three_runs();
	rig_kill();
	rig_start();
	check_three_runs();
	rig_stop();
	scratch_remove(RIG_INDEX);
	rig_start();
	check_three_runs();
	rig_stop();
	scratch_remove(RIG_CHECKPOINT);
	rig_start();
	check_three_runs();
}

TEST(a_series_is_complete_only_with_the_pictures_that_were_asked_for)
{
	struct series_hold hold = { 0 };

	rig_start();
	change("print");
	struct picture late = ask(&hold);
	change("next");
	take(1);
	change(NULL);
	assert_int_equal(next_complete(0), 0);
	put(&late);
	store_release_series(rig.store, &hold);
	assert_int_equal(next_complete(0), 1);
	assert_string_equal(listed((struct query){ .series.name = "print" }), "2");
}

TEST(a_series_goes_with_its_last_picture)
{
	rig.uplinks = "";
	rig.settings.max_age = DAY;
	rig_start();
	change("empty");
	change("old");
	take(2);
	change("open");
	take(1);
	assert_int_equal(rig_number("SELECT count(*) FROM series"), 2);
	rig_pass(2 * DAY);
	assert_int_equal(rig_number("SELECT count(*) FROM series"), 1);
	assert_string_equal(open_name(), "open");
}

TEST(a_change_is_whole_or_undone_wherever_it_is_cut_off)
{
	static const char *const names[] = { "new", NULL };

	FOR_EACH_CASE (name, names) {
		for (unsigned nth = 1;; nth++) {
			rig_reset();
			rig_start();
			change("old");
			take(1);
			rig_settle();
			fake_disk_fail_from(nth, EIO);
			int r = rig_try_series(*name);
			rig_kill();
			rig_start();
			assert_true(text_equal(open_name(), *name ?: "") ||
				    (r < 0 && text_equal(open_name(), "old")));
			assert_int_equal(next_complete(0), !text_equal(open_name(), "old"));
			if (r >= 0)
				break;
		}
	}
}

TEST(a_change_that_the_disk_refused_is_recorded_later)
{
	rig_start();
	fake_disk_fail_from(1, EIO);
	assert_fails(rig_try_series("print"), EIO);
	assert_string_equal(open_name(), "print");
	fake_disk_reset();
	rig_idle(MINUTE);
	rig_kill();
	rig_start();
	assert_string_equal(open_name(), "print");
}

TEST(a_span_can_be_listed_in_the_order_of_time)
{
	static const int minutes[] = { 5, 1, 9, 1, 3, 7 };
	const msec_t since = RIG_NOON + MINUTE;
	const msec_t until = RIG_NOON + 7 * MINUTE;

	rig_start();
	FOR_EACH_CASE (minute, minutes) {
		fake_board_set_wall(RIG_NOON + *minute * MINUTE, false);
		take(1);
	}
	assert_string_equal(listed((struct query){ since, .until = until }), "1 2 4 5");
	assert_string_equal(listed((struct query){ since, until, .by_time = true }), "2 4 5 1");
	assert_string_equal(listed((struct query){ since + 1, .by_time = true }), "5 1 6 3");
	assert_string_equal(listed((struct query){ .until = since, .by_time = true }), "");
}

TEST(pages_by_time_pass_through_pictures_of_one_time)
{
	rig_start();
	rig_take(2 * PAGE_MAX + 5);
	CLEANUP(freep) char *by_id = strdup(listed((struct query){ 0 }));
	assert_contains(by_id, " 205");
	assert_string_equal(listed((struct query){ .by_time = true }), by_id);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(runs_hold_across_a_restart_a_kill_and_the_loss_of_index_or_checkpoint),
		rig_test(a_series_is_complete_only_with_the_pictures_that_were_asked_for),
		rig_test(a_series_goes_with_its_last_picture),
		rig_test(a_change_is_whole_or_undone_wherever_it_is_cut_off),
		rig_test(a_change_that_the_disk_refused_is_recorded_later),
		rig_test(a_span_can_be_listed_in_the_order_of_time),
		rig_test(pages_by_time_pass_through_pictures_of_one_time),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
