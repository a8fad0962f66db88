/* Stacks: their size, running out of them, and running over one. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "stage.h"
#include "task/stack.h"

/* The linker sends the runtime's calls of these here. */
int __wrap_mprotect(void *address, size_t size, int protection);
int __real_mprotect(void *address, size_t size, int protection);
int __wrap_munmap(void *address, size_t size);
int __real_munmap(void *address, size_t size);

/* How many more stacks the kernel grants, if not negative. */
static int stacks_left = -1;
static int stacks_mapped;

int __wrap_mprotect(void *address, size_t size, int protection)
{
	if (stacks_left == 0) {
		errno = ENOMEM;
		return -1;
	}
	stacks_left -= stacks_left > 0;
	stacks_mapped++;
	return __real_mprotect(address, size, protection);
}

int __wrap_munmap(void *address, size_t size)
{
	stacks_mapped--;
	return __real_munmap(address, size);
}

static int use_most_of_the_stack(void *arg)
{
	volatile char block[STACK_SIZE - (size_t)32 * 1024];

	(void)arg;
	for (size_t i = 0; i < sizeof(block); i += 1024)
		block[i] = 7;
	return block[0];
}

static void a_task_can_use_its_stack(void)
{
	assert_result(task_join(spawn("deep", use_most_of_the_stack, NULL)), 7);
}

static void tell_released(void *arg)
{
	tell("%s released", (const char *)arg);
}

static void a_spawn_without_a_stack_fails_and_releases_its_argument(void)
{
	struct task_spec spec = { "late", use_most_of_the_stack, (char[]){ "argument" },
				  .release = tell_released };
	struct task *task = NULL;

	stacks_left = 0;
	int r = task_spawn(&spec, &task);
	stacks_left = -1;
	assert_result(r, -ENOMEM);
	assert_null(task);
	assert_story("argument released");
}

static void stacks_are_reused(void)
{
	stacks_left = 2;
	for (int i = 0; i < 10; i++)
		assert_result(task_join(spawn("deep", use_most_of_the_stack, NULL)), 7);
	stacks_left = -1;
}

static void a_runtime_without_stacks_does_not_start(void)
{
	int r = -ENOMEM;
	int granted;

	for (granted = 0; r == -ENOMEM; granted++) {
		stacks_left = granted;
		r = task_run(&(struct task_options){ .names_overflow = true },
			     use_most_of_the_stack, NULL);
	}
	stacks_left = -1;
	assert_result(r, 7);
	assert_true(granted > 1);
}

static int sleep_briefly(void *arg)
{
	return task_sleep_ms(1, arg);
}

static int run_crowd(void)
{
	TASK_GROUP(crowd);

	for (int i = 0; i < 10 * STACKS_KEPT; i++)
		TRY(task_group_spawn(&crowd, &(struct task_spec){ .run = sleep_briefly }, NULL));
	return task_group_close(&crowd, 0);
}

static void a_crowd_leaves_its_stacks_to_the_next_but_not_for_ever(void)
{
	int before = stacks_mapped;

	assert_ok(run_crowd());
	stacks_left = 1;
	assert_ok(run_crowd());
	stacks_left = -1;
	assert_true(stacks_mapped - before >= 10 * STACKS_KEPT);
	while (stacks_mapped - before > STACKS_KEPT + 1)
		pass_ms(50);
}

/* The tasks that crash run in a child process, which reports through this pipe. */
static int report[2];

static int descend(void *arg)
{
	volatile int deeper = 1;

	return deeper ? descend(arg) + deeper : 0;
}

static int write_to_constant(void *arg)
{
	static const int constant = 1;

	(void)arg;
	*(volatile int *)&constant = 0;
	return 0;
}

static int send_sigsegv(void *arg)
{
	(void)arg;
	return raise(SIGSEGV);
}

static int run_doomed(void *spec)
{
	return task_join(spawn_as(spec));
}

/* Stands for the core dump or the sanitizer, whose turn comes after the runtime's. */
static void on_crash(int number)
{
	const char *story = story_take();

	_exit(write(report[1], story, strlen(story)) < 0 ? EXIT_FAILURE : number);
}

/* Checks that the task crashes, and what is logged before it does. */
static void assert_crash(int (*run)(void *arg), const char *log)
{
	char story[256] = "";
	int status;

	assert_ok(pipe(report));
	pid_t child = fork();
	if (child == 0) {
		sigaction(SIGSEGV,
			  &(struct sigaction){ .sa_handler = on_crash, .sa_flags = SA_ONSTACK },
			  NULL);
		ignore_result(task_run(
			&(struct task_options){ .log = tell_warning, .names_overflow = true },
			run_doomed, &(struct task_spec){ .name = "doomed", .run = run }));
		_exit(EXIT_SUCCESS);
	}
	closep(&report[1]);
	assert_true(read(report[0], story, sizeof(story) - 1) >= 0);
	closep(&report[0]);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, W_EXITCODE(SIGSEGV, 0));
	assert_string_equal(story, log);
}

static void an_overflow_names_its_task(void)
{
	assert_crash(descend, "Task doomed overflowed its stack of 256 KiB.");
}

static void other_crashes_are_passed_on_without_a_word(void)
{
	assert_crash(write_to_constant, "");
	assert_crash(send_sigsegv, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TASK_TEST(a_task_can_use_its_stack),
		TASK_TEST(a_spawn_without_a_stack_fails_and_releases_its_argument),
		TASK_TEST(stacks_are_reused),
		REAL_TIME_TEST(a_crowd_leaves_its_stacks_to_the_next_but_not_for_ever),
		RUNTIME_TEST(a_runtime_without_stacks_does_not_start),
		RUNTIME_TEST(an_overflow_names_its_task),
		RUNTIME_TEST(other_crashes_are_passed_on_without_a_word),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
