/* Sleeping, and deadlines on operations. */
#include "task/internal.h"

#define PRIVATE(deadline) (&(deadline)->private_)

struct sleep {
	struct task_timer timer;
	struct wait wait;
};

static int64_t nsec_from_seconds(double seconds)
{
	double ns = seconds * (double)NSEC_PER_SEC;

	if (!(ns > 0)) /* also true for NaN */
		return 0;
	if (ns >= (double)FOREVER)
		return FOREVER;
	return MAX((int64_t)(ns + 0.5), 1); /* NOLINT(bugprone-incorrect-roundings): positive */
}

static void wake(struct task_timer *timer)
{
	wait_finish(&CONTAINER_OF(timer, struct sleep, timer)->wait);
}

static int sleep_for(int64_t duration, const char *what)
{
	struct sleep sleep = { .timer.fire = wake, .wait.what = what };

	if (duration <= 0)
		return task_yield();
	timer_set_in(&sleep.timer, duration);
	int r = wait_suspend(&sleep.wait);
	timer_set_at(&sleep.timer, FOREVER);
	return r;
}

int task_sleep(double seconds, const char *what)
{
	return wait_permitted() ?: sleep_for(nsec_from_seconds(seconds), what);
}

int task_sleep_ms(int64_t ms, const char *what)
{
	return wait_permitted() ?: sleep_for(nsec_from_msec(ms), what);
}

static void expire(struct task_deadline *deadline)
{
	struct task *task = PRIVATE(deadline)->task;

	PRIVATE(deadline)->has_expired = true;
	timer_set_at(&PRIVATE(deadline)->timer, FOREVER);
	list_remove(&PRIVATE(deadline)->link);
	/* An operation that gets to its end without a wait is in time. */
	if (task == runtime.current)
		list_append(&task->overdue, &PRIVATE(deadline)->link);
	else
		task_interrupt(task);
}

static void on_due(struct task_timer *timer)
{
	expire(CONTAINER_OF(timer, struct task_deadline, private_.timer));
}

static void set_due(struct task_deadline *deadline, int64_t due)
{
	if (due <= 0 || (due != FOREVER && due <= task_now_ns()))
		expire(deadline);
	else
		timer_set_at(&PRIVATE(deadline)->timer, due);
}

bool task_deadline_set(struct task_deadline *deadline, int64_t at_ms)
{
	if (!PRIVATE(deadline)->task || PRIVATE(deadline)->has_expired)
		return false;
	REQUIRE_HANDLE(PRIVATE(deadline)->task);
	set_due(deadline, nsec_from_msec(at_ms));
	return true;
}

int task_deadline_begin(struct task_deadline *deadline, double seconds, bool is_absolute,
			struct task_event *event)
{
	TRY(wait_permitted());
	REQUIRE(!PRIVATE(deadline)->task, "the deadline is in use, or was not zeroed");
	struct task *task = runtime.current;
	int64_t time = nsec_from_seconds(seconds);

	*deadline =
		(struct task_deadline){ .private_ = {
						.timer.fire = on_due,
						.task = task,
						.cancels_before = task->cancels,
						.code = event ? -EINTR : -ETIME,
						.was_pending = task->cancel_pending,
						.was_lingering = list_is_linked(&task->lingering),
					} };
	if (event)
		list_append(&event->private_.deadlines, &PRIVATE(deadline)->link);
	if (event && event->is_set)
		expire(deadline);
	else if (is_absolute || time == 0)
		set_due(deadline, time);
	else
		timer_set_in(&PRIVATE(deadline)->timer, time);
	return 0;
}

void task_deadline_check_left(const struct task_deadline *deadline)
{
	if (PRIVATE(deadline)->task == runtime.current)
		misuse("WAIT_FOR", "the operation has left the macro by return, TRY or goto");
}

int task_deadline_end(struct task_deadline *deadline, int result)
{
	struct task *task = PRIVATE(deadline)->task;
	int code = PRIVATE(deadline)->code;
	bool has_cancelled =
		PRIVATE(deadline)->has_expired && !list_is_linked(&PRIVATE(deadline)->link);

	PRIVATE(deadline)->task = NULL;
	timer_set_at(&PRIVATE(deadline)->timer, FOREVER);
	list_remove(&PRIVATE(deadline)->link);
	result = task_take_failure(task, result >= 0 && task->unwinding ? -ECANCELED : result);
	if (!has_cancelled)
		return result;

	/* Take our cancel back. Any other that came meanwhile is somebody else's to report. */
	if (--task->cancels > PRIVATE(deadline)->cancels_before)
		return result >= 0 ? code : result;
	if (!PRIVATE(deadline)->was_lingering || task->cancels == 0)
		list_remove(&task->lingering);

	/* asyncio loses a cancel that was pending as the operation began. Here it unwinds on. */
	if (!PRIVATE(deadline)->was_pending || task->cancels == 0) {
		task->unwinding = false;
		task->cancel_pending = false; /* task_end() leaves a cancel pending */
	}
	return result >= 0 || result == -ECANCELED ? code : result;
}
