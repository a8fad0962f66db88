/* Motion events: their first and best pictures, who is owed those, and the room that they leave. */
#include <inttypes.h>
#include <sys/stat.h>

#include "support/rig.h"

#define UPLINKS "nas bell:motion:first album:motion:best"

#define assert_owed(uplink, ids) assert_string_equal(rig_owed(uplink), ids)

/* Stores an event with a picture for each digit, which is its score. A * follows the first. */
static int64_t take_event(const char *scores)
{
	int64_t event = 0;

	for (; *scores; scores++) {
		if (*scores == '*')
			continue;
		int64_t id = rig_take_motion(event, (unsigned)(*scores - '0'), scores[1] == '*');
		event = event ?: id;
	}
	return event;
}

static int64_t end(int64_t event)
{
	struct picture best;

	assert_ok(store_end_event(rig.store, event, &best, &rig.error));
	assert_true(best.motion.is_best && best.motion.event == event);
	return best.id;
}

static const char *listed(struct query query)
{
	static struct page page;
	static char ids[128];

	ids[0] = '\0';
	query.since = query.since ?: SINCE_EVER;
	assert_ok(store_list(rig.store, &query, &page, &rig.error));
	for (size_t i = 0; i < page.count; i++)
		text_append(ids, sizeof(ids), "%s%" PRId64, i ? " " : "",
			    page.records[i].picture.id);
	return ids;
}

static const char *bests(void)
{
	return listed((struct query){ .best_only = true });
}

static void start(const char *uplinks)
{
	rig.uplinks = uplinks;
	rig_start();
}

static void rebuild(void)
{
	rig_stop();
	scratch_remove(RIG_INDEX);
	rig_start();
}

static struct scratch_path file_of(int64_t id)
{
	struct record record;

	assert_ok(store_find(rig.store, id, &record, &rig.error));
	return rig_file(&record.picture);
}

TEST(the_best_has_the_highest_score_and_of_equals_is_the_first_or_the_earliest)
{
	rig_start();
	assert_int_equal(end(take_event("01*530")), 3);
	assert_int_equal(end(take_event("44*4")), 7);
	assert_int_equal(end(take_event("1*77")), 10);
	assert_int_equal(end(1), 3);
	assert_string_equal(bests(), "3 7 10");
	assert_fails(store_end_event(rig.store, 2, NULL, &rig.error), ENODATA);
	assert_fails(store_end_event(rig.store, 0, NULL, &rig.error), ENODATA);
}

TEST(each_uplink_is_owed_its_share_of_an_event_once)
{
	start(UPLINKS " still:still mixed:best clips:motion");
	rig_take(1);
	int64_t event = take_event("01*50");
	rig_take(1);
	assert_owed("bell", "3");
	assert_owed("album", "");
	rig_deliver("mixed", 2);

	end(event);
	assert_owed("nas", "1-6");
	assert_owed("still", "1 6");
	assert_owed("clips", "2-5");
	assert_owed("bell", "3");
	assert_owed("mixed", "4");
	rig_deliver("album", 1);
	rig_take_motion(event, 9, true);
	assert_int_equal(end(event), 4);
	rig_start();
	assert_owed("album", "");
	assert_owed("bell", "3");
}

TEST(the_best_stands_in_for_a_first_picture_that_was_not_stored)
{
	start(UPLINKS);
	int64_t event = take_event("0");
	struct picture first = rig_picture(0);

	assert_ok(store_take_id(rig.store, &first.id, &rig.error));
	first.trigger = TRIGGER_MOTION;
	first.motion = (struct event_facts){ event, 9, .is_first = true };
	picture_name(&first, "roof");
	assert_ok(mkdir(rig_file(&first).text, 0777));
	assert_fails(rig_try_put(&first), EIO);

	int64_t best = rig_take_motion(event, 3, false);
	assert_owed("bell", "");
	assert_int_equal(end(event), best);
	assert_int_equal(rig_number("SELECT picture FROM debts JOIN uplinks ON uplink = id"
				    " WHERE name = 'bell'"),
			 best);
}

TEST(a_best_picture_whose_file_is_gone_gives_way_to_the_next)
{
	start(UPLINKS);
	int64_t event = take_event("1*53");
	scratch_remove(file_of(2).text);
	assert_int_equal(end(event), 3);
	assert_owed("album", "3");
}

TEST(an_event_that_ends_while_its_files_are_away_gets_its_best_when_they_are_back)
{
	start(UPLINKS);
	int64_t event = take_event("1*53");
	assert_ok(rename("store/pictures", "away"));
	assert_fails(store_end_event(rig.store, event, NULL, &rig.error), ENODATA);
	rig_settle();
	assert_ok(rename("away", "store/pictures"));
	rig_pass(DAY);
	assert_owed("album", "2");
	assert_owed("bell", "1");
}

TEST(an_open_event_ends_with_the_next_or_at_a_start_but_not_at_a_reload)
{
	start(UPLINKS);
	take_event("1*2");
	rig_reload();
	rig_pass(DAY);
	assert_owed("album", "");
	take_event("1*2");
	assert_owed("album", "2");
	rig_kill();
	rig_start();
	assert_owed("album", "2 4");
}

TEST(an_open_event_ends_with_the_next_though_a_full_store_refuses_that)
{
	struct picture refused = rig_picture(3);

	rig.settings.max_size = 2 * rig.picture_size;
	start(UPLINKS);
	take_event("1*2");
	refused.trigger = TRIGGER_MOTION;
	refused.motion.event = refused.id;
	assert_fails(rig_try_put(&refused), ENOSPC);
	rig_idle(MINUTE);
	assert_owed("album", "2");
}

TEST(an_end_takes_effect_though_its_wait_is_cancelled_or_the_disk_fails)
{
	start(UPLINKS);
	take_event("1*2");
	assert_fails(WAIT_FOR_MS(0, store_end_event(rig.store, 1, NULL, &rig.error)), ETIME);
	assert_owed("album", "2");

	int64_t event = take_event("1*2");
	rig_settle();
	fake_disk_fail_from(1, EIO);
	assert_fails(store_end_event(rig.store, event, NULL, &rig.error), EIO);
	rig_settle();
	fake_disk_reset();
	rig_idle(MINUTE);
	assert_owed("album", "2 4");
}

TEST(an_uplink_that_stops_waiting_for_the_best_gets_the_best_so_far)
{
	start("phone:best");
	int64_t event = take_event("1*2");
	rig.uplinks = "phone:first";
	rig_reload();
	rig_take_motion(event, 3, false);
	end(event);
	assert_owed("phone", "2");
}

TEST(retention_keeps_the_best_so_far_until_the_end)
{
	rig.settings.max_size = 3 * rig.picture_size;
	start("");
	int64_t event = take_event("1*5222");
	assert_string_equal(rig_files(), "2 4-5");
	assert_string_equal(listed((struct query){ .held_only = true }), "");
	assert_int_equal(end(event), 2);
	rig_take(1);
	assert_string_equal(rig_files(), "4-6");
}

TEST(a_resend_queues_only_the_chosen_pictures)
{
	int64_t count;

	start("");
	end(take_event("01*5"));
	take_event("1*5");
	rig.uplinks = UPLINKS;
	rig_reload();
	assert_ok(store_resend(rig.store, "bell", SINCE_EVER, &count, &rig.error));
	assert_ok(store_resend(rig.store, "album", SINCE_EVER, &count, &rig.error));
	assert_owed("bell", "2 4");
	assert_owed("album", "3");
}

TEST(the_best_picture_ages_from_the_end_of_its_event)
{
	const struct uplink_account album = { "album", .expire = MINUTE,
					      .per_event = PER_EVENT_BEST };
	struct expiry expiry;

	start("");
	assert_ok(store_reconfigure(rig.store, &rig.settings, &album, 1));
	int64_t event = take_event("5*");
	rig_pass(HOUR);
	end(event);
	assert_ok(store_expire(rig.store, "album", &expiry, &rig.error));
	assert_true(expiry.count == 0 && expiry.next_in == MINUTE);
	rig_pass(MINUTE);
	assert_ok(store_expire(rig.store, "album", &expiry, &rig.error));
	assert_int_equal(expiry.count, 1);
}

static void take_early_frame(int64_t event, msec_t ago)
{
	struct picture picture = rig_picture(0);

	assert_ok(store_take_id(rig.store, &picture.id, &rig.error));
	picture.taken = date_from_unix(clock_wall() - ago);
	picture.trigger = TRIGGER_MOTION;
	picture.motion.event = event;
	picture_name(&picture, "roof");
	assert_ok(rig_try_put(&picture));
}

TEST(a_frame_from_before_takes_neither_a_live_picture_nor_the_newest_back_in_time)
{
	start("web webclips:motion");
	rig_take(1);
	take_early_frame(2, 2 * SECOND);
	take_early_frame(2, SECOND);
	assert_owed("web", "1");
	assert_owed("webclips", "3");
	assert_int_equal(store_newest(rig.store)->id, 1);

	rig_take_motion(2, 1, true);
	assert_owed("web", "4");
	assert_int_equal(store_newest(rig.store)->id, 4);

	/* The clock has been set back. */
	take_early_frame(5, HOUR);
	assert_owed("web", "5");
	assert_int_equal(store_newest(rig.store)->id, 5);
}

TEST(a_latest_uplink_gets_the_best_after_later_pictures_and_it_replaces_earlier_ones)
{
	start("web:best");
	rig_take(1);
	end(take_event("1*2"));
	assert_owed("web", "3");
	int64_t event = take_event("2*1");
	rig_take(1);
	rig_deliver("web", 1);
	end(event);
	assert_owed("web", "4");
}

TEST(a_rebuild_finds_the_events_and_what_is_still_owed_of_them)
{
	start(UPLINKS " web:motion:best");
	end(take_event("01*5"));
	rig_deliver("bell", 1);
	rig_deliver("album", 1);
	rig_deliver("web", 1);
	end(take_event("072"));
	take_event("3*1");
	rebuild();
	assert_string_equal(bests(), "3 5 7");
	assert_string_equal(listed((struct query){ .event = 4 }), "4 5 6");
	assert_owed("bell", "5 7");
	assert_owed("album", "5 7");
	assert_owed("web", "7");
}

TEST(a_rebuild_owes_the_best_of_an_open_event_though_later_pictures_were_delivered)
{
	start("nas:best");
	take_event("3*1");
	rig_take(1);
	rig_deliver("nas", 1);
	rebuild();
	assert_contains(rig_owed("nas"), "1");
}

TEST(an_event_that_runs_through_a_rebuild_stays_open_and_is_owed_at_its_end)
{
	start("web:best");
	take_event("3*1");
	scratch_remove(RIG_INDEX);
	assert_string_equal(listed((struct query){ .event = 1 }), "1 2");
	assert_string_equal(bests(), "");
	rig_kill();
	rig_start();
	assert_owed("web", "1");
}

TEST(an_archive_vouches_for_the_other_pictures_but_not_for_those_that_it_skipped)
{
	static const char *const changes[][2] = {
		{ "nas:still", "nas:still" },
		{ "nas:best", "nas:best" },
		{ "nas:best", "nas" },
	};

	FOR_EACH_CASE (change, changes) {
		rig_reset();
		start((*change)[0]);
		rig_take(1);
		end(take_event("1*2"));
		rig_deliver("nas", (int)store_account(rig.store, "nas").pending);
		rig.uplinks = (*change)[1];
		rebuild();
		assert_int_equal(rig_number("SELECT archived FROM pictures WHERE id = 1"),
				 text_equal((*change)[0], (*change)[1]));
		assert_false(rig_number("SELECT archived FROM pictures WHERE id = 2"));
	}
}

TEST(a_review_takes_no_skipped_picture_for_archived)
{
	start("nas:best:discards");
	rig_take(1);
	end(take_event("1*2"));
	rig_deliver("nas", 2);
	start("nas:best");
	assert_int_equal(rig_number("SELECT total(id) FROM pictures WHERE archived"), 1);
}

TEST(a_list_keeps_to_a_trigger_an_event_or_the_best)
{
	rig_start();
	rig_take(1);
	end(take_event("1*2"));
	rig_take(1);
	end(take_event("2*1"));
	rig_deliver("nas", 3);

	assert_string_equal(listed((struct query){ .has_trigger = true }), "1 4");
	struct query query = { .has_trigger = true, .trigger = TRIGGER_MOTION };
	assert_string_equal(listed(query), "2 3 5 6");
	query.held_only = true;
	assert_string_equal(listed(query), "5 6");
	query.best_only = true;
	assert_string_equal(listed(query), "5");
	assert_string_equal(listed((struct query){ .event = 2, .best_only = true }), "3");
	assert_string_equal(listed((struct query){ .event = 5, .since = clock_wall() }), "6");
	assert_string_equal(listed((struct query){ .event = 2, .has_trigger = true }), "");
}

/* Returns how many pictures were stored. */
static int storm(int most)
{
	int64_t event = 0;
	int count = 0;

	for (; count < most && store_has_room_to_spare(rig.store); count++) {
		int64_t id = rig_take_motion(event, 1, false);

		event = event ?: id;
	}
	end(event);
	return count;
}

TEST(a_storm_leaves_a_quarter_of_max_size_until_it_is_delivered)
{
	rig.settings.max_size = 20 * rig.picture_size;
	rig_start();
	assert_int_equal(storm(100), 15);
	rig_take(5);
	rig_deliver("nas", 6);
	assert_true(store_has_room_to_spare(rig.store));
}

TEST(a_storm_leaves_a_quarter_of_what_other_files_have_left_of_the_disk)
{
	rig.picture_size = 200 * KIB;
	start("");
	fake_volume_set(32 * GIB, 21 * rig.picture_size);
	assert_in_range(storm(100), 14, 16);
	rig_take(3);
}

TEST(a_storm_pushes_out_no_more_than_half_of_the_other_pictures)
{
	static const char *const uplinks[] = { "", "nas", "nas:motion" };

	FOR_EACH_CASE (each, uplinks) {
		rig_reset();
		rig.settings.max_size = 10 * rig.picture_size;
		rig.settings.when_full = **each ? WHEN_FULL_OVERWRITE : WHEN_FULL_AUTO;
		start(*each);
		rig_take(10);
		assert_int_equal(storm(30), 30);
		assert_string_equal(rig_files(), "7-11 36-40");
	}
}

TEST(a_storm_that_overwrites_a_full_disk_spares_the_other_pictures_too)
{
	rig.picture_size = 200 * KIB;
	rig.settings.when_full = WHEN_FULL_OVERWRITE;
	start("");
	rig_take(10);
	rig_settle();
	fake_volume_set(GIB, rig.picture_size);
	assert_int_equal(storm(30), 30);
	assert_in_range(rig_number("SELECT count(*) FROM pictures WHERE NOT event"), 4, 6);
}

TEST(the_forecast_knows_that_motion_pictures_go_first)
{
	struct proposal proposal = { .settings.max_size = 6 * rig.picture_size,
				     .uplink_count = 1,
				     .uplink_accounts = { { "nas", .unwanted = MOTION_BIT } } };
	struct forecast forecast;

	start("nas:still");
	rig_take(4);
	rig_deliver("nas", 4);
	storm(8);
	assert_ok(store_forecast(rig.store, &proposal, &forecast, &rig.error));
	assert_int_equal(forecast.deleted[LIMIT_MAX_SIZE].pictures, 6);
	assert_int_equal(forecast.deleted[LIMIT_MAX_SIZE].only_copies, 5);
	rig.settings.max_size = proposal.settings.max_size;
	rig_reload();
	assert_string_equal(rig_files(), "2-4 10-12");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(the_best_has_the_highest_score_and_of_equals_is_the_first_or_the_earliest),
		rig_test(each_uplink_is_owed_its_share_of_an_event_once),
		rig_test(the_best_stands_in_for_a_first_picture_that_was_not_stored),
		rig_test(a_best_picture_whose_file_is_gone_gives_way_to_the_next),
		rig_test(
			an_event_that_ends_while_its_files_are_away_gets_its_best_when_they_are_back),
		rig_test(an_open_event_ends_with_the_next_or_at_a_start_but_not_at_a_reload),
		rig_test(an_open_event_ends_with_the_next_though_a_full_store_refuses_that),
		rig_test(an_end_takes_effect_though_its_wait_is_cancelled_or_the_disk_fails),
		rig_test(an_uplink_that_stops_waiting_for_the_best_gets_the_best_so_far),
		rig_test(retention_keeps_the_best_so_far_until_the_end),
		rig_test(a_resend_queues_only_the_chosen_pictures),
		rig_test(the_best_picture_ages_from_the_end_of_its_event),
		rig_test(
			a_frame_from_before_takes_neither_a_live_picture_nor_the_newest_back_in_time),
		rig_test(
			a_latest_uplink_gets_the_best_after_later_pictures_and_it_replaces_earlier_ones),
		rig_test(a_rebuild_finds_the_events_and_what_is_still_owed_of_them),
		rig_test(
			a_rebuild_owes_the_best_of_an_open_event_though_later_pictures_were_delivered),
		rig_test(
			an_archive_vouches_for_the_other_pictures_but_not_for_those_that_it_skipped),
		rig_test(a_review_takes_no_skipped_picture_for_archived),
		rig_test(a_list_keeps_to_a_trigger_an_event_or_the_best),
		rig_test(a_storm_leaves_a_quarter_of_max_size_until_it_is_delivered),
		rig_test(a_storm_leaves_a_quarter_of_what_other_files_have_left_of_the_disk),
		rig_test(a_storm_pushes_out_no_more_than_half_of_the_other_pictures),
		rig_test(a_storm_that_overwrites_a_full_disk_spares_the_other_pictures_too),
		rig_test(the_forecast_knows_that_motion_pictures_go_first),
		rig_test(an_event_that_runs_through_a_rebuild_stays_open_and_is_owed_at_its_end),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
