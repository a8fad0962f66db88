/* Disks that stay stuck, or on which one kind of call keeps failing. */
#include <semaphore.h>
#include <sys/eventfd.h>

#include "base/tasks.h"
#include "support/rig.h"

/* A store that backs off tries about 70 times in this long. */
#define OUTAGE (10 * MINUTE)
#define FAILURES_MAX 1000

static const char *failing_call;
static int failing_code;

static void fail_one_kind(const char *call)
{
	if (fake_disk_failures() < FAILURES_MAX && text_starts_with(call, failing_call))
		fake_disk_fail(1, failing_code);
}

static void keep_failing(const char *call, int code)
{
	failing_call = call;
	failing_code = code;
	fake_disk_reset();
	fake_disk_watch_all();
	fake_disk_before_each(fail_one_kind);
}

static void assert_endures_and_recovers(const char *words)
{
	rig_idle(OUTAGE);
	assert_in_range(fake_disk_failures(), 2, FAILURES_MAX - 1);
	assert_contains(store_problem(rig.store), words);
	assert_that(rig_logged(words) == 1 && rig_logged("is being rebuilt") <= 1, "%s", rig_log());

	fake_disk_reset();
	rig_idle(11 * SECOND);
	assert_null(store_problem(rig.store));
	assert_int_equal(rig_logged("works again"), 1);
}

static const struct {
	int code;
	const char *words;
} faults[] = {
	{ EIO, "the disk fails" },	 { ENOSPC, "the disk is full" },
	{ EDQUOT, "the disk is full" },	 { EROFS, "the disk is read-only" },
	{ EACCES, "permission denied" }, { ENOMEM, "memory" },
};

TEST(an_audit_that_keeps_failing_backs_off)
{
	FOR_EACH_CASE (fault, faults) {
		rig_reset();
		rig_start();
		rig_take(1);
		keep_failing("stat store/pictures", fault->code);
		rig_pass(DAY);
		assert_endures_and_recovers(fault->words);
	}
}

TEST(a_rebuild_that_keeps_failing_backs_off_and_is_logged_once)
{
	FOR_EACH_CASE (fault, faults) {
		rig_reset();
		rig_start();
		rig_take(2);
		rig_stop();
		scratch_remove(RIG_INDEX);
		keep_failing("stat store/pictures", fault->code);
		rig_start();
		assert_endures_and_recovers(fault->words);
		assert_string_equal(rig_owed("nas"), "1-2");
		assert_int_equal(rig_logged("whole again"), 1);
	}
}

TEST(a_commit_of_the_index_that_fails_names_its_cause)
{
	for (size_t i = 0; i < 4; i++) {
		rig_reset();
		rig_start();
		rig_take(1);
		keep_failing("sync store/index.db", faults[i].code);
		assert_true(rig_try_take() < 0);
		assert_contains(rig.error.text, faults[i].words);
	}
}

TEST(a_damaged_index_that_cannot_be_set_aside_names_the_cause)
{
	scratch_write(RIG_INDEX, "Not a database, but long enough to be mistaken for one.");
	keep_failing("rename store/index.db", EROFS);
	rig_start();
	assert_endures_and_recovers("the disk is read-only");
}

TEST(what_a_crash_left_beside_the_pictures_is_cleared_away)
{
	static const char *const files[] = { "store/.probe.part", "store/.checkpoint.part",
					     "store/.latest.part" };

	rig_start();
	rig_take(1);
	rig_stop();
	FOR_EACH_CASE (file, files)
		scratch_write(*file, "half");
	rig_start();
	FOR_EACH_CASE (file, files)
		assert_false(scratch_exists(*file));
}

static int frozen;
static sem_t thaw;

static void freeze(const char *call)
{
	(void)call;
	fake_disk_before_each(NULL);
	eventfd_write(frozen, 1);
	sem_wait(&thaw);
}

static int take(void *arg)
{
	(void)arg;
	return rig_try_take();
}

/* The loop reads the clock and fires its timers between two turns of a task. */
static void pass_on_the_loop(msec_t duration)
{
	fake_board_pass(duration);
	assert_ok(task_wait_fd(frozen, TASK_WRITABLE, "a turn of the loop"));
}

TEST(a_stuck_disk_is_named_and_logged_once)
{
	CLEANUP(closep) int fd = frozen = eventfd(0, EFD_NONBLOCK);

	rig_open();
	sem_init(&thaw, 0, 0);
	fake_disk_before_each(freeze);
	CLEANUP(task_unrefp) struct task *taking = spawn(take, NULL);
	assert_ok(task_wait_fd(fd, TASK_READABLE, "the disk to freeze"));

	pass_on_the_loop(4 * SECOND);
	bool is_named_early = store_problem(rig.store);
	for (int i = 0; i < 10; i++)
		pass_on_the_loop(6 * SECOND);
	bool is_named = strstr(store_problem(rig.store) ?: "", "the disk is stuck");
	sem_post(&thaw);
	assert_ok(task_join(taking));

	assert_false(is_named_early);
	assert_true(is_named);
	assert_null(store_problem(rig.store));
	assert_int_equal(rig_logged("the disk is stuck"), 1);
	assert_int_equal(rig_logged("the disk answers again"), 1);
}

int main(void)
{
	const struct CMUnitTest failing[] = {
		rig_test(an_audit_that_keeps_failing_backs_off),
		rig_test(a_rebuild_that_keeps_failing_backs_off_and_is_logged_once),
		rig_test(a_commit_of_the_index_that_fails_names_its_cause),
		rig_test(a_damaged_index_that_cannot_be_set_aside_names_the_cause),
		rig_test(what_a_crash_left_beside_the_pictures_is_cleared_away),
	};
	/* The virtual clock would stand still with the disk. */
	const struct CMUnitTest stuck[] = {
		rig_test(a_stuck_disk_is_named_and_logged_once),
	};

	return run_tests_in_task(failing, TEST_CLOCK_VIRTUAL) +
	       run_tests_in_task(stuck, TEST_CLOCK_MONOTONIC);
}
