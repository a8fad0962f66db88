/* The marks of a backlog's deliveries, which nobody waits for, are written together. */
#include "support/rig.h"

#define DEFERRAL_MS 50

static void mark(const char *uplink, int64_t id, bool was_shrunk)
{
	CLEANUP(store_call_unrefp) struct store_call *call = NULL;

	assert_ok(store_begin_mark(rig.store, uplink, id, was_shrunk, &call, &rig.error));
}

static int64_t read_after(int64_t after)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	struct picture picture;

	assert_ok(store_read_after(rig.store, "nas", after, &picture, &jpeg, &rig.error));
	return picture.id;
}

/* As an uplink does it. */
static void drain(int count)
{
	for (int64_t id = OWED_OLDEST; count-- > 0;) {
		id = read_after(id);
		mark("nas", id, false);
	}
}

static void start_with(int count)
{
	rig_start();
	rig_take(count);
	rig_settle();
}

TEST(marks_are_written_together_and_unasked_after_a_moment)
{
	start_with(5);
	fake_disk_reset();
	drain(2);
	rig_idle(DEFERRAL_MS - 1);
	mark("nas", 3, false);
	assert_string_equal(fake_disk_journal(), "");

	rig_idle(2);
	assert_int_equal(store_account(rig.store, "nas").pending, 2);
	assert_string_equal(rig_owed("nas"), "4-5");
}

TEST(reading_a_backlog_does_not_measure_the_disk)
{
	start_with(3);
	int64_t free_bytes = store_ledger(rig.store)->free_bytes;

	fake_disk_reset();
	fake_disk_watch_all();
	drain(3);
	assert_lacks(fake_disk_journal(), "measure");
	assert_int_equal(store_ledger(rig.store)->free_bytes, free_bytes);
}

TEST(a_crash_loses_the_marks_of_one_batch_at_most)
{
	start_with(70);
	drain(64);
	rig_kill();
	rig_start();
	assert_string_equal(rig_owed("nas"), "33-70");
}

TEST(each_mark_keeps_its_own_uplink_and_its_own_size)
{
	rig.uplinks = "nas cloud";
	start_with(3);
	mark("nas", 1, true);
	mark("cloud", 2, false);
	mark("nas", 3, true);
	store_flush_marks(rig.store);

	assert_string_equal(rig_owed("nas"), "2");
	assert_string_equal(rig_owed("cloud"), "1 3");
	assert_int_equal(rig_number("SELECT sum(id) FROM pictures WHERE archived"), 2);
}

TEST(waiting_for_a_mark_takes_no_time_and_covers_those_before)
{
	start_with(3);
	drain(1);

	msec_t began = task_now_ms();
	assert_ok(store_mark_delivered(rig.store, "nas", 2, &rig.error));
	assert_int_equal(task_now_ms(), began);
	assert_int_equal(store_account(rig.store, "nas").pending, 1);
}

TEST(the_oldest_that_is_owed_is_none_that_was_marked)
{
	start_with(3);
	drain(2);
	assert_int_equal(read_after(OWED_OLDEST), 3);
}

TEST(a_resend_is_not_undone_by_an_earlier_mark)
{
	int64_t count;

	start_with(3);
	drain(2);
	assert_ok(store_resend(rig.store, "nas", SINCE_EVER, &count, &rig.error));
	rig_idle(SECOND);
	assert_string_equal(rig_owed("nas"), "1-3");
}

TEST(a_mark_counts_by_the_settings_under_which_it_was_made)
{
	start_with(3);
	drain(2);
	assert_ok(store_reconfigure(rig.store, &rig.settings,
				    &(struct uplink_account){ "nas", .wants_latest_only = true },
				    1));
	rig_idle(SECOND);
	assert_int_equal(rig_number("SELECT count(*) FROM pictures WHERE archived"), 2);
}

TEST(closing_loses_no_mark_and_takes_no_more)
{
	start_with(3);
	drain(2);
	assert_ok(store_close(rig.store));
	assert_fails(store_mark_delivered(rig.store, "nas", 3, &rig.error), ESHUTDOWN);
	rig_start();
	assert_string_equal(rig_owed("nas"), "3");
}

TEST(the_checkpoint_follows_batches_that_do_not_end_on_its_period)
{
	start_with(130);
	drain(129);
	rig_settle();

	CLEANUP(blob_unrefp) struct blob *checkpoint = scratch_read(RIG_CHECKPOINT);
	assert_contains((const char *)checkpoint->data, "uplink nas archive 1 128\n");
}

TEST(a_backlog_drains_from_a_disk_that_others_have_filled)
{
	start_with(500);
	rig_stop();
	fake_volume_set(GIB, 0);
	rig_start();
	drain(500);
	rig_start();
	assert_string_equal(rig_owed("nas"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(marks_are_written_together_and_unasked_after_a_moment),
		rig_test(reading_a_backlog_does_not_measure_the_disk),
		rig_test(a_crash_loses_the_marks_of_one_batch_at_most),
		rig_test(each_mark_keeps_its_own_uplink_and_its_own_size),
		rig_test(waiting_for_a_mark_takes_no_time_and_covers_those_before),
		rig_test(the_oldest_that_is_owed_is_none_that_was_marked),
		rig_test(a_resend_is_not_undone_by_an_earlier_mark),
		rig_test(a_mark_counts_by_the_settings_under_which_it_was_made),
		rig_test(closing_loses_no_mark_and_takes_no_more),
		rig_test(the_checkpoint_follows_batches_that_do_not_end_on_its_period),
		rig_test(a_backlog_drains_from_a_disk_that_others_have_filled),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
