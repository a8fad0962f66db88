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

TEST(a_sender_with_a_rate_sleeps_while_the_disk_is_away)
{
	world_start(UPLINK("nas") "rate = 1MB/s");
	running_cancel("uplink");
	snap();
	assert_ok(rename("etc/store", "away"));
	scratch_write("etc/store", "");
	assert_true(snap_and_wait(&running->pipeline, NULL, &(struct picture){ 0 }, &error) < 0);
	running_resume("uplink");

	/* A task that spins keeps the virtual clock from moving. */
	alarm(60);
	pass(MINUTE);
	alarm(0);
	assert_string_equal(task_inspect(task_find("uplink:nas")).waiting_on, "the disk");

	scratch_remove("etc/store");
	assert_ok(rename("away", "etc/store"));
	pass(HOUR);
	assert_true(world_has("nas", 1));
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

/* As the motion job does, with a picture that the store takes or one that it has refused. */
static void offer_motion(struct event_facts motion, bool is_stored)
{
	CLEANUP(item_clear) struct item item = { .content = blob_new(4), .is_stored = is_stored };
	struct picture *picture = &item.picture;

	assert_ok(blob_append(item.content, "jpeg", 4));
	*picture = (struct picture){ .taken = date_from_unix(clock_wall()),
				     .bytes = 4,
				     .trigger = TRIGGER_MOTION,
				     .motion = motion };
	assert_ok(store_take_id(running->store, &picture->id, &error));
	picture_name(picture, "roof");
	if (is_stored)
		assert_ok(store_put(running->store, picture, item.content, &error));
	uplinks_offer(running->uplinks, &item);
	pass(SECOND);
}

TEST(the_first_picture_goes_at_once_and_the_best_at_the_end_behind_later_ones)
{
	world_start(
		UPLINK("bell") "only = motion\nper_event = first\n" UPLINK("album") "per_event = best\n" UPLINK(
			"site") "per_event = best\nmode = latest\nmetadata = all");
	offer_motion((struct event_facts){ .event = 1 }, true);
	offer_motion((struct event_facts){ 1, 2, .is_first = true }, true);
	offer_motion((struct event_facts){ 1, .score = 5 }, true);
	snap();
	pass(SECOND);
	assert_true(world_has("bell", 2) && world_has("album", 4) && world_has("site", 4));
	assert_int_equal(world.attempts, 3);

	assert_ok(store_end_event(running->store, 1, NULL, &error));
	pass(SECOND);
	assert_true(world_has("album", 3) && world_has("site", 3));
	assert_int_equal(world.attempts, 5);
}

TEST(a_first_picture_that_went_from_memory_is_not_followed_by_its_stand_in)
{
	world_start(UPLINK("bell") "per_event = first\nmode = latest\nmetadata = all");
	offer_motion((struct event_facts){ 1, 2, .is_first = true }, false);
	offer_motion((struct event_facts){ 1, .score = 5 }, true);
	assert_ok(store_end_event(running->store, 1, NULL, &error));
	pass(SECOND);
	assert_true(world_has("bell", 1));
	assert_int_equal(world.attempts, 1);
	assert_int_equal(running_status()->uplinks[0].pending, 0);
}

TEST(the_best_picture_is_not_outdated_by_a_later_one_from_memory)
{
	world_start(UPLINK("site") "per_event = best\nmode = latest\nmetadata = all");
	offer_motion((struct event_facts){ 1, 2, .is_first = true }, true);
	CLEANUP(item_clear)
	struct item later = { .picture = { .id = 2, .bytes = 4 }, .content = blob_new(4) };

	assert_ok(blob_append(later.content, "jpeg", 4));
	uplinks_offer(running->uplinks, &later);
	pass(SECOND);
	assert_ok(store_end_event(running->store, 1, NULL, &error));
	pass(SECOND);
	assert_true(world_has("site", 2) && world_has("site", 1));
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
		world_test(a_sender_with_a_rate_sleeps_while_the_disk_is_away),
		world_test(a_picture_whose_file_is_deleted_while_it_waits_is_not_sent_from_memory),
		world_test(
			the_first_picture_goes_at_once_and_the_best_at_the_end_behind_later_ones),
		world_test(a_first_picture_that_went_from_memory_is_not_followed_by_its_stand_in),
		world_test(the_best_picture_is_not_outdated_by_a_later_one_from_memory),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
