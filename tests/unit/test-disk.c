/* The store's write path and its recovery, below the worker thread. */
#include <fcntl.h>
#include <sys/stat.h>

#include "store/index/accounts.h"
#include "store/index/debts.h"
#include "support/bare-disk.h"
#include "support/fake-disk.h"
#include "support/scratch.h"
#include "support/zone.h"

#define FOLDER "store/pictures/2026-12-25"
#define TEMPORARY FOLDER "/.000000001.part"
#define FINAL FOLDER "/000000001_20261225-172103_roof.jpg"
#define CONTENT "the bytes of a picture"

#define disk_test(test) cmocka_unit_test_setup_teardown(test, enter, leave)

static const struct uplink_account nas = { .name = "nas" };
static struct bare_disk bare;
static struct sql *const sql = &bare.disk.index;

static int try_open(const char *name)
{
	return bare_open(&bare, name, &nas, 1);
}

static void reopen(const char *name)
{
	bare_close(&bare);
	fake_disk_reset();
	assert_that(try_open(name) == 0, "%s", bare.error.text);
}

static void start_afresh(void)
{
	bare_close(&bare);
	scratch_remove("store");
	reopen("store");
	fake_disk_reset();
}

static int enter(void **state)
{
	scratch_enter(state);
	start_afresh();
	return 0;
}

static int leave(void **state)
{
	bare_close(&bare);
	return scratch_leave(state);
}

static struct picture picture_with(int64_t id)
{
	struct picture picture = {
		.id = id,
		.taken.unix_ms = utc(2026, 12, 25, 17, 21, 3) + 250,
		.bytes = strlen(CONTENT),
	};

	picture_name(&picture, "roof");
	return picture;
}

static int put(int64_t id)
{
	struct picture picture = picture_with(id);
	struct blob jpeg = { .data = (uint8_t[]){ CONTENT }, .size = strlen(CONTENT) };

	return bare_put(&bare, &picture, &jpeg);
}

static void add_row_only(int64_t id)
{
	struct picture picture = picture_with(id);

	assert_ok(index_add(sql, &picture));
	assert_ok(debts_add(sql, id));
}

static void assert_whole(const char *path, void *arg)
{
	CLEANUP(blob_unrefp) struct blob *content = scratch_read(path);

	(void)arg;
	assert_contains(path, ".jpg");
	assert_string_equal((char *)content->data, CONTENT);
}

/* Asserts that files, index and debts agree, and returns how many pictures there are. */
static unsigned audit(const char *name)
{
	struct picture unsettled;
	struct ledger ledger;
	char pictures[64];

	text_format(pictures, sizeof(pictures), "%s/pictures", name);
	unsigned count = scratch_walk(pictures, assert_whole, NULL);
	/* The newest picture may be waiting for a transaction to settle it. */
	assert_ok(SQL_TRANSACTION(sql, SQL_LAZY, 0));
	assert_int_equal(index_find_unsettled(sql, &unsettled), 0);
	assert_ok(index_read_totals(sql, &ledger.totals));
	assert_ok(accounts_read(sql, &ledger));
	assert_int_equal(ledger.totals.pictures, count);
	assert_int_equal(ledger.totals.bytes, count * strlen(CONTENT));
	assert_int_equal(ledger.accounts[0].pending, count);
	return count;
}

TEST(debts_then_bytes_then_name_are_each_synced_before_the_next)
{
	assert_ok(put(1));
	assert_contains(fake_disk_journal(), "sync store\n"
					     "write store/index.db-wal\n"
					     "sync store/index.db-wal\n"
					     "mkdir store/pictures\n"
					     "mkdir " FOLDER "\n"
					     "sync store/pictures\n"
					     "sync store\n"
					     "create " TEMPORARY "\n"
					     "write " TEMPORARY "\n"
					     "sync " TEMPORARY "\n"
					     "rename " FINAL "\n"
					     "sync " FOLDER "\n");
	assert_int_equal(audit("store"), 1);
}

TEST(a_folders_parents_are_synced_once_in_each_run)
{
	assert_ok(put(1));
	fake_disk_reset();
	assert_ok(put(2));
	assert_lacks(fake_disk_journal(), "sync store/pictures\n");
	assert_contains(fake_disk_journal(), "sync store/index.db-wal\n");

	reopen("store");
	assert_ok(put(3));
	assert_contains(fake_disk_journal(), "sync store/pictures\nsync store\n");
}

TEST(a_folder_that_a_user_deleted_is_made_and_synced_again)
{
	assert_ok(put(1));
	scratch_remove("store/pictures");
	fake_disk_reset();
	assert_ok(put(2));
	assert_contains(fake_disk_journal(), "sync store/pictures\nsync store\n");
}

TEST(a_delivery_mark_costs_no_sync)
{
	assert_ok(put(1));
	fake_disk_reset();
	assert_ok(bare_mark_delivered(&bare, "nas", 1));
	assert_string_equal(fake_disk_journal(), "write store/index.db-wal\n");
}

TEST(a_picture_takes_one_transaction_and_the_next_settles_it)
{
	struct picture unsettled;

	assert_ok(put(1)); /* which shows that the disk has links */
	for (int64_t id = 2; id <= 3; id++) {
		fake_disk_reset();
		assert_ok(put(id));
		assert_lacks(strstr(fake_disk_journal(), "sync " FOLDER "\n"), "index.db");
		assert_int_equal(bare.report.ledger.newest.id, id);
		assert_int_equal(index_find_unsettled(sql, &unsettled), 1);
		assert_int_equal(unsettled.id, id);
	}
	assert_ok(bare_mark_delivered(&bare, "nas", 3));
	assert_int_equal(index_find_unsettled(sql, &unsettled), 0);
}

TEST(a_transaction_that_fails_leaves_the_settling_to_the_next)
{
	assert_ok(put(1));
	assert_ok(put(2));
	assert_fails(SQL_TRANSACTION(sql, SQL_LAZY, -EEXIST), EEXIST);
	assert_int_equal(audit("store"), 2);
}

TEST(a_picture_in_a_known_folder_makes_no_folder_and_removes_nothing)
{
	assert_ok(put(1));
	fake_disk_reset();
	fake_disk_watch_all();
	assert_ok(put(2));
	assert_lacks(fake_disk_journal(), "mkdir");
	assert_lacks(fake_disk_journal(), "unlink");
}

TEST(a_files_time_is_when_its_picture_was_taken)
{
	struct stat status;

	assert_ok(put(1));
	assert_ok(stat(FINAL, &status));
	assert_int_equal(status.st_mtim.tv_sec * SECOND, utc(2026, 12, 25, 17, 21, 3));
}

TEST(a_file_of_the_same_name_is_never_overwritten)
{
	scratch_write(FINAL, "somebody else's");
	assert_fails(put(1), EIO);
	assert_contains(bare.error.text, "in the way");

	CLEANUP(blob_unrefp) struct blob *content = scratch_read(FINAL);
	assert_string_equal((char *)content->data, "somebody else's");
	assert_false(scratch_exists(TEMPORARY));
}

TEST(a_row_without_a_file_is_dropped_at_the_next_start)
{
	add_row_only(1);
	reopen("store");
	assert_int_equal(audit("store"), 0);
}

TEST(a_temporary_file_is_removed_at_the_next_start)
{
	add_row_only(1);
	scratch_write(TEMPORARY, "the bytes of");
	reopen("store");
	assert_int_equal(audit("store"), 0);
}

TEST(a_file_that_got_its_name_is_synced_and_kept_at_the_next_start)
{
	add_row_only(1);
	add_row_only(2);
	scratch_write(FINAL, CONTENT);
	reopen("store");
	assert_contains(fake_disk_journal(), "sync " FOLDER "\n");
	assert_int_equal(audit("store"), 1);
}

/* Whatever made the write fail may also have kept its row from being removed. */
TEST(a_file_in_place_of_a_folder_does_not_keep_the_store_from_opening)
{
	add_row_only(1);
	scratch_write(FOLDER, "");
	reopen("store");
	scratch_remove(FOLDER);
	assert_int_equal(audit("store"), 0);
}

TEST(a_start_leaves_settled_pictures_alone)
{
	assert_ok(put(1));
	reopen("store");
	assert_lacks(fake_disk_journal(), "pictures");
}

static unsigned crash_count;

static void copy_into_crash(const char *path, void *arg)
{
	CLEANUP(blob_unrefp) struct blob *content = NULL;
	char copy[256];

	(void)arg;
	content = scratch_read(path);
	text_format(copy, sizeof(copy), "crash%u%s", crash_count, strchr(path, '/'));
	scratch_write_bytes(copy, content->data, content->size);
}

static void keep_as_if_killed(const char *call)
{
	(void)call;
	scratch_walk("store", copy_into_crash, NULL);
	crash_count++;
}

TEST(a_kill_at_any_call_leaves_the_picture_whole_and_owed_or_absent)
{
	unsigned present = 0;

	assert_ok(volume_make_reserve(&bare.disk.volume));
	fake_disk_limit_writes(10);
	fake_disk_before_each(keep_as_if_killed);
	assert_ok(put(1));
	keep_as_if_killed("");

	for (unsigned i = 0; i < crash_count; i++) {
		char name[32];

		text_format(name, sizeof(name), "crash%u", i);
		reopen(name);
		unsigned count = audit(name);
		assert_in_range(count, present, 1);
		assert_true(i > 0 || count == 0);
		present = count;
	}
	assert_int_equal(present, 1);
}

/* Returns whether the write got as far as the Nth call. */
static bool put_with_failure(void (*arm)(unsigned nth, int code), unsigned nth, int code)
{
	start_afresh();
	arm(nth, code);
	int r = put(1);
	if (fake_disk_failures() == 0)
		return false;
	if (r < 0)
		assert_contains(bare.error.text, "the disk ");

	/* The same run must be able to go on, once the disk is well again. */
	fake_disk_reset();
	assert_ok(put(2));
	reopen("store");
	unsigned count = audit("store");
	assert_int_equal(count, 1 + scratch_exists(FINAL));
	if (r >= 0 || arm == fake_disk_fail)
		assert_int_equal(scratch_exists(FINAL), r >= 0);
	return true;
}

TEST(a_failure_of_any_one_call_is_reported_or_harmless)
{
	unsigned nth = 1;

	while (put_with_failure(fake_disk_fail, nth, EIO))
		nth++;
	assert_true(nth > 12);
}

TEST(a_disk_that_fills_up_at_any_call_damages_nothing)
{
	unsigned nth = 1;

	while (put_with_failure(fake_disk_fail_from, nth, ENOSPC))
		nth++;
	assert_true(nth > 12);
}

TEST(a_first_start_that_fails_at_any_call_can_be_repeated)
{
	unsigned nth = 0;

	for (bool failed = true; failed;) {
		bare_close(&bare);
		scratch_remove("store");
		fake_disk_reset();
		fake_disk_fail_from(++nth, EIO);
		int r = try_open("store");
		failed = fake_disk_failures() > 0;
		assert_true(r >= 0 || failed);

		reopen("store");
		assert_ok(put(1));
		assert_int_equal(audit("store"), 1);
	}
	assert_true(nth > 5);
}

static void assert_refused_untouched(int code, const char *words)
{
	CLEANUP(blob_unrefp) struct blob *before = scratch_read("store/index.db");

	fake_disk_reset();
	assert_fails(try_open("store"), code);
	assert_contains(bare.error.text, words);
	bare_close(&bare);
	assert_lacks(fake_disk_journal(), "index.db");

	CLEANUP(blob_unrefp) struct blob *after = scratch_read("store/index.db");
	assert_int_equal(after->size, before->size);
	assert_memory_equal(after->data, before->data, before->size);
}

TEST(an_index_from_a_later_camd_is_refused_untouched)
{
	assert_ok(sql_script(sql, "PRAGMA user_version = 99"));
	bare_close(&bare);
	assert_refused_untouched(ENOTSUP, "version 99");
}

TEST(the_log_of_a_later_camd_that_was_killed_is_left_as_it_is)
{
	assert_ok(sql_script(sql, "PRAGMA user_version = 99"));
	sqlite3_db_config(sql->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	bare_close(&bare);
	assert_refused_untouched(ENOTSUP, "Upgrade camd");
	assert_true(scratch_exists("store/index.db-wal"));
}

TEST(an_index_that_is_no_database_is_set_aside_and_rebuilt)
{
	assert_ok(put(1));
	bare_close(&bare);
	scratch_write("store/index.db", "Not a database, but long enough to be mistaken for one.");
	reopen("store");
	assert_int_equal(audit("store"), 1);

	CLEANUP(blob_unrefp) struct blob *kept = scratch_read("store/index.db.damaged");
	assert_contains((char *)kept->data, "Not a database");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		disk_test(debts_then_bytes_then_name_are_each_synced_before_the_next),
		disk_test(a_folders_parents_are_synced_once_in_each_run),
		disk_test(a_folder_that_a_user_deleted_is_made_and_synced_again),
		disk_test(a_delivery_mark_costs_no_sync),
		disk_test(a_picture_takes_one_transaction_and_the_next_settles_it),
		disk_test(a_transaction_that_fails_leaves_the_settling_to_the_next),
		disk_test(a_picture_in_a_known_folder_makes_no_folder_and_removes_nothing),
		disk_test(a_files_time_is_when_its_picture_was_taken),
		disk_test(a_file_of_the_same_name_is_never_overwritten),
		disk_test(a_row_without_a_file_is_dropped_at_the_next_start),
		disk_test(a_temporary_file_is_removed_at_the_next_start),
		disk_test(a_file_that_got_its_name_is_synced_and_kept_at_the_next_start),
		disk_test(a_file_in_place_of_a_folder_does_not_keep_the_store_from_opening),
		disk_test(a_start_leaves_settled_pictures_alone),
		disk_test(a_kill_at_any_call_leaves_the_picture_whole_and_owed_or_absent),
		disk_test(a_failure_of_any_one_call_is_reported_or_harmless),
		disk_test(a_disk_that_fills_up_at_any_call_damages_nothing),
		disk_test(a_first_start_that_fails_at_any_call_can_be_repeated),
		disk_test(an_index_from_a_later_camd_is_refused_untouched),
		disk_test(the_log_of_a_later_camd_that_was_killed_is_left_as_it_is),
		disk_test(an_index_that_is_no_database_is_set_aside_and_rebuilt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
