#include "base/tasks.h"

#include <ev.h>

#include "base/log.h"

struct program {
	int (*run)(void *arg);
	void *arg;
};

static nsec_t polled_at;
static nsec_t longest_stall;

static void before_poll(struct ev_loop *loop)
{
	(void)loop;
	longest_stall = MAX(longest_stall, task_now_ns() - polled_at);
}

static void after_poll(struct ev_loop *loop)
{
	(void)loop;
	polled_at = task_now_ns();
}

nsec_t tasks_longest_stall(void)
{
	return longest_stall;
}

static int run_measured(void *arg)
{
	const struct program *program = arg;

	longest_stall = 0;
	after_poll(task_loop());
	ev_set_loop_release_cb(task_loop(), before_poll, after_poll);
	return program->run(program->arg);
}

/* The log takes no lock and no memory, so a signal's handler may call this function. */
static void log_message(const char *message)
{
	log_warning("%s", message);
}

int tasks_run(int (*run)(void *arg), void *arg)
{
	return task_run(&(struct task_options){ .log = log_message, .names_overflow = true },
			run_measured, &(struct program){ run, arg });
}

int tasks_wait_any(struct task_event *const *events, const char *what)
{
	if (!events[1])
		return task_event_wait(events[0], what);

	int r = WAIT_UNLESS(events[0], tasks_wait_any(events + 1, what));
	return r == -EINTR ? 0 : r;
}

static struct task *first_shielded(void)
{
	FOR_EACH_TASK (task)
		if (task_inspect(task).shielded)
			return task;
	return NULL;
}

int tasks_drain(void)
{
	struct task *task;

	if (task_is_unwinding())
		return -ECANCELED;
	while ((task = first_shielded()))
		TRY(task_watch(task));
	return 0;
}

void tasks_cancel_shielded(void)
{
	FOR_EACH_TASK (task) {
		struct task_info info = task_inspect(task);

		if (!info.shielded || info.state != TASK_RUNNING)
			continue;
		log_warning("The grace is over: cancelling %s, which waits on %s.", info.name,
			    info.waiting_on ?: "nothing");
		task_cancel(task);
	}
}

const char *tasks_current_name(void)
{
	return task_current() ? task_inspect(task_current()).name : NULL;
}

const char *tasks_state_name(enum task_state state)
{
	static const char *const names[] = {
		[TASK_RUNNING] = "running",	[TASK_CANCELLING] = "cancelling",
		[TASK_CANCELLED] = "cancelled", [TASK_FAILED] = "failed",
		[TASK_DONE] = "done",
	};

	return names[state];
}
