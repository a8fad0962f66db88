/* What is owed to an uplink that takes only some pictures, and what counts as archived. */
#include <sqlite3.h>

#include "support/rig.h"

static void start_with(struct uplink_account uplink_account)
{
	rig_start();
	assert_ok(store_reconfigure(rig.store, &rig.settings, &uplink_account, 1));
	rig_settle();
}

static void mark_shrunk(int64_t id)
{
	CLEANUP(store_call_unrefp) struct store_call *ticket = NULL;

	assert_ok(store_begin_mark(rig.store, "nas", id, true, &ticket, &rig.error));
	assert_ok(store_finish_mark(ticket, &rig.error));
}

static int64_t count_archived(void)
{
	return rig_number("SELECT count(*) FROM pictures WHERE archived");
}

static struct expiry expire(void)
{
	struct expiry expiry;

	assert_ok(store_expire(rig.store, "nas", &expiry, &rig.error));
	return expiry;
}

TEST(only_an_archive_that_keeps_archives)
{
	static const struct {
		struct uplink_account uplink_account;
		int archived;
	} cases[] = {
		{ { .name = "nas" }, 1 },
		{ { "nas", .shrinks = true }, 1 },
		{ { "nas", .wants_latest_only = true }, 0 },
		{ { "nas", .may_discard = true }, 0 },
	};

	FOR_EACH_CASE (each, cases) {
		rig_reset();
		start_with(each->uplink_account);
		rig_take(1);
		rig_deliver("nas", 1);
		assert_int_equal(count_archived(), each->archived);
	}
}

TEST(a_shrunk_picture_is_delivered_but_not_archived)
{
	start_with((struct uplink_account){ "nas", .shrinks = true });
	mark_shrunk(rig_take(1).id);
	assert_string_equal(rig_owed("nas"), "");
	assert_int_equal(count_archived(), 0);
}

/* The uplink is a plain archive by the time that the index is lost. */
TEST(a_rebuild_takes_for_archived_only_what_surely_is)
{
	static const struct uplink_account partial[] = {
		{ "nas", .shrinks = true },
		{ "nas", .expire = DAY },
		{ "nas", .unwanted = 1 << TRIGGER_BUTTON },
	};

	FOR_EACH_CASE (each, partial) {
		rig_reset();
		start_with(*each);
		mark_shrunk(rig_take(1).id);
		rig_start();
		rig_take(1);
		rig_deliver("nas", 1);
		rig_stop();
		scratch_remove(RIG_INDEX);
		rig_start();
		assert_string_equal(rig_files(), "1-2");
		assert_int_equal(rig_number("SELECT sum(id) FROM pictures WHERE archived"), 2);
	}
}

TEST(an_unwanted_picture_is_not_owed_and_replaces_none_that_is)
{
	int64_t count;

	start_with((struct uplink_account){ "nas", true, .unwanted = 1 << TRIGGER_BUTTON });
	rig_take(1);

	struct picture pressed = rig_picture(2);
	pressed.trigger = TRIGGER_BUTTON;
	assert_ok(rig_try_put(&pressed));
	assert_string_equal(rig_owed("nas"), "1");
	assert_ok(store_resend(rig.store, "nas", SINCE_EVER, &count, &rig.error));
	assert_string_equal(rig_owed("nas"), "1");
}

TEST(debts_expire_by_age_whether_or_not_they_were_rejected)
{
	start_with((struct uplink_account){ "nas", .expire = HOUR });
	rig_take(2);
	assert_ok(store_mark_rejected(rig.store, "nas", 1, &rig.error));
	rig_pass(40 * MINUTE);
	rig_take(1);
	assert_int_equal(expire().next_in, 20 * MINUTE);
	assert_string_equal(rig_owed("nas"), "1-3");

	rig_pass(20 * MINUTE);
	assert_int_equal(expire().count, 2);
	assert_string_equal(rig_owed("nas"), "3");
	assert_string_equal(rig_files(), "1-3");
	assert_int_equal(count_archived(), 0);
}

TEST(a_new_or_shorter_expire_spares_the_debts_from_before)
{
	rig_start();
	rig_take(2);
	start_with((struct uplink_account){ "nas", .expire = HOUR });
	rig_take(1);
	rig_pass(2 * HOUR);
	assert_int_equal(expire().count, 1);
	assert_string_equal(rig_owed("nas"), "1-2");
}

static void restart_as(const char *uplinks)
{
	rig.uplinks = uplinks;
	rig_start();
}

TEST(an_archive_that_is_latest_for_a_while_keeps_its_debts_apart)
{
	rig_start();
	rig_take(3);
	restart_as("nas:latest");
	rig_take(2);
	assert_string_equal(rig_owed("nas"), "5");
	assert_string_equal(rig_owed("nas" PARKED), "1-3");
	assert_int_equal(store_account(rig.store, "nas").pending, 1);

	restart_as("nas");
	assert_string_equal(rig_owed("nas"), "1-3 5");
	assert_int_equal(store_ledger(rig.store)->account_count, 1);

	restart_as("nas:latest");
	assert_ok(store_forget(rig.store, "nas", &(int64_t){ 0 }, &rig.error));
	restart_as("nas");
	assert_string_equal(rig_owed("nas"), "");
}

static const char *archived(void)
{
	static char digits[32];

	rig_settle();
	text_format(
		digits, sizeof(digits), "%lld",
		(long long)rig_number("SELECT group_concat(id, '') FROM pictures WHERE archived"));
	return digits;
}

TEST(what_an_uplink_was_sent_counts_only_while_it_is_known_to_keep)
{
	restart_as("nas cloud");
	rig_take(3);
	rig_deliver("nas", 1);
	rig_deliver("cloud", 3);
	assert_string_equal(archived(), "123");
	restart_as("nas cloud:discards");
	assert_string_equal(archived(), "1");
	restart_as("nas cloud");
	assert_string_equal(archived(), "123");
}

TEST(a_heartbeat_that_becomes_an_archive_does_not_vouch_for_the_past)
{
	restart_as("nas:discards");
	rig_take(2);
	rig_deliver("nas", 2);
	assert_ok(store_reconfigure(rig.store, &rig.settings,
				    &(struct uplink_account){ "nas", .destination = 7 }, 1));
	rig_take(1);
	rig_deliver("nas", 1);
	assert_string_equal(archived(), "3");
}

static void move(const char *from, const char *to)
{
	rig_settle();
	assert_ok(rename(from, to));
}

TEST(a_folder_that_comes_back_is_listed_and_owed_again_unasked)
{
	rig_start();
	rig_take(3);
	rig_deliver("nas", 1);
	move("store/pictures", "away");
	rig_pass(DAY);
	assert_int_equal(store_ledger(rig.store)->totals.pictures, 0);
	assert_int_equal(store_account(rig.store, "nas").missing, 2);
	assert_null(store_problem(rig.store));

	restart_as("");
	restart_as("nas");
	move("away", "store/pictures");
	rig_idle(MINUTE);
	assert_string_equal(rig_owed("nas"), "2-3");
	assert_string_equal(archived(), "1");
	assert_int_equal(store_account(rig.store, "nas").missing, 0);
	assert_false(store_ledger(rig.store)->has_missing);
}

TEST(a_file_that_is_still_being_copied_back_is_not_taken)
{
	rig_start();
	struct scratch_path file = rig_file((struct picture[]){ rig_take(1) });

	move(file.text, "away.jpg");
	rig_pass(DAY);
	scratch_write(file.text, "the first half");
	assert_ok(store_find_missing(rig.store, &rig.error));
	assert_string_equal(rig_owed("nas"), "");
	move("away.jpg", file.text);
	assert_ok(store_find_missing(rig.store, &rig.error));
	assert_int_equal(store_account(rig.store, "nas").pending, 1);
}

TEST(a_file_that_was_edited_while_it_was_away_is_taken)
{
	rig_start();
	struct scratch_path file = rig_file((struct picture[]){ rig_take(1) });

	move(file.text, "away.jpg");
	rig_pass(DAY);
	scratch_write(file.text, "edited\xff\xd9");
	assert_ok(store_find_missing(rig.store, &rig.error));
	assert_string_equal(rig_owed("nas"), "1");
	assert_int_equal(store_ledger(rig.store)->totals.bytes, 8);
}

static void end_as_jpeg(const char *path, void *arg)
{
	(void)arg;
	scratch_write(path, "\xff\xd9");
}

static void lose_index(void)
{
	rig_stop();
	scratch_remove(RIG_INDEX);
}

TEST(pictures_that_are_away_during_rebuilds_keep_their_debts)
{
	for (int rebuilds = 1; rebuilds <= 2; rebuilds++) {
		rig_reset();
		rig_start();
		rig_take(3);
		rig_deliver("nas", 1);
		move("store/pictures", "away");
		for (int i = 0; i < rebuilds; i++) {
			lose_index();
			rig_start();
		}
		scratch_walk("away", end_as_jpeg, NULL);
		move("away", "store/pictures");
		assert_ok(store_find_missing(rig.store, &rig.error));
		assert_string_equal(rig_owed("nas"), "2-3");
		assert_string_equal(archived(), "1");

		rig_pass(8 * DAY);
		rig_pass(HOUR);
		assert_false(store_ledger(rig.store)->has_missing);
	}
}

TEST(a_rebuild_spares_the_debts_that_expire_had_spared)
{
	struct uplink_account expiring = { "nas", .expire = HOUR };

	rig_start();
	rig_take(2);
	start_with(expiring);
	rig_take(1);
	rig_pass(2 * HOUR);
	scratch_remove(RIG_INDEX);
	assert_ok(store_reconfigure(rig.store, &rig.settings, &expiring, 1));
	expire();
	assert_string_equal(rig_owed("nas"), "1-2");
}

TEST(setting_the_clock_makes_no_debt_expire)
{
	static const msec_t wrong[] = { MINUTE, RIG_NOON - 3 * DAY };
	struct uplink_account expiring = { "nas", .expire = DAY };

	FOR_EACH_CASE (wall, wrong) {
		rig_reset();
		rig.doubts_clock = true;
		fake_board_boot(*wall);
		start_with(expiring);
		rig_take(20);
		start_with(expiring);
		fake_board_set_wall(RIG_NOON, true);
		assert_int_equal(expire().count, 0);
	}
}

TEST(a_missing_picture_is_remembered_for_a_year_or_while_it_is_owed)
{
	rig_start();
	rig_take(2);
	rig_deliver("nas", 1);
	move("store/pictures", "away");
	rig_pass(DAY);
	rig_pass(366 * DAY);
	rig_pass(DAY);
	assert_int_equal(rig_number("SELECT sum(id) FROM missing"), 2);
}

static void assert_newest_stays_owed_if_moved_after_a_kill(void)
{
	struct picture newest = rig_take(2);

	rig_kill();
	assert_ok(rename(rig_file(&newest).text, "away.jpg"));
	rig_start();
	struct account away = store_account(rig.store, "nas");
	assert_int_equal(away.pending + away.missing, 2);

	assert_ok(rename("away.jpg", rig_file(&newest).text));
	rig_start();
	assert_string_equal(rig_owed("nas"), "1-2");
}

TEST(the_newest_picture_stays_owed_if_its_file_is_moved_after_a_kill)
{
	rig_start();
	assert_newest_stays_owed_if_moved_after_a_kill();
}

TEST(the_same_holds_where_latest_jpg_cannot_be_a_link)
{
	rig_start();
	scratch_write("store/latest.jpg", "the user's own");
	assert_newest_stays_owed_if_moved_after_a_kill();
}

TEST(a_link_to_a_disk_that_is_away_is_a_missing_disk)
{
	rig_start();
	rig_take(2);
	move("store/pictures", "usb");
	assert_ok(symlink("../nowhere", "store/pictures"));
	assert_fails(rig_try_take(), EIO);
	assert_contains(rig.error.text, "leads nowhere");
	move("usb", "nowhere");
	rig_idle(11 * SECOND);
	assert_string_equal(rig_owed("nas"), "1-2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(only_an_archive_that_keeps_archives),
		rig_test(a_shrunk_picture_is_delivered_but_not_archived),
		rig_test(a_rebuild_takes_for_archived_only_what_surely_is),
		rig_test(an_unwanted_picture_is_not_owed_and_replaces_none_that_is),
		rig_test(debts_expire_by_age_whether_or_not_they_were_rejected),
		rig_test(a_new_or_shorter_expire_spares_the_debts_from_before),
		rig_test(an_archive_that_is_latest_for_a_while_keeps_its_debts_apart),
		rig_test(what_an_uplink_was_sent_counts_only_while_it_is_known_to_keep),
		rig_test(a_heartbeat_that_becomes_an_archive_does_not_vouch_for_the_past),
		rig_test(a_folder_that_comes_back_is_listed_and_owed_again_unasked),
		rig_test(a_file_that_is_still_being_copied_back_is_not_taken),
		rig_test(a_missing_picture_is_remembered_for_a_year_or_while_it_is_owed),
		rig_test(the_newest_picture_stays_owed_if_its_file_is_moved_after_a_kill),
		rig_test(a_link_to_a_disk_that_is_away_is_a_missing_disk),
		rig_test(a_file_that_was_edited_while_it_was_away_is_taken),
		rig_test(pictures_that_are_away_during_rebuilds_keep_their_debts),
		rig_test(a_rebuild_spares_the_debts_that_expire_had_spared),
		rig_test(setting_the_clock_makes_no_debt_expire),
		rig_test(the_same_holds_where_latest_jpg_cannot_be_a_link),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
