/* The one way to a server: what goes when, and from where. */
#include "support/world.h"
#include "support/wrap.h"

WRAP(store_begin_read);

static unsigned reads;
static struct error error;

int wrap_store_begin_read(struct store *store, const char *uplink, int64_t after,
			  struct store_call **ret, struct error *why)
{
	reads++;
	return real_store_begin_read(store, uplink, after, ret, why);
}

static void snap(void)
{
	assert_ok(snap_and_wait(&running->pipeline, NULL, &(struct picture){ 0 }, &error));
}

static struct task_name commit(void)
{
	struct task_name name;

	assert_ok(commit_begin(&running->commits, TRIGGER_REQUEST, NULL, &name, &error));
	return name;
}

static struct commit_outcome outcome_of(struct task_name task)
{
	struct commit_outcome outcome;

	assert_ok(commit_wait(&running->commits, task.text, &outcome, &error));
	return outcome;
}

TEST(a_picture_that_is_still_in_memory_is_not_read_back)
{
	world_start(UPLINK("nas") UPLINK("site") "mode = latest");
	reads = 0;
	for (int i = 0; i < 3; i++) {
		snap();
		pass(SECOND);
	}
	assert_true(world_has("nas", 3) && world_has("site", 3));
	assert_int_equal(world.attempts, 6);
	assert_int_equal(reads, 0);
}

TEST(a_picture_that_was_not_stored_is_not_sent_in_place_of_one_that_is_owed)
{
	world_start(UPLINK("nas"));
	snap();
	pass(SECOND);
	assert_ok(world_reload(UPLINK("nas") "[store]\nmin_free = 1000T"));
	assert_fails(snap_and_wait(&running->pipeline, NULL, &(struct picture){ 0 }, &error),
		     ENOSPC);
	assert_ok(api_invoke(&running->api, "resend", (struct params){ .uplink = "nas" }, &error));
	pass(MINUTE);
	assert_int_equal(world.attempts, 2);
	assert_false(world_has("nas", 2));
}

TEST(a_picture_whose_file_is_deleted_while_it_waits_is_not_sent_from_memory)
{
	char path[PICTURE_PATH_SIZE + 16];

	world_start(UPLINK("site") "mode = latest\nmin_interval = 1h");
	snap();
	pass(SECOND);
	snap();
	text_format(path, sizeof(path), "etc/store/%s", running_status()->newest->path);
	assert_ok(unlink(path));
	pass(2 * HOUR);
	assert_true(world_has("site", 1) && !world_has("site", 2));
}

TEST(commits_go_in_order_ahead_of_a_backlog_and_while_their_uplink_is_cancelled)
{
	world_start(UPLINK("nas"));
	world.transfer = MINUTE;
	snap();
	commit();
	commit();
	pass(MINUTE + SECOND);
	assert_true(world_has("nas", 2) && !world_has("nas", 3));
	running_cancel("uplink");
	pass(HOUR);
	assert_true(world_has("nas", 3) && !world_has("nas", 1));
}

TEST(new_settings_free_a_commit_from_the_min_interval_of_its_broken_transfer)
{
	world_start(UPLINK("nas") "min_interval = 1h");
	world.transfer = DAY / 2;
	world.cleanup = 100;
	struct task_name task = commit();

	pass(SECOND);
	world.transfer = 0;
	assert_ok(world_reload(UPLINK("nas") "min_interval = 20h"));
	assert_true(outcome_of(task).record.receipts.entries[0].delivered);
}

TEST(commits_learn_that_their_uplink_has_left_whether_they_send_or_wait)
{
	world_start(UPLINK("nas"));
	world.transfer = HOUR;
	world.cleanup = 100;
	struct task_name tasks[] = { commit(), commit() };

	pass(SECOND);
	assert_ok(world_reload(""));
	FOR_EACH_CASE (task, tasks)
		assert_string_equal(outcome_of(*task).causes[0].text,
				    "Uplink nas has left the configuration.");
	assert_int_equal(world.attempts, 1);
}

TEST(counts_outlast_a_reload_that_changes_the_uplink)
{
	world_start(UPLINK("nas"));
	outcome_of(commit());
	assert_ok(world_reload(UPLINK("nas") "min_interval = 1s"));
	assert_int_equal(running_status()->uplinks[0].counts.delivered, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		world_test(a_picture_that_is_still_in_memory_is_not_read_back),
		world_test(a_picture_that_was_not_stored_is_not_sent_in_place_of_one_that_is_owed),
		world_test(
			commits_go_in_order_ahead_of_a_backlog_and_while_their_uplink_is_cancelled),
		world_test(new_settings_free_a_commit_from_the_min_interval_of_its_broken_transfer),
		world_test(commits_learn_that_their_uplink_has_left_whether_they_send_or_wait),
		world_test(counts_outlast_a_reload_that_changes_the_uplink),
		world_test(a_picture_whose_file_is_deleted_while_it_waits_is_not_sent_from_memory),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
