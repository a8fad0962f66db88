/* Where commits, reloads, starts, the doctor and a stop meet, in the real daemon. */
#include "status/doctor.h"
#include "support/world.h"
#include "support/wrap.h"

static struct error error;
static char told[8192];

static struct task_name commit(void)
{
	struct task_name name;

	assert_ok(commit_begin(&running->commits, TRIGGER_REQUEST, NULL, &name, &error));
	return name;
}

static void snap(void)
{
	assert_ok(snap_and_wait(&running->pipeline, NULL, &(struct picture){ 0 }, &error));
}

static int wait_for(const char *name)
{
	return running_wait(name, &(struct commit_outcome){ 0 }, &error);
}

/* Such as "nas:delivered s3:pending ". */
static const char *outcome_of(const char *name)
{
	struct commit_outcome outcome;
	const struct receipts *receipts = &outcome.record.receipts;

	assert_ok(running_wait(name, &outcome, &error));
	told[0] = '\0';
	for (size_t i = 0; i < receipts->count; i++)
		text_append(told, sizeof(told), "%s:%s ", receipts->entries[i].uplink,
			    receipts->entries[i].delivered ? "delivered" : "pending");
	return told;
}

static struct task *spawn_on(int (*run)(void *name), const char *name)
{
	return spawn(run, (char *)name);
}

/* Waits for the task, and drops it. */
static int result_of(struct task *task)
{
	CLEANUP(task_unrefp) struct task *held = task;

	return task_join(task);
}

TEST(a_commit_answers_for_the_uplinks_that_its_picture_is_owed_to)
{
	world_start(UPLINK("kept") UPLINK("gone") UPLINK("picky"));
	world.exposure = MINUTE;
	struct task_name task = commit();

	assert_ok(world_reload(UPLINK("kept") UPLINK("new") UPLINK("picky") "only = button"));
	assert_string_equal(outcome_of(task.text), "kept:delivered new:delivered ");
	assert_true(world_has("new", 1));
	assert_string_equal(running_problems(), "");
}

TEST(a_commit_is_not_for_an_uplink_that_came_after_its_picture)
{
	world_start(UPLINK("kept"));
	world.transfer = MINUTE;
	struct task_name task = commit();

	pass(SECOND);
	assert_ok(world_reload(UPLINK("kept") UPLINK("new")));
	assert_string_equal(outcome_of(task.text), "kept:delivered ");
	pass(HOUR);
	assert_false(world_has("new", 1));
}

TEST(commits_are_limited_and_the_oldest_outcomes_come_from_the_store)
{
	struct task_name task;

	world_start(UPLINK("nas"));
	world.exposure = SECOND;
	for (int i = 0; i < COMMITS_MAX; i++)
		task = commit();
	assert_fails(commit_begin(&running->commits, TRIGGER_REQUEST, NULL,
				  &(struct task_name){ 0 }, &error),
		     EBUSY);
	assert_ok(wait_for(task.text));

	for (int i = 0; i < COMMITS_REMEMBERED; i++)
		assert_ok(wait_for(commit().text));
	assert_string_equal(outcome_of("commit:1"), "nas:delivered ");
	assert_fails(wait_for("commit:1000"), ESRCH);
}

static int start_task(void *name)
{
	return supervisor_start(running->supervisor, (const char *const[]){ name }, 1, "by a test",
				&error);
}

static int cancel_task(void *name)
{
	return supervisor_cancel(running->supervisor, (const char *const[]){ name }, 1, "by a test",
				 &error);
}

/* Cancels the uplinks in a transfer, and asks for their start while they clean up. */
static struct task *start_behind_a_cleanup(void)
{
	world_start(UPLINK("nas"));
	world.transfer = HOUR;
	world.cleanup = 500;
	snap();
	pass(SECOND);
	assert_fails(WAIT_FOR_MS(1, cancel_task((char *)"uplink")), ETIME);

	struct task *start = spawn_on(start_task, "uplink");
	pass(1);
	assert_false(task_has_ended(start));
	return start;
}

TEST(a_start_waits_for_the_cleanup_of_the_cancel_before_it)
{
	assert_ok(result_of(start_behind_a_cleanup()));
	pass(2 * HOUR);
	assert_true(world_has("nas", 1));
}

TEST(a_start_that_a_stop_overtakes_starts_nothing)
{
	struct task *start = start_behind_a_cleanup();

	assert_ok(daemon_stop(running));
	bool is_left = task_find("uplink");
	assert_fails(result_of(start), ESHUTDOWN);
	assert_false(is_left);
}

TEST(a_start_that_a_reload_overtakes_starts_no_other_uplink)
{
	world_start(UPLINK("old") UPLINK("nas"));
	running_cancel("uplink:old");
	world.transfer = HOUR;
	world.cleanup = 500;
	snap();
	pass(SECOND);
	assert_fails(WAIT_FOR_MS(1, cancel_task((char *)"uplink")), ETIME);

	struct task *start = spawn_on(start_task, "uplink:old");
	assert_ok(world_reload(UPLINK("new") UPLINK("nas")));
	assert_fails(result_of(start), ESRCH);
	assert_int_equal(running_status()->uplink_states[0], TASK_CANCELLED);
}

static int idle(void *arg)
{
	(void)arg;
	return task_sleep_ms(FOREVER, "nothing");
}

static int wait_for_task(void *name)
{
	return WAIT_FOR_MS(HOUR, wait_for(name));
}

TEST(a_task_that_nobody_could_start_again_cannot_be_cancelled)
{
	struct task *task = NULL;

	world_start("");
	assert_ok(task_spawn(&(struct task_spec){ .name = "systemd", .run = idle }, &task));
	int waited = result_of(spawn_on(wait_for_task, "systemd"));
	int cancelled = result_of(spawn_on(cancel_task, "systemd"));
	task_end(task);
	assert_fails(cancelled, EPERM);
	assert_contains(error.text, "systemd is part of camd itself");
	assert_fails(waited, EDEADLK);
}

TEST(a_snap_can_be_cancelled_by_its_name_but_not_started)
{
	world_start("");
	world.exposure = HOUR;
	snap_soon(&running->pipeline, TRIGGER_BUTTON);
	pass(1);
	assert_fails(start_task((char *)"snap:1"), EPERM);
	assert_ok(cancel_task((char *)"snap:1"));
	pass(DAY);
	assert_int_equal(running_status()->taken, 0);
}

TEST(snaps_past_a_limit_are_refused_at_once_and_take_no_id)
{
	char note[NOTE_MAX + 2] = "";
	struct picture picture;

	world_start("");
	memset(note, 'x', NOTE_MAX + 1);
	assert_fails(snap_and_wait(&running->pipeline, note, &picture, &error), E2BIG);

	world.exposure = SECOND;
	for (int i = 0; i < 200; i++)
		snap_soon(&running->pipeline, TRIGGER_BUTTON);
	assert_contains(world_log(), "No picture was taken: 128 pictures are waiting");
	pass(HOUR);
	assert_ok(snap_and_wait(&running->pipeline, note + 1, &picture, &error));
	assert_int_equal(picture.id, 129);
	assert_int_equal(running_status()->taken, 129);
}

TEST(an_uplink_that_came_while_all_were_cancelled_is_cancelled_too)
{
	world_start("");
	running_cancel("uplink");
	assert_ok(world_reload(UPLINK("nas")));
	assert_fails(wait_for("uplink:nas"), ECANCELED);
	assert_string_equal(error.text, "uplink:nas was cancelled.");
}

TEST(a_backlog_is_marked_in_batches_and_at_once_when_it_is_cancelled)
{
	world_start(UPLINK("nas"));
	world.transfer = 4;
	running_cancel("uplink");
	for (int i = 0; i < 10; i++)
		snap();
	running_resume("uplink");
	pass(6 * world.transfer + 2);
	assert_true(world_has("nas", 6) && !world_has("nas", 7));
	assert_int_equal(running_status()->uplinks[0].pending, 9);

	running_cancel("uplink");
	pass(1);
	assert_int_equal(running_status()->uplinks[0].pending, 4);
}

TEST(whoever_waits_for_a_reload_learns_that_it_failed)
{
	world_start("");
	scratch_write(CONFIG_FILE, "nonsense");
	reload_soon(&running->reloader);
	assert_fails(wait_for("reload"), EINVAL);
	assert_contains(world_log(), "Nothing has changed.");
	assert_lacks(world_log(), "nobody collected");
}

static int camera_failure;

WRAP(camera_new);

int wrap_camera_new(const struct camera_settings *settings, struct camera **ret)
{
	return camera_failure ?: real_camera_new(settings, ret);
}

TEST(a_reload_that_fails_without_a_mistake_is_a_problem_too)
{
	world_start("");
	camera_failure = -EAGAIN;
	int r = world_reload("[camera]\nquality = 50");
	camera_failure = 0;
	assert_fails(r, EAGAIN);
	assert_contains(running_problems(), "the earlier settings hold");
	assert_ok(world_reload("[camera]\nquality = 50"));
	assert_string_equal(running_problems(), "");
}

WRAP(notifier_reloading);
WRAP(notifier_ready);

void wrap_notifier_reloading(struct notifier *notifier)
{
	(void)notifier;
	text_append(told, sizeof(told), "(%s", running->config->name);
}

void wrap_notifier_ready(struct notifier *notifier)
{
	(void)notifier;
	text_append(told, sizeof(told), "%s)", running->config->name);
}

TEST(systemd_hears_each_reload_begin_and_end)
{
	world_start("[daemon]\nname = old");
	told[0] = '\0';
	assert_fails(world_reload("nonsense"), EINVAL);
	assert_ok(world_reload("[daemon]\nname = new"));
	assert_string_equal(told, "(oldold)(oldnew)");
}

static int note_finding(const struct finding *finding, void *arg)
{
	(void)arg;
	text_append(told, sizeof(told), "%s: %s\n", finding->part, finding->words.text);
	return 0;
}

static int call_doctor(void *arg)
{
	told[0] = '\0';
	return doctor_run(&running->health, note_finding, arg, &error);
}

TEST(doctors_leave_the_grace_to_a_commit)
{
	struct task *doctors[3];

	world_start("[daemon]\ngrace = 10s\n");
	world.exposure = 6 * SECOND;
	for (size_t i = 0; i < ARRAY_SIZE(doctors); i++)
		doctors[i] = spawn(call_doctor, NULL);
	pass(1);
	commit();
	stop_request(&running->stop, "a test", false);
	assert_ok(daemon_stop(running));

	int failures = 0;
	for (size_t i = 0; i < ARRAY_SIZE(doctors); i++)
		failures += result_of(doctors[i]) == -ESHUTDOWN;
	assert_false(running->stop.ending.picture_lost);
	assert_int_equal(failures, ARRAY_SIZE(doctors));
}

TEST(the_doctor_names_a_try_that_hangs_or_is_cancelled)
{
	world_start(UPLINK("nas"));
	world.exposure = world.transfer = HOUR;
	struct task *doctor = spawn(call_doctor, NULL);

	pass(1);
	running_cancel("try:camera");
	assert_ok(result_of(doctor));
	assert_contains(told, "camera: The try was cancelled.");
	assert_contains(told, "uplink:nas: There was no answer within 30s.");
}

static int reload_with(void *settings)
{
	return world_reload(settings);
}

TEST(a_part_that_a_reload_takes_away_under_the_doctor_is_no_problem)
{
	world_start(UPLINK("nas") "[button]\nline = 17\nchip = ./missing");
	world.transfer = HOUR;
	world.cleanup = 500;
	snap();
	pass(SECOND);

	struct task *reload = spawn_on(reload_with, "");
	pass(100);
	assert_ok(call_doctor(NULL));
	assert_ok(result_of(reload));
	assert_contains(told, "button: A reload has just switched it off.");
}

/* This frees the place of a snap that has ended, while the uplink still cleans up. */
static int press_again(void *arg)
{
	(void)arg;
	TRY(task_sleep_ms(100, "the stop"));
	snap_soon(&running->pipeline, TRIGGER_REQUEST);
	return 0;
}

TEST(a_stop_outlives_the_snaps_that_it_waits_for)
{
	world_start(UPLINK("nas"));
	world.transfer = HOUR;
	world.cleanup = 500;
	snap();
	world.exposure = HOUR;
	snap_soon(&running->pipeline, TRIGGER_REQUEST);
	pass(SECOND);

	struct task *presser = spawn(press_again, NULL);
	int r = daemon_stop(running);
	assert_ok(result_of(presser));
	assert_ok(r);
	assert_null(task_find("uplink"));
}

static msec_t stuck_at;

static void note_stuck(struct task_timer *timer)
{
	(void)timer;
	stuck_at = task_now_ms();
}

TEST(a_stop_tells_of_a_task_that_will_not_end_and_frees_nothing_under_it)
{
	world_start(UPLINK("nas"));
	world.transfer = DAY;
	world.cleanup = HOUR;
	struct task_name task = commit();

	pass(SECOND);
	msec_t began = task_now_ms();
	running->cleanup_limit.fire = note_stuck;
	stop_request(&running->stop, "a test", true);
	assert_ok(daemon_stop(running));
	assert_int_equal(stuck_at - began, 2 * SECOND);
	assert_null(task_find(task.text));
}

static int note_slowly(const struct event *event, void *arg)
{
	if (event->kind == EVENT_WATCHING)
		return task_event_wait(arg, "the client to read");
	if (event->kind != EVENT_STORED)
		text_append(told, sizeof(told), "%s %s%s\n", event_name(event->kind),
			    event->subject, event->kind == EVENT_PROBLEM ? event->text : "");
	return 0;
}

static int watch_slowly(void *reading)
{
	told[0] = '\0';
	return events_watch(&running->events, &running->health, note_slowly, reading);
}

TEST(a_watcher_that_fell_behind_still_learns_how_things_stand)
{
	struct task_event reading;

	reading = (struct task_event){ 0 };
	world_start("");
	struct task *watcher = spawn(watch_slowly, &reading);
	for (int i = 0; i < 100; i++)
		snap();
	running_cancel("snapshot");
	task_event_set(&reading);
	pass(1);
	task_end(watcher);
	assert_string_equal(told, "gap \ntask snapshot\nproblem Task snapshot is cancelled. "
				  "Start it with: camctl start snapshot\n");
}

static int flush(void *uplink)
{
	return running_flush((struct params){ .uplink = uplink, .retry = true }, &error);
}

TEST(a_flush_ends_with_its_uplink_and_with_camd)
{
	world_start(UPLINK("nas") UPLINK("s3"));
	world.answer = -EIO;
	snap();

	struct task *flushers[] = { spawn_on(flush, "nas"), spawn_on(flush, "s3") };
	pass(HOUR);
	assert_ok(world_reload(UPLINK("s3")));
	assert_fails(result_of(flushers[0]), ENOENT);
	assert_string_equal(error.text, "Uplink nas has left the configuration.");
	stop_request(&running->stop, "a test", false);
	assert_fails(result_of(flushers[1]), ECANCELED);
	assert_contains(error.text, "stays owed");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		world_test(a_commit_answers_for_the_uplinks_that_its_picture_is_owed_to),
		world_test(a_commit_is_not_for_an_uplink_that_came_after_its_picture),
		world_test(commits_are_limited_and_the_oldest_outcomes_come_from_the_store),
		world_test(a_start_waits_for_the_cleanup_of_the_cancel_before_it),
		world_test(a_start_that_a_stop_overtakes_starts_nothing),
		world_test(a_start_that_a_reload_overtakes_starts_no_other_uplink),
		world_test(a_task_that_nobody_could_start_again_cannot_be_cancelled),
		world_test(a_snap_can_be_cancelled_by_its_name_but_not_started),
		world_test(snaps_past_a_limit_are_refused_at_once_and_take_no_id),
		world_test(an_uplink_that_came_while_all_were_cancelled_is_cancelled_too),
		world_test(a_backlog_is_marked_in_batches_and_at_once_when_it_is_cancelled),
		world_test(whoever_waits_for_a_reload_learns_that_it_failed),
		world_test(a_reload_that_fails_without_a_mistake_is_a_problem_too),
		world_test(systemd_hears_each_reload_begin_and_end),
		world_test(doctors_leave_the_grace_to_a_commit),
		world_test(the_doctor_names_a_try_that_hangs_or_is_cancelled),
		world_test(a_part_that_a_reload_takes_away_under_the_doctor_is_no_problem),
		world_test(a_stop_outlives_the_snaps_that_it_waits_for),
		world_test(a_stop_tells_of_a_task_that_will_not_end_and_frees_nothing_under_it),
		world_test(a_watcher_that_fell_behind_still_learns_how_things_stand),
		world_test(a_flush_ends_with_its_uplink_and_with_camd),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
