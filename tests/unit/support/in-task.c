#include "in-task.h"

#include "base/tasks.h"

struct group {
	const char *name;
	const struct CMUnitTest *tests;
	size_t count;
};

static int run_group(void *arg)
{
	const struct group *group = arg;
	struct task_worker *first;

	/* The loop opens a descriptor for its first worker, which would pass for a test's leak. */
	TRY(task_worker_new("first", &first));
	task_worker_free(first);
	return _cmocka_run_group_tests(group->name, group->tests, group->count, NULL, NULL);
}

int run_group_in_task(const char *name, const struct CMUnitTest *tests, size_t count,
		      enum test_clock clock)
{
	struct task_options options = { .virtual_clock = clock == TEST_CLOCK_VIRTUAL };

	return abs(task_run(&options, run_group, &(struct group){ name, tests, count }));
}

struct task *spawn(int (*run)(void *arg), void *arg)
{
	struct task *task = NULL;

	assert_ok(task_spawn(&(struct task_spec){ .name = "test", .run = run, .arg = arg }, &task));
	return task;
}
