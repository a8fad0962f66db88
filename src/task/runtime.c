/* The main task, and the orderly end of all the others. */
#include <stdarg.h>
#include <stdio.h>

#include "task/internal.h"

/* How long the tasks that were cancelled last may take to clean up. */
#define CLEANUP_LIMIT (2 * SECOND)

/* A job that was aborted, or closes something, ends well within this many milliseconds. */
#define WORKER_LIMIT 20

struct program {
	int (*run)(void *arg);
	void *arg;
	int result;
};

void misuse(const char *function, const char *complaint)
{
	/* A macro has called these functions, so name the macro. */
	if (strcmp(function, "task_finally_begin") == 0)
		function = "FINALLY";
	if (strcmp(function, "task_deadline_begin") == 0)
		function = "WAIT_FOR";
	fprintf(stderr, "libevtask: %s: %s.\n", function, complaint);
	abort();
}

void warn(const char *format, ...)
{
	char message[512];
	va_list arguments;

	if (!runtime.options.log)
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	runtime.options.log(message);
}

/* Shielded tasks are always children of the root, and orphaned tasks end up there too. */
static void cancel_children(bool is_grace_over)
{
	FOR_EACH_LINK (link, &runtime.root->children) {
		struct task *task = CONTAINER_OF(link, struct task, sibling);

		if (task->shielded && is_grace_over && !task->cancelling)
			warn("The grace is over: cancelling %s, which waits on %s.", task->name,
			     task_inspect(task).waiting_on ?: "nothing");
		if (!task->shielded || is_grace_over)
			task_cancel_once(task);
	}
}

static int end_children(bool is_grace_over)
{
	while (!list_is_empty(&runtime.root->children)) {
		cancel_children(is_grace_over);
		TRY(task_event_wait(&runtime.departure, "the other tasks"));
	}
	return 0;
}

static int await_workers(void)
{
	while (!list_is_empty(&runtime.jobs))
		TRY(task_sleep_ms(1, "worker threads"));
	return 0;
}

/* Forgets whatever cancel the main task has had, so that the next step can wait. */
static void forget_cancel(int result)
{
	(void)result;
	runtime.current->unwinding = false;
	runtime.current->cancel_pending = false;
	list_remove(&runtime.current->lingering);
}

static void end_all(void)
{
	struct task *self = runtime.current;

	forget_cancel(0);
	forget_cancel(WAIT_FOR_MS(runtime.options.grace, end_children(false)));
	forget_cancel(WAIT_FOR_MS(CLEANUP_LIMIT, end_children(true)));
	forget_cancel(WAIT_FOR_MS(WORKER_LIMIT + jobs_grace(), await_workers()));

	while (!list_is_empty(&self->children)) {
		struct task *task = CONTAINER_OF(self->children.next, struct task, sibling);

		warn("Task %s would not stop, and is left behind.", task->name);
		task_abandon(task);
	}
	runtime.is_over = true;
}

static int run_main(void *arg)
{
	struct program *program = arg;
	struct task *self = runtime.current;

	int r = program->run(program->arg);
	REQUIRE(self->open_groups == 0, "the main task has returned with a group open");
	program->result = task_take_failure(
		self, r >= 0 && (self->unwinding || self->cancel_pending) ? -ECANCELED : r);
	end_all();
	return 0;
}

/* On the caller's loop, the main task has nothing of its own to do. */
static int await_detaching(void *arg)
{
	(void)arg;
	while (task_event_wait(&runtime.detaching, "task_detach()") < 0)
		forget_cancel(0);
	end_all();
	return 0;
}

static void close_runtime(void)
{
	struct task *root = runtime.root;

	workers_abandon();
	if (runtime.options.names_overflow)
		overflow_watch_stop();
	runtime.root = NULL;
	task_unref(root);
	scheduler_close();
}

static int open_runtime(const struct task_options *options, struct ev_loop *loop,
			int (*run)(void *arg), void *arg)
{
	TRY(scheduler_open(options, loop));

	int r = runtime.options.names_overflow ? overflow_watch_start() : 0;
	if (r >= 0)
		r = task_spawn(&(struct task_spec){ "main", run, .arg = arg }, &runtime.root);
	if (r < 0)
		close_runtime();
	return r;
}

/* Meanwhile the loop is held, since the main task alone does not do that. */
static void run_to_the_end(void)
{
	ev_ref(runtime.loop);
	while (!runtime.root->ended)
		ev_run(runtime.loop, EVRUN_ONCE);
	ev_unref(runtime.loop);
	close_runtime();
}

int task_run(const struct task_options *options, int (*run)(void *arg), void *arg)
{
	struct program program = { run, arg, 0 };

	REQUIRE(!runtime.loop, "this thread has a runtime already");
	REQUIRE(run, "the function is NULL");
	errno = 0;
	struct ev_loop *loop = ev_loop_new(EVBACKEND_EPOLL | EVFLAG_NOENV);
	if (!loop)
		return errno ? -errno : -ENOMEM;

	int r = open_runtime(options, loop, run_main, &program);
	if (r >= 0)
		run_to_the_end();
	ev_loop_destroy(loop);
	return r < 0 ? r : program.result;
}

int task_attach(const struct task_options *options, struct ev_loop *loop)
{
	REQUIRE(!runtime.loop, "this thread has a runtime already");
	REQUIRE(loop, "the loop is NULL");
	TRY(open_runtime(options, loop, await_detaching, NULL));
	runtime.is_attached = true;
	return 0;
}

void task_detach(void)
{
	REQUIRE(runtime.is_attached, "task_attach() has not been called on this thread");
	REQUIRE(!runtime.is_running, "neither a task nor one of its timers may call this");
	runtime.is_attached = false;
	runtime.tick = task_now_ns();
	task_event_set(&runtime.detaching);
	run_to_the_end();
}
