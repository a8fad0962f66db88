/* The store as tasks see it: pictures, debts and ids. */
#include <inttypes.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include "base/tasks.h"
#include "image/image.h"
#include "store/store.h"
#include "support/fake-disk.h"
#include "support/in-task.h"
#include "support/owed.h"
#include "support/scratch.h"

#define ARCHIVE(name)                            \
	{                                        \
		name, .wants_latest_only = false \
	}
#define LATEST(name)                            \
	{                                       \
		name, .wants_latest_only = true \
	}

/* Closes the store and opens it again, with these uplinks. */
#define RESTART(...)                                                             \
	do {                                                                     \
		const struct uplink_account uplink_accounts[] = { __VA_ARGS__ }; \
		restart(uplink_accounts, ARRAY_SIZE(uplink_accounts));           \
	} while (0)

#define store_test(test) cmocka_unit_test_setup_teardown(test, enter, leave)

static struct store *store;
static struct error error;

static struct store *new_store(void)
{
	struct scratch_path directory = scratch_path("var/store");
	struct store *made = NULL;

	assert_ok(store_new(&(struct store_settings){ .directory = directory.text }, &made));
	return made;
}

/* The virtual clock moves only once the disk has nothing to do. */
static void settle(void)
{
	assert_ok(task_sleep_ms(1, "the disk"));
}

static void stop(void)
{
	store_free(TAKE(store));
	settle();
}

static void restart(const struct uplink_account *uplink_accounts, size_t count)
{
	stop();
	store = new_store();
	assert_that(store_open(store, uplink_accounts, count, &error) == 0, "%s", error.text);
}

static int enter(void **state)
{
	scratch_enter(state);
	fake_disk_reset();
	RESTART(ARCHIVE("nas"));
	return 0;
}

static int leave(void **state)
{
	stop();
	return scratch_leave(state);
}

static int64_t take_id(void)
{
	int64_t id;

	assert_ok(store_take_id(store, &id, &error));
	return id;
}

/* A picture's content is its path. */
static int try_put(struct picture *picture)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = blob_new(0);

	TRY(store_take_id(store, &picture->id, &error));
	picture_name(picture, "roof");
	TRY(blob_append(jpeg, picture->path, strlen(picture->path)));
	picture->bytes = (int64_t)jpeg->size;
	return store_put(store, picture, jpeg, &error);
}

static struct picture put(struct picture picture)
{
	assert_ok(try_put(&picture));
	return picture;
}

static void put_several(int count)
{
	while (count-- > 0)
		put((struct picture){ 0 });
}

static struct scratch_path file_of(const struct picture *picture)
{
	struct scratch_path path = scratch_path("var/store/");

	text_append(path.text, sizeof(path.text), "%s", picture->path);
	return path;
}

static int read_owed(const char *uplink, struct picture *picture)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;

	TRY(store_read_owed(store, uplink, picture, &jpeg, &error));
	assert_string_equal((char *)jpeg->data, picture->path);
	return 0;
}

/* Delivers all that is pending, and asserts which ids that was. */
static void assert_delivers(const char *uplink, const char *expected)
{
	int64_t pending = store_account(store, uplink).pending;
	struct picture picture;
	char ids[64] = "";
	int r;

	while ((r = read_owed(uplink, &picture)) == 0) {
		text_append(ids, sizeof(ids), "%s%" PRId64, ids[0] ? " " : "", picture.id);
		assert_ok(store_mark_delivered(store, uplink, picture.id, &error));
		assert_int_equal(store_account(store, uplink).pending, --pending);
	}
	assert_fails(r, ENODATA);
	assert_int_equal(pending, 0);
	assert_string_equal(ids, expected);
}

TEST(a_new_store_is_empty)
{
	assert_int_equal(store_ledger(store)->totals.pictures, 0);
	assert_null(store_newest(store));
	assert_true(store_account(store, "nas").configured);
	assert_false(store_account(store, "other").configured);
	assert_delivers("nas", "");
}

TEST(all_that_is_known_of_a_picture_survives_a_restart)
{
	struct picture picture = {
		.taken = { 1798215663250, .utc_offset = -12600 },
		.trigger = TRIGGER_BUTTON,
		.committed = true,
	};
	struct picture again;

	text_format(picture.note, sizeof(picture.note), "'); --\n\"caf\u00e9\"%1010d", 1);
	assert_int_equal(strlen(picture.note), NOTE_MAX);
	picture = put(picture);
	RESTART(ARCHIVE("nas"));

	assert_ok(read_owed("nas", &again));
	assert_int_equal(again.taken.unix_ms, picture.taken.unix_ms);
	assert_int_equal(again.taken.utc_offset, picture.taken.utc_offset);
	assert_int_equal(again.bytes, picture.bytes);
	assert_int_equal(again.trigger, TRIGGER_BUTTON);
	assert_true(again.committed);
	assert_string_equal(again.camera, "roof");
	assert_string_equal(again.note, picture.note);
	assert_string_equal(store_newest(store)->path, picture.path);
	assert_int_equal(store_ledger(store)->totals.pictures, 1);
	assert_int_equal(store_ledger(store)->totals.bytes, picture.bytes);
}

TEST(each_archive_is_owed_every_picture_oldest_first)
{
	RESTART(ARCHIVE("nas"), ARCHIVE("cloud"));
	put_several(3);
	assert_ok(store_mark_delivered(store, "nas", 2, &error));
	RESTART(ARCHIVE("nas"), ARCHIVE("cloud"));
	assert_delivers("nas", "1 3");
	assert_delivers("cloud", "1 2 3");
	assert_int_equal(store_ledger(store)->totals.pictures, 3);
}

TEST(a_latest_uplink_is_owed_only_the_newest)
{
	RESTART(ARCHIVE("nas"), LATEST("web"));
	put_several(1);
	assert_ok(store_mark_rejected(store, "web", 1, &error));
	put_several(2);
	assert_int_equal(store_account(store, "web").rejected, 0);
	assert_delivers("web", "3");
	assert_delivers("nas", "1 2 3");
}

TEST(a_mark_for_a_picture_that_was_superseded_or_marked_changes_nothing)
{
	RESTART(LATEST("web"));
	put_several(2);
	assert_ok(store_mark_delivered(store, "web", 1, &error));
	assert_ok(store_mark_delivered(store, "web", 1, &error));
	assert_ok(store_mark_rejected(store, "web", 1, &error));
	assert_int_equal(store_account(store, "web").rejected, 0);
	assert_delivers("web", "2");
}

TEST(a_picture_that_could_not_be_written_supersedes_nothing)
{
	struct picture blocked = { .id = 2 };

	RESTART(LATEST("web"));
	put_several(1);
	picture_name(&blocked, "roof");
	scratch_write(file_of(&blocked).text, "in the way");
	assert_fails(try_put(&blocked), EIO);
	assert_contains(error.text, "in the way");
	assert_int_equal(store_newest(store)->id, 1);
	assert_delivers("web", "1");
}

TEST(an_uplink_that_skips_one_trigger_is_owed_each_other_known_one)
{
	for (enum trigger skipped = 0; skipped < TRIGGER_UNKNOWN; skipped++) {
		RESTART({ "nas", .unwanted = 1U << skipped });
		for (enum trigger each = 0; each <= TRIGGER_UNKNOWN; each++) {
			int64_t before = store_account(store, "nas").pending;

			put((struct picture){ .trigger = each });
			assert_int_equal(store_account(store, "nas").pending - before,
					 each == TRIGGER_UNKNOWN ? skipped == TRIGGER_MOTION
								 : each != skipped);
		}
	}
}

TEST(a_new_uplink_is_owed_the_pictures_from_then_on)
{
	put_several(2);
	RESTART(ARCHIVE("nas"), ARCHIVE("cloud"));
	put_several(1);
	assert_delivers("cloud", "3");
}

TEST(an_uplink_that_leaves_keeps_its_debts_and_gets_no_more)
{
	RESTART(ARCHIVE("nas"), LATEST("web"));
	put_several(2);
	RESTART(ARCHIVE("cloud"));
	put_several(1);
	assert_false(store_account(store, "nas").configured);
	assert_int_equal(store_account(store, "nas").pending, 2);
	assert_int_equal(store_account(store, "web").pending, 1);

	RESTART(ARCHIVE("nas"));
	put_several(1);
	assert_delivers("nas", "1 2 4");
}

TEST(an_uplink_that_leaves_without_debts_is_forgotten)
{
	put_several(1);
	assert_delivers("nas", "1");
	restart(NULL, 0);
	assert_int_equal(store_ledger(store)->account_count, 0);
}

TEST(a_rejected_picture_is_passed_over_until_it_is_retried)
{
	put_several(3);
	assert_ok(store_mark_rejected(store, "nas", 1, &error));
	assert_ok(store_mark_rejected(store, "nas", 1, &error));
	restart(NULL, 0);
	RESTART(ARCHIVE("nas"));
	assert_int_equal(store_account(store, "nas").rejected, 1);
	assert_delivers("nas", "2 3");

	assert_ok(store_retry_rejected(store, "nas", &error));
	assert_int_equal(store_account(store, "nas").rejected, 0);
	assert_delivers("nas", "1");
}

TEST(a_file_that_a_user_deleted_is_noted_and_skipped)
{
	struct picture picture = put((struct picture){ 0 });

	put_several(1);
	scratch_remove(file_of(&picture).text);
	assert_fails(read_owed("nas", &picture), ESTALE);
	assert_int_equal(picture.id, 1);
	assert_int_equal(store_ledger(store)->totals.pictures, 1);
	assert_delivers("nas", "2");
}

TEST(the_newest_picture_is_never_one_that_is_known_to_be_gone)
{
	put_several(1);
	assert_delivers("nas", "1");
	struct picture picture = put((struct picture){ 0 });

	scratch_remove(file_of(&picture).text);
	assert_fails(read_owed("nas", &picture), ESTALE);
	assert_int_equal(store_newest(store)->id, 1);
}

TEST(a_file_that_cannot_be_read_stays_owed)
{
	struct picture picture = put((struct picture){ 0 });

	assert_ok(truncate(file_of(&picture).text, IMAGE_MAX_BYTES + 1));
	assert_fails(read_owed("nas", &picture), EBADMSG);
	assert_int_equal(picture.id, 1);
	assert_int_equal(store_account(store, "nas").pending, 1);
}

TEST(no_id_is_used_again_after_its_picture_is_gone)
{
	struct picture picture = put((struct picture){ 0 });

	scratch_remove(file_of(&picture).text);
	assert_fails(read_owed("nas", &picture), ESTALE);
	assert_int_equal(store_ledger(store)->totals.highest_id, 1);
	RESTART(ARCHIVE("nas"));
	assert_int_equal(take_id(), 2);
}

TEST(no_id_is_used_again_although_it_made_no_picture)
{
	assert_int_equal(take_id(), 1);
	assert_int_equal(take_id(), 2);
	RESTART(ARCHIVE("nas"));
	assert_int_equal(take_id(), 3);
}

TEST(the_outcome_of_a_commit_survives_a_restart)
{
	struct record record;

	RESTART(ARCHIVE("nas"), ARCHIVE("cloud"));
	put((struct picture){ .committed = true });
	put((struct picture){ .committed = false });
	assert_ok(store_mark_delivered(store, "nas", 1, &error));
	RESTART(ARCHIVE("cloud"));

	assert_ok(store_find(store, 1, &record, &error));
	assert_int_equal(record.receipts.count, 2);
	for (size_t i = 0; i < record.receipts.count; i++)
		assert_string_equal(record.receipts.entries[i].uplink,
				    record.receipts.entries[i].delivered ? "nas" : "cloud");
	assert_ok(store_find(store, 2, &record, &error));
	assert_false(record.picture.committed);
	assert_fails(store_find(store, 3, &record, &error), ENODATA);
}

TEST(a_second_store_is_locked_out_until_the_first_is_closed)
{
	struct store *second = new_store();

	assert_fails(store_open(second, NULL, 0, &error), EBUSY);
	assert_contains(error.text, "var/store: another camd is using it");
	assert_ok(store_close(second));
	store_free(second);
	put_several(1);

	assert_ok(store_close(store));
	assert_fails(try_put(&(struct picture){ 0 }), ESHUTDOWN);
	second = new_store();
	assert_ok(store_open(second, NULL, 0, &error));
	assert_int_equal(store_account(second, "nas").pending, 1);
	store_free(second);
}

TEST(a_program_that_is_just_starting_does_not_keep_a_closed_store_locked)
{
	struct store *second = new_store();
	pid_t program = fork();

	if (program == 0)
		_exit(pause());
	assert_true(program > 0);
	int r = store_close(store) ?: store_open(second, NULL, 0, &error);
	kill(program, SIGKILL);
	waitpid(program, NULL, 0);
	store_free(second);
	assert_ok(r);
}

static int stuck_fd;
static sem_t thaw;

static void freeze_at_rename(const char *call)
{
	if (!text_starts_with(call, "rename var/store/pictures"))
		return;
	fake_disk_before_each(NULL);
	eventfd_write(stuck_fd, 1);
	sem_wait(&thaw);
}

static int run_put(void *arg)
{
	(void)arg;
	return try_put(&(struct picture){ 0 });
}

static int run_mark(void *arg)
{
	(void)arg;
	return store_mark_delivered(store, "nas", 1, &error);
}

/* Begins a write that hangs on the disk, and `behind` after it. Cancels both, and thaws. */
static void cancel_on_frozen_disk(int (*behind)(void *arg))
{
	CLEANUP(closep) int fd = stuck_fd = eventfd(0, EFD_NONBLOCK);

	sem_init(&thaw, 0, 0);
	fake_disk_before_each(freeze_at_rename);
	CLEANUP(task_unrefp) struct task *first = spawn(run_put, NULL);
	CLEANUP(task_unrefp) struct task *second = spawn(behind, NULL);
	assert_ok(task_wait_fd(fd, TASK_READABLE, "the disk to freeze"));

	task_cancel(first);
	task_cancel(second);
	assert_fails(task_join(first), ECANCELED);
	assert_fails(task_join(second), ECANCELED);
	sem_post(&thaw);
	settle();
}

TEST(a_cancel_lets_a_write_under_way_finish_and_withdraws_one_that_waits)
{
	cancel_on_frozen_disk(run_put);
	assert_int_equal(scratch_walk("var/store/pictures", NULL, NULL), 1);
	assert_non_null(store_newest(store));
	assert_delivers("nas", "1");
}

TEST(a_delivery_mark_takes_effect_although_it_is_cancelled)
{
	put_several(1);
	cancel_on_frozen_disk(run_mark);
	assert_delivers("nas", "2");
}

static int await_debt(void *arg)
{
	(void)arg;
	while (store_account(store, "nas").pending == 0)
		TRY(task_event_wait(store_changed(store), "a debt"));
	return 0;
}

TEST(a_new_debt_is_news)
{
	CLEANUP(task_unrefp) struct task *uplink = spawn(await_debt, NULL);

	settle();
	put_several(1);
	settle();
	assert_false(task_cancel(uplink));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		store_test(a_new_store_is_empty),
		store_test(all_that_is_known_of_a_picture_survives_a_restart),
		store_test(each_archive_is_owed_every_picture_oldest_first),
		store_test(a_latest_uplink_is_owed_only_the_newest),
		store_test(a_mark_for_a_picture_that_was_superseded_or_marked_changes_nothing),
		store_test(a_picture_that_could_not_be_written_supersedes_nothing),
		store_test(an_uplink_that_skips_one_trigger_is_owed_each_other_known_one),
		store_test(a_new_uplink_is_owed_the_pictures_from_then_on),
		store_test(an_uplink_that_leaves_keeps_its_debts_and_gets_no_more),
		store_test(an_uplink_that_leaves_without_debts_is_forgotten),
		store_test(a_rejected_picture_is_passed_over_until_it_is_retried),
		store_test(a_file_that_a_user_deleted_is_noted_and_skipped),
		store_test(the_newest_picture_is_never_one_that_is_known_to_be_gone),
		store_test(a_file_that_cannot_be_read_stays_owed),
		store_test(no_id_is_used_again_after_its_picture_is_gone),
		store_test(no_id_is_used_again_although_it_made_no_picture),
		store_test(the_outcome_of_a_commit_survives_a_restart),
		store_test(a_second_store_is_locked_out_until_the_first_is_closed),
		store_test(a_program_that_is_just_starting_does_not_keep_a_closed_store_locked),
		store_test(a_cancel_lets_a_write_under_way_finish_and_withdraws_one_that_waits),
		store_test(a_delivery_mark_takes_effect_although_it_is_cancelled),
		store_test(a_new_debt_is_news),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
