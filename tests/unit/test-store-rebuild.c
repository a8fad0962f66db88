/* The checkpoint, and the rebuild of an index from it and the files. */
#include <fcntl.h>

#include "daemon/parts.h"
#include "store/files/checkpoint.h"
#include "support/rig.h"

/* Enough for several steps. */
#define LARGE 2600

static void assert_checkpoint(const char *expected)
{
	CLEANUP(blob_unrefp) struct blob *file = scratch_read(RIG_CHECKPOINT);

	assert_string_equal((char *)file->data, expected);
}

static void lose_index(void)
{
	rig_kill();
	scratch_remove(RIG_INDEX);
}

static int64_t archived(void)
{
	return rig_number("SELECT count(*) FROM pictures WHERE archived");
}

TEST(the_checkpoint_has_the_ids_and_how_far_each_uplink_is_settled)
{
	rig_start();
	rig_take(3);
	rig_deliver("nas", 2);
	assert_checkpoint("camd checkpoint 1\nids 0 100\nuplink nas archive 1 0\nend\n");
	rig.uplinks = "web nas";
	rig_start();
	rig_take(2);
	rig_stop();
	assert_checkpoint("camd checkpoint 1\nids 5 5\nuplink nas archive 1 2\n"
			  "uplink web latest 4 4\nend\n");
}

TEST(a_checkpoint_that_is_cut_short_or_altered_is_taken_for_none)
{
	static const char whole[] = "camd checkpoint 1\nids 12 100\nuplink nas archive 3 7\n"
				    "uplink web latest 1 11\nend\n";
	static const char *const altered[] = {
		"camd checkpoint 2\nids 12 100\nend\n",
		"camd checkpoint 1\nids 12\nend\n",
		"camd checkpoint 1\nids 12 99999999999999999999\nend\n",
		"camd checkpoint 1\nids 12 100\nuplink nas mirror 3 7\nend\n",
		"camd checkpoint 1\nids 12 100\nend\nend\n",
	};
	struct checkpoint read;

	scratch_write("checkpoint", whole);
	assert_int_equal(checkpoint_read(AT_FDCWD, &read), 1);
	assert_true(read.highest_id == 12 && read.ceiling == 100 && read.count == 2);
	assert_true(read.uplinks[0].first == 3 && read.uplinks[0].settled == 7);
	assert_true(read.uplinks[1].uplink.wants_latest_only);

	for (size_t length = 0; length < strlen(whole); length++) {
		scratch_write_bytes("checkpoint", whole, length);
		assert_int_equal(checkpoint_read(AT_FDCWD, &read), 0);
		assert_int_equal(read.ceiling, 0);
	}
	FOR_EACH_CASE (text, altered) {
		scratch_write("checkpoint", *text);
		assert_int_equal(checkpoint_read(AT_FDCWD, &read), 0);
	}
}

TEST(the_checkpoint_is_written_once_in_a_hundred_pictures_or_deliveries)
{
	rig_start();
	rig_take(100);
	rig_deliver("nas", 99);
	assert_checkpoint("camd checkpoint 1\nids 0 100\nuplink nas archive 1 0\nend\n");
	rig_deliver("nas", 1);
	assert_checkpoint("camd checkpoint 1\nids 100 100\nuplink nas archive 1 100\nend\n");
	rig_take(1);
	assert_checkpoint("camd checkpoint 1\nids 100 200\nuplink nas archive 1 100\nend\n");
}

TEST(a_full_store_keeps_its_checkpoint_up_to_date)
{
	rig.uplinks = "nas cloud";
	rig.settings.max_size = 2 * rig.picture_size;
	rig_start();
	rig_take(2);
	assert_fails(rig_try_take(), ENOSPC);
	rig_deliver("nas", 2);
	rig_idle(HOUR);
	lose_index();
	rig_start();
	assert_string_equal(rig_owed("nas"), "");
	assert_string_equal(rig_owed("cloud"), "1-2");
}

TEST(after_a_crash_the_ids_go_on_from_the_ceiling)
{
	rig_start();
	scratch_remove(rig_file((struct picture[]){ rig_take(3) }).text);
	lose_index();
	rig_start();
	assert_int_equal(rig_take(1).id, 101);
}

/* When the disk comes back, the ids go on from the ceiling, past any that wait for the camera. */
TEST(a_picture_whose_id_was_overtaken_is_owed_after_a_rebuild)
{
	int64_t id;

	rig_start();
	rig_take(1);
	rig_deliver("nas", 1);
	assert_ok(store_take_id(rig.store, &id, &rig.error));
	fake_disk_fail(1, EIO);
	assert_fails(rig_try_take(), EIO);
	rig_idle(MINUTE);
	assert_ok(rig_try_put((struct picture[]){ rig_picture(id) }));

	lose_index();
	rig_start();
	assert_string_equal(rig_owed("nas"), "2");
	assert_int_equal(archived(), 1);
}

TEST(a_rebuild_takes_nothing_for_archived_at_an_uplink_that_had_left)
{
	rig_start();
	struct picture owed = rig_take(1);

	rig.uplinks = "";
	rig_start();
	rig_take(2);
	scratch_remove(rig_file(&owed).text);
	rig_pass(DAY);
	lose_index();
	rig_start();
	assert_string_equal(rig_files(), "2-3");
	assert_int_equal(archived(), 0);
}

TEST(a_rebuild_keeps_what_was_resent_and_forgotten)
{
	int64_t count;

	rig.uplinks = "nas cloud";
	rig_start();
	rig_take(3);
	rig_deliver("nas", 1);
	assert_ok(store_forget(rig.store, "nas", &count, &rig.error));
	assert_int_equal(count, 2);
	rig_deliver("cloud", 3);
	assert_ok(store_resend(rig.store, "cloud", SINCE_EVER, &count, &rig.error));
	assert_int_equal(count, 3);
	lose_index();
	rig_start();
	assert_string_equal(rig_owed("nas"), "");
	assert_string_equal(rig_owed("cloud"), "1-3");
	assert_int_equal(archived(), 0);
}

/* As sqlite3(1) leaves it, which has foreign keys off. */
TEST(an_index_whose_debts_lack_their_pictures_is_rebuilt)
{
	rig_start();
	rig_take(2);
	rig_tamper("PRAGMA foreign_keys = OFF; DELETE FROM pictures WHERE id = 1");
	rig_deliver("nas", 2);
	assert_int_equal(rig_logged("is damaged"), 1);
}

/* The archive has had the first 100. */
static void make_large_store(void)
{
	rig.uplinks = "nas web";
	for (int64_t id = 1; id <= LARGE; id++) {
		fake_board_pass(2 * MINUTE);
		scratch_write(rig_file((struct picture[]){ rig_picture(id) }).text, "picture");
	}
	scratch_write(RIG_CHECKPOINT, "camd checkpoint 1\nids 2600 2600\nuplink nas archive 1 100\n"
				      "uplink web latest 1 100\nend\n");
}

static struct rebuild_progress progress(void)
{
	return store_ledger(rig.store)->rebuild;
}

static void open_halfway(void)
{
	rig_open();
	assert_true(progress().is_under_way);
	assert_in_range(progress().done, 1, LARGE - 1);
	assert_int_equal(progress().total, LARGE);
}

static void assert_rebuilt(const char *files, const char *nas, const char *web)
{
	assert_string_equal(rig_files(), files);
	assert_false(progress().is_under_way);
	assert_int_equal(store_ledger(rig.store)->totals.pictures,
			 scratch_walk("store/pictures", NULL, NULL));
	assert_string_equal(rig_owed("nas"), nas);
	assert_string_equal(rig_owed("web"), web);
}

TEST(pictures_are_stored_and_delivered_during_a_rebuild)
{
	make_large_store();
	open_halfway();

	int64_t done = progress().done;
	assert_fails(store_forget(rig.store, "nas", &(int64_t){ 0 }, &rig.error), EAGAIN);
	assert_int_equal(rig_take(1).id, LARGE + 1);
	assert_true(progress().is_under_way);
	rig_deliver("nas", 1);
	assert_true(progress().done > done || !progress().is_under_way);

	assert_rebuilt("1-2601", "102-2601", "2601");
	assert_int_equal(archived(), 101);
	assert_string_equal(
		rig_log(),
		"The index lacks up to 2600 pictures, and is being rebuilt from their files.\n"
		"The index is whole again, with 2600 more pictures.\n");
}

static int keep_first(const char *problem, size_t topic_length, void *arg)
{
	struct error *first = arg;

	(void)topic_length;
	return FAIL(first, -ECANCELED, "%s", problem);
}

TEST(status_names_a_rebuild_with_its_progress)
{
	struct config config = { .refcount.count = 1,
				 .camera.source = (char[]){ "pattern" },
				 .store = rig.settings,
				 .budget.directory = rig.settings.directory };
	struct daemon daemon = { 0 };
	struct error problem;
	char expected[96];

	make_large_store();
	open_halfway();
	assert_ok(parts_make(&daemon, &config));
	daemon.health.store = rig.store;
	assert_fails(health_list_problems(&daemon.health, keep_first, &problem), ECANCELED);
	parts_free(&daemon);
	text_format(expected, sizeof(expected),
		    "Store %s: rebuilding its index, at %d of 2600 pictures.",
		    store_directory(rig.store), (int)progress().done);
	assert_string_equal(problem.text, expected);
}

TEST(a_rebuild_that_is_cut_off_goes_on_at_the_next_start)
{
	make_large_store();
	open_halfway();
	rig_stop();
	open_halfway();
	rig_deliver("nas", 1);
	assert_true(progress().is_under_way);
	rig_kill();
	rig_start();
	assert_rebuilt("1-2600", "102-2600", "2600");
}

TEST(the_index_may_be_lost_again_during_a_rebuild)
{
	make_large_store();
	open_halfway();
	rig_take(1);
	assert_true(progress().is_under_way);
	lose_index();
	rig_start();
	assert_rebuilt("1-2601", "101-2601", "2601");
	assert_int_equal(archived(), 100);
	assert_int_equal(rig_take(1).id, LARGE + 101);
}

TEST(a_forget_that_runs_into_a_rebuild_is_not_said_to_be_done)
{
	make_large_store();
	rig_start();
	scratch_remove(RIG_INDEX);
	assert_fails(store_forget(rig.store, "nas", &(int64_t){ 0 }, &rig.error), EAGAIN);
}

TEST(a_rebuild_goes_on_in_a_store_that_is_over_its_limit)
{
	make_large_store();
	rig.settings.max_size = 100;
	rig_start();
	/* What is owed is over the limit by itself, so deleting the rest would be of no use. */
	assert_rebuilt("1-2600", "101-2600", "2600");
	assert_int_equal(rig_logged("it is full"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(the_checkpoint_has_the_ids_and_how_far_each_uplink_is_settled),
		rig_test(a_checkpoint_that_is_cut_short_or_altered_is_taken_for_none),
		rig_test(the_checkpoint_is_written_once_in_a_hundred_pictures_or_deliveries),
		rig_test(a_full_store_keeps_its_checkpoint_up_to_date),
		rig_test(after_a_crash_the_ids_go_on_from_the_ceiling),
		rig_test(a_picture_whose_id_was_overtaken_is_owed_after_a_rebuild),
		rig_test(a_rebuild_takes_nothing_for_archived_at_an_uplink_that_had_left),
		rig_test(a_rebuild_keeps_what_was_resent_and_forgotten),
		rig_test(an_index_whose_debts_lack_their_pictures_is_rebuilt),
		rig_test(pictures_are_stored_and_delivered_during_a_rebuild),
		rig_test(status_names_a_rebuild_with_its_progress),
		rig_test(a_rebuild_that_is_cut_off_goes_on_at_the_next_start),
		rig_test(the_index_may_be_lost_again_during_a_rebuild),
		rig_test(a_forget_that_runs_into_a_rebuild_is_not_said_to_be_done),
		rig_test(a_rebuild_goes_on_in_a_store_that_is_over_its_limit),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
