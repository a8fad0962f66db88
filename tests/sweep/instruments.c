#include "instruments.h"

#include <sys/eventfd.h>

#include "../unit/support/scratch.h"
#include "base/tasks.h"
#include "caller.h"
#include "memory.h"
#include "run.h"
#include "scenarios.h"
#include "verdict.h"

#define REQUIRE_COUNTED(wait)                                                          \
	do {                                                                           \
		unsigned before = fault_strikes().sites[SITE_WAIT];                    \
		REQUIRE((wait) >= 0 && fault_strikes().sites[SITE_WAIT] > before,      \
			"%s is not counted: it goes past the linker's --wrap", #wait); \
	} while (0)

static const char *story_of(void (*script)(void))
{
	run_scenario(&(struct scenario){ .script = script }, (struct point){ .fault = &faults[0] });
	return verdict_story();
}

static int set_event(void *event)
{
	task_event_set(event);
	return 0;
}

static int run_job(void *arg)
{
	(void)arg;
	return 0;
}

static int wait_in_every_way(void *arg)
{
	CLEANUP(closep) int fd = eventfd(1, EFD_NONBLOCK);
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;
	struct task_event event;
	const struct task_spec setter = { .name = "setter", .run = set_event, .arg = &event };
	CLEANUP(task_unrefp) struct task *first = NULL;
	CLEANUP(task_unrefp) struct task *second = NULL;

	(void)arg;
	event = (struct task_event){ 0 };
	REQUIRE_COUNTED(task_yield());
	REQUIRE_COUNTED(task_sleep_ms(1, "time"));
	REQUIRE_COUNTED(task_wait_fd(fd, TASK_READABLE, "a descriptor"));
	REQUIRE_COUNTED(
		task_worker_new("test", &worker)
			?: task_call(worker, &(struct task_job){ "a job", .run = run_job }));
	REQUIRE_COUNTED(task_spawn(&setter, NULL) ?: task_event_wait(&event, "an event"));
	REQUIRE_COUNTED(task_spawn(&setter, &first) ?: task_join(first));
	REQUIRE_COUNTED(task_spawn(&setter, &second) ?: task_gather(&second, 1));
	return 0;
}

static void spawn_waiter(void)
{
	CLEANUP(task_unrefp) struct task *task = NULL;

	EXPECT(task_sleep_ms(1, "camd to be idle") == 0);
	fault_arm();
	EXPECT(task_spawn(&(struct task_spec){ .name = "waiter", .run = wait_in_every_way },
			  &task) == 0);
	EXPECT(task_join(task) == 0);
}

TEST(every_kind_of_wait_is_counted)
{
	assert_lacks(story_of(spawn_waiter), "VIOLATION");
}

static void commit(void)
{
	EXPECT(call("commit", "") == OUTCOME_DONE);
}

TEST(every_owners_allocations_are_counted)
{
	assert_lacks(story_of(commit), "VIOLATION");
	for (enum owner owner = 0; owner < OWNER_COUNT; owner++)
		assert_that(memory_allocations(owner) > 0, "none of owner %u is seen", owner);
}

static void *volatile leaked;

static void leak(void)
{
	leaked = malloc(123);
	EXPECT(dup(STDERR_FILENO) >= 0);
	scratch_write(RUN_STORE "/pictures/day/.1.part", "");
}

TEST(leaks_are_found)
{
	const char *story = story_of(leak);

	free(leaked);
	assert_contains(story, "leaked: camd's, of 123 bytes");
	assert_contains(story, "descriptors were left open");
	assert_contains(story, ".1.part was left behind");
}

static void forget_debts(void)
{
	run_tamper("DELETE FROM debts");
}

static void flush(void)
{
	EXPECT(call("flush", "") == OUTCOME_DONE);
}

TEST(a_broken_promise_is_found)
{
	run_scenario(&(struct scenario){ .script = flush,
					 .history = leave_debts,
					 .meanwhile = forget_debts },
		     (struct point){ .fault = faults });

	const char *story = verdict_story();
	assert_contains(story, "picture 1 has not been delivered by a flush");
	assert_contains(story, "picture 1 is neither at the archive nor owed to it");
}

TEST(whatever_is_not_masked_is_found)
{
	struct scenario unmasked = everything_scenarios[0];

	unmasked.settings = "[camera]\nresolution = 64x64";
	run_scenario(&unmasked, (struct point){ .fault = faults });

	const char *story = verdict_story();
	assert_contains(story, "an unmasked picture reached the store");
	assert_contains(story, "an unmasked picture reached nas");
	assert_contains(story, "an unmasked picture reached web");
	assert_contains(story, "an unmasked picture reached aside");
	assert_contains(story, "an unmasked film reached the store");
	assert_contains(story, "an unmasked film reached aside");
}

int test_instruments(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(every_kind_of_wait_is_counted),
		scratch_test(every_owners_allocations_are_counted),
		scratch_test(leaks_are_found),
		scratch_test(a_broken_promise_is_found),
		scratch_test(whatever_is_not_masked_is_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
