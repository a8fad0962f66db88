/* The ways to wait for one task. They differ in what becomes of the waiter's cancel. */
#include "task/internal.h"

struct join {
	struct wait wait;
	struct observer observer;
	struct task *target;
};

static void on_end(struct step *step)
{
	wait_finish(&CONTAINER_OF(step, struct join, observer.step)->wait);
}

/* A task that has been shielded since the wait began takes no cancel, and is waited for. */
static bool forward_cancel(struct wait *wait)
{
	struct task *target = CONTAINER_OF(wait, struct join, wait)->target;

	return !target->shielded && task_cancel(target);
}

static inline int await_end(struct join *join)
{
	if (runtime.current->unwinding)
		return -ECANCELED;
	if (join->target->ended)
		return 0;
	if (join->target == runtime.current)
		return -EDEADLK;

	join->wait.what = join->target->name;
	list_append(&join->target->observers, &join->observer.step.link);
	int r = wait_suspend(&join->wait);
	list_remove(&join->observer.step.link);
	return r;
}

int task_join(struct task *task)
{
	REQUIRE_TASK();
	REQUIRE_HANDLE(task);
	if (task->shielded)
		return task_shield(task);

	CLEANUP(task_dropp) struct task *held = task_hold(task);
	struct join join = { .target = task,
			     .wait.forward = forward_cancel,
			     .observer.wait = &join.wait };

	TRY(await_end(&join));
	task->collected = true;
	return join.wait.forwarded ? wait_outcome(&join.wait, task->result) : task->result;
}

int task_shield(struct task *task)
{
	REQUIRE_TASK();
	REQUIRE_HANDLE(task);
	CLEANUP(task_dropp) struct task *held = task_hold(task);
	struct join join = { .target = task, .observer.step.run = on_end };

	if (!task->shielded && task->parent)
		task_adopt(runtime.root, task);
	task->shielded = true;
	TRY(await_end(&join));
	return task_result(task);
}

int task_watch(struct task *task)
{
	REQUIRE_TASK();
	REQUIRE_HANDLE(task);
	CLEANUP(task_dropp) struct task *held = task_hold(task);
	struct join join = { .target = task, .observer.wait = &join.wait };

	return await_end(&join);
}

void task_end(struct task *task)
{
	CLEANUP(task_unrefp) struct task *held = task;
	struct task *self = runtime.current;

	if (!task || task->ended || task->shielded)
		return;
	REQUIRE_TASK();
	REQUIRE(task != self, "a task cannot wait for its own end");

	/* A cancel that was pending is the caller's own, and must not cut the child's cleanup. */
	bool was_unwinding = self->unwinding;
	bool was_pending = self->cancel_pending;
	struct join join = { .target = task,
			     .wait.forward = forward_cancel,
			     .observer.wait = &join.wait };

	self->unwinding = false;
	self->cancel_pending = false;
	task_cancel_once(task);
	bool cancelled = await_end(&join) == -ECANCELED || join.wait.forwarded;
	self->unreported_at++; /* a scope's cleanup is no sign of having got over a failure */
	self->unwinding = was_unwinding;
	self->cancel_pending = was_pending || cancelled;
}
