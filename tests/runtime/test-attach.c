/* The library as a guest: on its caller's loop, on several threads, and when it is misused. */
#include <ev.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/tasks.h"
#include "stage.h"

static void tasks_keep_the_loop_alive_and_no_longer(void)
{
	struct ev_loop *loop = ev_loop_new(0);
	struct actor actor = { "a", .work = 5 };

	assert_ok(task_attach(NULL, loop));
	assert_false(ev_run(loop, 0));
	for (int i = 0; i < 2; i++) {
		cast(&actor);
		assert_false(ev_run(loop, 0));
		assert_story("a done");
	}
	task_detach();
	assert_null(task_loop());
	assert_false(ev_run(loop, 0));
	ev_loop_destroy(loop);
}

static void on_child(struct ev_loop *loop, ev_child *child, int events)
{
	(void)events;
	tell("exit %d", WEXITSTATUS(child->rstatus));
	ev_child_stop(loop, child);
	task_cancel(child->data);
}

static void the_default_loop_still_reaps_children(void)
{
	struct ev_loop *loop = ev_default_loop(0);
	struct actor actor = { "a", HOUR, .cleanup = 1 };
	ev_child child;

	assert_ok(task_attach(NULL, loop));
	pid_t pid = fork();
	if (pid == 0)
		execlp("sh", "sh", "-c", "exit 7", NULL);
	ev_child_init(&child, on_child, pid, 0);
	child.data = cast(&actor);
	ev_child_start(loop, &child);
	ev_run(loop, 0);
	assert_story("exit 7, a cancelled, a cleaned up");
	task_detach();
	ev_loop_destroy(loop);
}

static int break_loop(void *actor)
{
	ev_break(task_loop(), EVBREAK_ALL);
	return act(actor);
}

static void a_break_pauses_the_tasks_and_the_detach_stops_them(void)
{
	struct ev_loop *loop = ev_loop_new(0);
	struct actor ordinary = { "ordinary", HOUR, .cleanup = 1 };
	struct actor shielded = { "shielded", .work = 50 };

	assert_ok(
		task_attach(&(struct task_options){ .grace = HOUR, .virtual_clock = true }, loop));
	spawn_as(&(struct task_spec){ "shielded", acting, &shielded, .shielded = true });
	spawn("ordinary", break_loop, &ordinary);
	assert_true(ev_run(loop, 0));
	assert_story("");
	task_detach();
	assert_story("ordinary cancelled, ordinary cleaned up, shielded done");
	ev_loop_destroy(loop);
}

static void tell_prepared(struct ev_loop *loop, ev_prepare *watcher, int events)
{
	(void)loop;
	(void)watcher;
	(void)events;
	tell("prepared");
}

static void the_caller_sees_what_tasks_did_before_its_loop_blocks(void)
{
	struct ev_loop *loop = ev_loop_new(0);
	struct actor actor = { .name = "a" };
	ev_prepare flush;

	assert_ok(task_attach(NULL, loop));
	ev_prepare_init(&flush, tell_prepared);
	ev_prepare_start(loop, &flush);
	for (struct task *task = cast(&actor); !task_has_ended(task);)
		ev_run(loop, EVRUN_ONCE);
	assert_non_null(strstr(story_take(), "a done, prepared"));
	ev_prepare_stop(loop, &flush);
	task_detach();
	ev_loop_destroy(loop);
}

static int count_up(void *count)
{
	for (int i = 0; i < 1000; i++) {
		TRY(task_yield());
		++*(int *)count;
	}
	return 0;
}

static pthread_barrier_t all_have_runtimes;

static int count_twice(void *count)
{
	TASK_GROUP(group);

	pthread_barrier_wait(&all_have_runtimes);
	TRY(task_group_spawn(&group, &(struct task_spec){ .run = count_up, .arg = count }, NULL));
	return task_group_close(&group, count_up(count));
}

static void *count_on_thread(void *count)
{
	return task_run(NULL, count_twice, count) < 0 ? NULL : count;
}

static void each_thread_has_a_runtime_of_its_own(void)
{
	pthread_t threads[4];
	int counts[ARRAY_SIZE(threads)] = { 0 };
	void *result;

	pthread_barrier_init(&all_have_runtimes, NULL, ARRAY_SIZE(threads));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_ok(pthread_create(&threads[i], NULL, count_on_thread, &counts[i]));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		assert_ok(pthread_join(threads[i], &result));
		assert_non_null(result);
		assert_int_equal(counts[i], 2000);
	}
}

static void read_handlers(struct sigaction *actions)
{
	for (int number = 1; number < SIGSYS; number++)
		sigaction(number, NULL, &actions[number]);
}

static int compare_handlers(void *arg)
{
	const struct sigaction *before = arg;
	struct sigaction now[SIGSYS] = { 0 };

	read_handlers(now);
	for (int number = 1; number < SIGSYS; number++)
		assert_true(now[number].sa_handler == before[number].sa_handler);
	return 0;
}

static void no_signal_is_taken_unasked(void)
{
	struct sigaction before[SIGSYS] = { 0 };

	read_handlers(before);
	assert_ok(task_run(NULL, compare_handlers, before));
}

/* Runs it in a child process, as the main task or outside any. */
static void assert_stops(int (*misuse)(void *arg), bool in_task, const char *message)
{
	char said[512] = "";
	int ends[2];
	int status;

	assert_ok(pipe(ends));
	pid_t child = fork();
	if (child == 0) {
		dup2(ends[1], STDERR_FILENO);
		signal(SIGABRT, _exit);
		ignore_result(in_task ? task_run(NULL, misuse, NULL) : misuse(NULL));
		_exit(EXIT_SUCCESS);
	}
	closep(&ends[1]);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(read(ends[0], said, sizeof(said) - 1) > 0);
	closep(&ends[0]);
	assert_int_equal(status, W_EXITCODE(SIGABRT, 0));
	assert_non_null(strstr(said, message));
}

static int sleep_briefly(void *arg)
{
	return task_sleep_ms(1, arg);
}

static int spawn_one(void *arg)
{
	return task_spawn(&(struct task_spec){ .run = sleep_briefly, .arg = arg }, NULL);
}

static int run_again(void *arg)
{
	return task_run(NULL, sleep_briefly, arg);
}

static int detach(void *arg)
{
	(void)arg;
	task_detach();
	return 0;
}

static int read_result_early(void *arg)
{
	return task_result(spawn("early", sleep_briefly, arg));
}

static int leave_group_open(void *arg)
{
	static struct task_group group;

	(void)arg;
	task_group_open(&group);
	return 0;
}

static int wait_for_nothing(void *arg)
{
	return WAIT_FOR(1, arg != NULL);
}

static int leave_deadline(void *arg)
{
	return WAIT_FOR(1, ({
				TRY(arg ? 0 : -EIO);
				0;
			}));
}

static int join_in_a_circle(void *arg)
{
	(void)arg;
	struct task *other = spawn("other", joining, task_current());

	TRY(task_yield());
	return WAIT_FOR_MS(1, task_join(other));
}

static int destroy_attached(void *arg)
{
	struct ev_loop *loop = ev_loop_new(0);

	TRY(task_attach(arg, loop));
	ev_loop_destroy(loop);
	return 0;
}

static void misuse_stops_with_a_message(void)
{
	assert_stops(spawn_one, false, "libevtask: task_spawn: this thread has no runtime");
	assert_stops(sleep_briefly, false, "task_sleep_ms: only a task may call this");
	assert_stops(wait_for_nothing, false, "WAIT_FOR: only a task may call this");
	assert_stops(leave_group_open, false, "only a task may call this");
	assert_stops(leave_group_open, true, "has returned with a group open");
	assert_stops(run_again, true, "task_run: this thread has a runtime already");
	assert_stops(detach, true, "task_attach() has not been called");
	assert_stops(leave_deadline, true, "WAIT_FOR: the operation has left the macro");
	assert_stops(join_in_a_circle, true, "wait for each other in a circle");
	assert_stops(destroy_attached, false, "call task_detach() first");
	assert_stops(joining, true, "task_join: the task is NULL");
	assert_stops(read_result_early, true, "task_result: the task has not ended");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUNTIME_TEST(tasks_keep_the_loop_alive_and_no_longer),
		RUNTIME_TEST(the_default_loop_still_reaps_children),
		RUNTIME_TEST(a_break_pauses_the_tasks_and_the_detach_stops_them),
		RUNTIME_TEST(the_caller_sees_what_tasks_did_before_its_loop_blocks),
		RUNTIME_TEST(each_thread_has_a_runtime_of_its_own),
		RUNTIME_TEST(no_signal_is_taken_unasked),
		RUNTIME_TEST(misuse_stops_with_a_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
