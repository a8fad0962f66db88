/* How a cancel travels: asked for, forwarded or left pending, delivered at a wait. */
#include "task/internal.h"

#define LINGER_LIMIT NSEC_PER_SEC

/* False if the wait cannot take the cancel, which then has to stay pending. */
static bool wait_cancel(struct wait *wait)
{
	if (!wait->forward)
		return wait_end(wait, WAIT_CANCELLED);
	if (wait->state != WAIT_PENDING)
		return false;
	if (wait->is_forwarding)
		misuse(wait->task->name, "this task and others wait for each other in a circle");
	wait->is_forwarding = true;
	bool is_taken = wait->forward(wait);
	wait->is_forwarding = false;
	wait->forwarded |= is_taken;
	return is_taken;
}

int wait_suspend(struct wait *wait)
{
	struct task *task = runtime.current;

	while (list_shift(&task->overdue))
		task_interrupt(task);
	wait->task = task;
	task->wait = wait;
	task->suspensions++;
	task->waiting_since = runtime.tick;
	if (task->cancel_pending && wait_cancel(wait))
		task->cancel_pending = false;

	task_suspend();

	task->wait = NULL;
	list_remove(&wait->link);
	if (wait->state != WAIT_CANCELLED && !task->cancel_pending)
		return 0;
	task->cancel_pending = false;
	task->unwinding = true;
	return -ECANCELED;
}

/* The task carries on, unless another cancel is on its way or is being cleaned up after. */
static void refuse_cancel(struct task *task)
{
	task->unwinding = false;
	task->unreported = 0;
	if (task->cancel_pending || task->cleanups > 0)
		return;
	task->cancels -= task->cancelling;
	task->cancelling = 0;
}

int wait_outcome(const struct wait *wait, int result)
{
	if (!wait->forwarded)
		return result;
	/* The cancel has come back, unless the task that it went to refused it. */
	if (result < 0)
		runtime.current->unwinding = true;
	else
		refuse_cancel(runtime.current);
	return result;
}

int task_yield(void)
{
	struct wait wait = { .state = WAIT_DONE };

	TRY(wait_permitted());
	step_schedule(&runtime.current->resume);
	return wait_suspend(&wait);
}

bool task_interrupt(struct task *task)
{
	if (task->ended)
		return false;
	task->cancels++;
	if (runtime.options.log && !list_is_linked(&task->lingering)) {
		task->cancelled_at = runtime.is_running ? runtime.tick : task_now_ns();
		list_append(&runtime.lingering, &task->lingering);
	}
	if (!task->wait || !wait_cancel(task->wait))
		task->cancel_pending = true;
	return true;
}

bool task_cancel(struct task *task)
{
	REQUIRE_HANDLE(task);
	task->cancelling += !task->ended;
	return task_interrupt(task);
}

void task_cancel_once(struct task *task)
{
	REQUIRE_HANDLE(task);
	if (!task->cancelling)
		task_cancel(task);
}

bool task_is_unwinding(void)
{
	REQUIRE_TASK();
	return runtime.current->unwinding;
}

void task_ignore_cancel(void)
{
	REQUIRE_TASK();
	if (runtime.current->unwinding)
		refuse_cancel(runtime.current);
}

bool task_finally_begin(int *result)
{
	REQUIRE_TASK();
	struct task *task = runtime.current;
	bool was_unwinding = task->unwinding;

	*result = task_take_failure(task, *result);
	task->cleanups += was_unwinding;
	task->unwinding = false;
	return was_unwinding;
}

int task_finally_end(bool was_unwinding, int result, int cleanup_result)
{
	struct task *task = runtime.current;

	/* An error replaces the cancel as the result, but the task still unwinds; unless the
	 * cleanup has closed the group whose cancel it was. */
	task->unwinding |= was_unwinding && task->cancels > 0;
	task->cleanups -= was_unwinding;
	return cleanup_result < 0 ? cleanup_result : result;
}

int64_t lingering_next(void)
{
	if (list_is_empty(&runtime.lingering))
		return FOREVER;
	return CONTAINER_OF(runtime.lingering.next, struct task, lingering)->cancelled_at +
	       LINGER_LIMIT;
}

void lingering_report(int64_t now)
{
	while (lingering_next() <= now) {
		struct task_info info = task_inspect(
			CONTAINER_OF(list_shift(&runtime.lingering), struct task, lingering));

		warn("Task %s is still running a second after its cancel; it waits on %s.",
		     info.name, info.waiting_on ?: "nothing");
	}
}
