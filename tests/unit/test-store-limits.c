/* Which pictures the limits on size and free space give up, and which they never do. */
#include "support/rig.h"

#define PICTURE (200 * KIB)

/* What the store keeps free beyond min_free, for its index and a picture's folder. */
#define OVERHEAD (64 * KIB)

static void start_with(int count)
{
	rig.picture_size = PICTURE;
	rig_start();
	rig_take(count);
}

/* Others fill the disk until it lacks that many pictures' room above the margin. */
static void lack(int pictures, int64_t margin, int64_t disk_size)
{
	rig_settle();
	fake_volume_set(disk_size, margin + OVERHEAD - pictures * PICTURE + PICTURE / 2);
}

static void assert_full(const char *words)
{
	assert_fails(rig_try_take(), ENOSPC);
	assert_contains(rig.error.text, words);
	assert_contains(store_problem(rig.store), words);
}

TEST(without_limits_nothing_goes)
{
	start_with(3);
	rig_deliver("nas", 3);
	rig_pass(1000 * DAY);
	rig_take(1);
	assert_string_equal(rig_files(), "1-4");
}

TEST(max_size_is_filled_to_the_byte_and_then_the_oldest_go)
{
	rig.uplinks = "";
	rig.settings.max_size = 3 * PICTURE;
	start_with(3);
	assert_string_equal(rig_files(), "1-3");
	rig_take(1);
	assert_string_equal(rig_files(), "2-4");
	rig.picture_size++;
	rig_take(1);
	assert_string_equal(rig_files(), "4-5");
	assert_int_equal(rig_logged("\n"), 1);
	assert_int_equal(rig_logged("max_size deletes pictures that are the only copy"), 1);
	assert_int_equal(store_ledger(rig.store)->only_copies_deleted, 3);
	rig_pass(DAY);
	rig_pass(DAY);
	assert_int_equal(rig_logged("deleted 2 more pictures that no archive had, and 3 since"), 1);
}

TEST(max_size_passes_over_what_is_owed_or_rejected)
{
	rig.uplinks = "nas cloud";
	rig.settings.max_size = 3 * PICTURE;
	start_with(3);
	assert_ok(store_mark_rejected(rig.store, "nas", 1, &rig.error));
	rig_deliver("nas", 2);
	rig_deliver("cloud", 2);
	rig_take(1);
	assert_string_equal(rig_files(), "1 3-4");
	assert_full("take all of max_size");
	assert_string_equal(rig_files(), "1 3-4");
}

TEST(a_full_store_says_so_once_and_gets_over_it_by_itself)
{
	rig.settings.max_size = 2 * PICTURE;
	start_with(2);
	for (int i = 0; i < 3; i++) {
		assert_full("it is full");
		rig_idle(MINUTE);
	}
	rig_deliver("nas", 1);
	rig_idle(11 * SECOND);
	assert_null(store_problem(rig.store));
	assert_int_equal(rig_logged("it is full"), 1);
	assert_int_equal(rig_logged("works again"), 1);
}

TEST(a_lowered_limit_is_reached_in_batches_without_a_new_picture)
{
	rig.uplinks = "";
	rig_start();
	rig_take(200);
	rig.settings.max_size = 10 * rig.picture_size;
	rig_open();
	assert_in_range(store_ledger(rig.store)->totals.pictures, 11, 199);
	assert_string_equal(rig_files(), "191-200");
}

TEST(min_free_is_bytes_or_a_share_or_the_smaller_of_both)
{
	static const struct {
		struct margin min_free;
		int64_t disk_size;
		int64_t kept;
	} cases[] = {
		{ { .bytes = 5 * MIB }, GIB, 5 * MIB }, { { .share = 0.25 }, 64 * GIB, 16 * GIB },
		{ { 0.05, GIB }, 100 * MIB, 5 * MIB },	{ { 0.05, GIB }, 500 * GIB, GIB },
		{ { 0, 0 }, GIB, 256 * KIB },
	};

	FOR_EACH_CASE (each, cases) {
		rig_reset();
		rig.settings.min_free = each->min_free;
		start_with(3);
		rig_deliver("nas", 3);
		lack(-1, each->kept, each->disk_size);
		rig_take(1);
		assert_string_equal(rig_files(), "1-4");
		lack(0, each->kept, each->disk_size);
		rig_take(1);
		assert_string_equal(rig_files(), "2-5");
		assert_true(fake_volume_free() >= each->kept);
	}
}

TEST(room_is_made_and_synced_before_the_write)
{
	start_with(2);
	rig_deliver("nas", 2);
	lack(0, 256 * KIB, GIB);
	fake_disk_reset();
	rig_take(1);

	const char *rest =
		strstr(fake_disk_journal(), "unlink store/pictures/2026-12-25/000000001");
	assert_contains(rest, ".jpg\nsync store/pictures/2026-12-25\n");
	assert_contains(rest, "create store/pictures/2026-12-25/.000000003.part");
}

TEST(min_free_takes_only_pictures_that_an_archive_has)
{
	rig.settings.min_free.bytes = 5 * MIB;
	rig.uplinks = "";
	start_with(1);
	rig.uplinks = "nas web";
	start_with(1);
	rig_deliver("web", 1);
	assert_ok(store_forget(rig.store, "nas", &(int64_t){ 0 }, &rig.error));
	rig_take(2);
	rig_deliver("nas", 1);
	lack(0, 5 * MIB, GIB);
	rig_take(1);
	assert_string_equal(rig_files(), "1-2 4-5");
	assert_full("the disk is full");
	assert_string_equal(rig_files(), "1-2 4-5");
}

TEST(min_free_is_kept_when_others_fill_the_disk_and_no_picture_comes)
{
	rig.settings.min_free.bytes = 5 * MIB;
	start_with(4);
	rig_deliver("nas", 4);
	lack(2, 5 * MIB, GIB);
	rig_idle(HOUR);
	assert_string_equal(rig_files(), "3-4");
	assert_null(store_problem(rig.store));
}

TEST(overwrite_takes_archived_pictures_first_and_then_the_oldest)
{
	rig.settings.min_free.bytes = 5 * MIB;
	rig.settings.when_full = WHEN_FULL_OVERWRITE;
	start_with(3);
	assert_ok(store_mark_delivered(rig.store, "nas", 2, &rig.error));
	lack(0, 5 * MIB, GIB);
	rig_take(1);
	assert_string_equal(rig_files(), "1 3-4");
	assert_int_equal(store_ledger(rig.store)->overwritten, 0);
	rig_take(2);
	assert_string_equal(rig_files(), "4-6");
	assert_string_equal(rig_owed("nas"), "4-6");
	assert_int_equal(store_ledger(rig.store)->overwritten, 2);
	assert_int_equal(rig_logged("new pictures replace the oldest"), 1);
}

TEST(overwrite_takes_nothing_without_a_new_picture_or_where_all_would_not_do)
{
	rig.settings.min_free.bytes = 5 * MIB;
	rig.settings.when_full = WHEN_FULL_OVERWRITE;
	start_with(3);
	lack(1, 5 * MIB, GIB);
	rig_idle(HOUR);
	assert_null(store_problem(rig.store));
	lack(3, 5 * MIB, GIB);
	assert_full("the disk is full");
	assert_string_equal(rig_files(), "1-3");
}

TEST(nothing_else_overwrites_unasked)
{
	static const struct {
		const char *uplinks;
		enum when_full when_full;
	} cases[] = { { "", WHEN_FULL_AUTO },
		      { "nas web", WHEN_FULL_AUTO },
		      { "web", WHEN_FULL_AUTO },
		      { "web", WHEN_FULL_STOP } };

	FOR_EACH_CASE (each, cases) {
		rig_reset();
		rig.uplinks = each->uplinks;
		rig.settings.when_full = each->when_full;
		start_with(3);
		assert_ok(store_forget(rig.store, "nas", &(int64_t){ 0 }, &rig.error));
		lack(0, 256 * KIB, GIB);
		assert_full("the disk is full");
		assert_string_equal(rig_files(), "1-3");
	}
}

TEST(a_picture_that_a_backup_links_to_makes_no_room)
{
	start_with(0);
	assert_ok(link(rig_file((struct picture[]){ rig_take(1) }).text, "backup.jpg"));
	rig_take(2);
	rig_deliver("nas", 3);
	lack(0, 256 * KIB, GIB);
	rig_take(1);
	assert_string_equal(rig_files(), "1 3-4");
}

static void back_up(const char *path, void *arg)
{
	(void)arg;
	assert_ok(link(path, strrchr(path, '/') + 1));
}

static void remove_backup(const char *path, void *arg)
{
	(void)arg;
	assert_ok(unlink(strrchr(path, '/') + 1));
}

TEST(a_store_that_a_backup_links_to_stays_whole_until_the_links_go)
{
	for (enum when_full when_full = 0; when_full <= WHEN_FULL_OVERWRITE; when_full++) {
		rig_reset();
		rig.settings.when_full = when_full;
		start_with(3);
		rig_deliver("nas", 3);
		rig_settle();
		scratch_walk("store/pictures", back_up, NULL);
		lack(0, 256 * KIB, GIB);
		assert_full("other hard links");
		assert_string_equal(rig_files(), "1-3");

		scratch_walk("store/pictures", remove_backup, NULL);
		rig_take(1);
		assert_string_equal(rig_files(), "2-3 5");
	}
}

TEST(nothing_goes_where_all_that_may_would_not_make_the_room)
{
	rig.settings.min_free.bytes = 5 * MIB;
	start_with(4);
	rig_deliver("nas", 2);
	lack(2, 5 * MIB, GIB);
	assert_full("Uplink nas is owed the most");
	lack(20, 5 * MIB, GIB);
	assert_full("would be without any picture");
	rig_idle(HOUR);
	assert_string_equal(rig_files(), "1-4");
}

/* As a snapshot of the file system does. */
static void keep_what_is_deleted(const char *call)
{
	if (text_starts_with(call, "unlink store/pictures") && strstr(call, ".jpg"))
		fake_volume_set(GIB, fake_volume_free() - PICTURE);
}

TEST(deleting_stops_when_it_frees_nothing_and_goes_on_when_it_does)
{
	rig.settings.min_free.bytes = 5 * MIB;
	start_with(30);
	rig_deliver("nas", 30);
	lack(0, 5 * MIB, GIB);
	fake_disk_before_each(keep_what_is_deleted);
	for (int i = 0; i < 20; i++)
		rig_try_take();
	assert_full("deleting pictures frees nothing");
	assert_true(text_starts_with(rig_files(), "9-"));

	fake_disk_reset();
	rig_pass(MINUTE);
	rig_take(1);
	assert_null(store_problem(rig.store));
}

static void protect_first(const char *call)
{
	if (text_starts_with(call, "unlink store/pictures/2026-12-25/000000001_"))
		fake_disk_fail(1, EPERM);
}

TEST(a_protected_picture_stays_listed_and_counted)
{
	rig.uplinks = "";
	rig.settings.max_size = 3 * PICTURE;
	start_with(3);
	rig_settle();
	fake_disk_before_each(protect_first);
	rig_take(3);
	assert_string_equal(rig_files(), "1 5-6");
	assert_int_equal(store_ledger(rig.store)->totals.bytes, 3 * PICTURE);
	assert_ok(store_find(rig.store, 1, &(struct record){ 0 }, &rig.error));
	assert_int_equal(rig_logged("is protected from deletion"), 1);
}

TEST(a_full_store_names_why_its_pictures_are_the_only_copy)
{
	static const struct {
		struct uplink_account uplink_account;
		const char *words;
	} cases[] = {
		{ { "nas", .wants_latest_only = true }, "No uplink is an archive" },
		{ { "nas", .may_discard = true }, "set keeps = yes" },
		{ { "nas", .shrinks = true }, "because of shrink_to" },
		{ { "nas", .unwanted = 1 }, "because of its key only" },
		{ { .name = "nas" }, "camctl resend nas" },
	};

	FOR_EACH_CASE (each, cases) {
		rig_reset();
		rig.uplinks = "";
		start_with(3);
		assert_ok(store_reconfigure(rig.store, &rig.settings, &each->uplink_account, 1));
		lack(0, 256 * KIB, GIB);
		assert_full(each->words);
	}
}

TEST(a_forecast_tells_what_new_limits_then_do)
{
	struct forecast told;
	struct forecast peeked;

	start_with(2);
	rig_deliver("nas", 1);
	assert_ok(store_forget(rig.store, "nas", &(int64_t){ 0 }, &rig.error));
	rig_pass(2 * DAY);
	rig_take(4);
	rig_deliver("nas", 3);
	rig.settings.max_age = DAY;
	rig.settings.max_size = 3 * PICTURE;

	struct proposal proposal = { .settings = rig.settings };
	assert_ok(store_forecast(rig.store, &proposal, &told, &rig.error));
	assert_ok(forecast_peek(&proposal, &peeked, &rig.error));
	assert_memory_equal(told.deleted, peeked.deleted, sizeof(told.deleted));
	assert_int_equal(told.deleted[LIMIT_MAX_AGE].pictures, 2);
	assert_int_equal(told.deleted[LIMIT_MAX_AGE].only_copies, 1);
	assert_int_equal(told.deleted[LIMIT_MAX_SIZE].pictures, 1);
	assert_string_equal(rig_files(), "1-6");
	rig_start();
	assert_string_equal(rig_files(), "4-6");
}

TEST(a_disk_that_is_out_of_inodes_is_full)
{
	start_with(3);
	rig_deliver("nas", 1);
	rig_settle();
	fake_volume_set(GIB, GIB / 2);
	fake_volume_set_inodes(3);
	rig_take(1);
	assert_string_equal(rig_files(), "2-4");
	assert_full("the disk is full");
}

TEST(deliveries_are_recorded_on_a_disk_that_others_have_filled)
{
	for (int restarts = 0; restarts < 2; restarts++) {
		rig_reset();
		rig.uplinks = "nas cloud";
		rig_start();
		rig_take(150);
		(restarts ? rig_stop : rig_start)();
		fake_volume_set(GIB, 0);
		if (restarts)
			rig_start();
		assert_full("the disk is full");

		rig_deliver("nas", 150);
		/* A log that is open has its room already. */
		assert_int_equal(scratch_exists("store/.reserve"), !restarts);
		rig_start();
		assert_string_equal(rig_owed("nas"), "");
		assert_string_equal(rig_owed("cloud"), "1-150");

		fake_volume_reset();
		rig_take(1);
		assert_true(scratch_exists("store/.reserve"));
	}
}

/* As on a file system that copies what it changes. */
static void refuse_writes_when_full(const char *call)
{
	if (text_starts_with(call, "write") && fake_volume_free() == 0)
		fake_disk_fail(1, ENOSPC);
}

TEST(a_clock_that_cannot_be_saved_does_not_keep_room_from_being_made)
{
	start_with(4);
	rig_deliver("nas", 4);
	rig_start();
	scratch_remove("store/.reserve");
	fake_volume_set(GIB, 0);
	fake_disk_before_each(refuse_writes_when_full);
	rig_pass(2 * HOUR);
	assert_null(store_problem(rig.store));
	rig_take(1);
}

TEST(the_room_that_is_left_counts_what_may_be_deleted)
{
	rig.settings.min_free.bytes = 5 * MIB;
	start_with(3);
	rig_settle();
	fake_volume_set(GIB, 15 * MIB + OVERHEAD);
	rig_deliver("nas", 2);
	assert_in_range(store_ledger(rig.store)->room, 10 * MIB + 2 * PICTURE - OVERHEAD,
			10 * MIB + 2 * PICTURE);

	rig.settings.max_size = 5 * PICTURE;
	rig_start();
	assert_int_equal(store_ledger(rig.store)->room, 4 * PICTURE);
}

TEST(an_emptied_folder_goes_unless_it_holds_somebody_elses_file)
{
	rig.uplinks = "";
	rig.settings.max_size = PICTURE;
	start_with(1);
	scratch_write("store/pictures/2026-12-25/notes.txt", "mine");
	for (int day = 0; day < 2; day++) {
		rig_pass(DAY);
		rig_take(1);
	}
	assert_string_equal(rig_files(), "3");
	assert_true(scratch_exists("store/pictures/2026-12-25/notes.txt"));
	assert_false(scratch_exists("store/pictures/2026-12-26"));
}

TEST(the_daily_audit_forgets_what_was_deleted_by_hand)
{
	rig.picture_size = 10;
	rig_start();
	rig_take(520);
	fake_board_pass(12 * HOUR);
	rig_take(2);
	scratch_remove("store/pictures/2026-12-25");
	rig_pass(11 * HOUR);
	assert_int_equal(store_ledger(rig.store)->totals.pictures, 522);

	rig_pass(HOUR);
	assert_int_equal(store_ledger(rig.store)->totals.pictures, 2);
	assert_int_equal(store_ledger(rig.store)->totals.bytes, 20);
	assert_string_equal(rig_owed("nas"), "521-522");
	assert_string_equal(rig_log(),
			    "The store no longer lists 520 pictures that somebody removed.\n");
}

TEST(a_full_store_finds_the_room_that_was_made_by_hand)
{
	rig.picture_size = 10;
	rig.settings.max_size = 5200;
	rig_start();
	struct picture last = rig_take(520);

	assert_full("it is full");
	scratch_remove(rig_file(&last).text);
	rig_idle(11 * SECOND);
	assert_null(store_problem(rig.store));
	rig_take(1);
	assert_string_equal(rig_files(), "1-519 522");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(without_limits_nothing_goes),
		rig_test(max_size_is_filled_to_the_byte_and_then_the_oldest_go),
		rig_test(max_size_passes_over_what_is_owed_or_rejected),
		rig_test(a_full_store_says_so_once_and_gets_over_it_by_itself),
		rig_test(a_lowered_limit_is_reached_in_batches_without_a_new_picture),
		rig_test(min_free_is_bytes_or_a_share_or_the_smaller_of_both),
		rig_test(room_is_made_and_synced_before_the_write),
		rig_test(min_free_takes_only_pictures_that_an_archive_has),
		rig_test(min_free_is_kept_when_others_fill_the_disk_and_no_picture_comes),
		rig_test(overwrite_takes_archived_pictures_first_and_then_the_oldest),
		rig_test(overwrite_takes_nothing_without_a_new_picture_or_where_all_would_not_do),
		rig_test(nothing_else_overwrites_unasked),
		rig_test(a_picture_that_a_backup_links_to_makes_no_room),
		rig_test(a_disk_that_is_out_of_inodes_is_full),
		rig_test(deliveries_are_recorded_on_a_disk_that_others_have_filled),
		rig_test(a_clock_that_cannot_be_saved_does_not_keep_room_from_being_made),
		rig_test(the_room_that_is_left_counts_what_may_be_deleted),
		rig_test(an_emptied_folder_goes_unless_it_holds_somebody_elses_file),
		rig_test(the_daily_audit_forgets_what_was_deleted_by_hand),
		rig_test(a_full_store_finds_the_room_that_was_made_by_hand),
		rig_test(a_store_that_a_backup_links_to_stays_whole_until_the_links_go),
		rig_test(nothing_goes_where_all_that_may_would_not_make_the_room),
		rig_test(deleting_stops_when_it_frees_nothing_and_goes_on_when_it_does),
		rig_test(a_protected_picture_stays_listed_and_counted),
		rig_test(a_full_store_names_why_its_pictures_are_the_only_copy),
		rig_test(a_forecast_tells_what_new_limits_then_do),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
