/* libev fires equal deadlines out of order and measures from a cached time, so the runtime
 * keeps its own timers. They form a pairing heap, which needs no memory of its own: starting a
 * timer cannot fail. */
#include "task/internal.h"

static bool is_before(const struct task_timer *a, const struct task_timer *b)
{
	return a->private_.due != b->private_.due ? a->private_.due < b->private_.due
						  : a->private_.sequence < b->private_.sequence;
}

/* Makes one heap of two. */
static struct task_timer *meld(struct task_timer *a, struct task_timer *b)
{
	if (!a || !b)
		return a ? a : b;

	struct task_timer *root = is_before(a, b) ? a : b;
	struct task_timer *child = root == a ? b : a;
	child->private_.previous = root;
	child->private_.sibling = root->private_.child;
	if (root->private_.child)
		root->private_.child->private_.previous = child;
	root->private_.child = child;
	return root;
}

static struct task_timer *take_first(struct task_timer **siblings)
{
	struct task_timer *first = *siblings;

	if (first) {
		*siblings = first->private_.sibling;
		first->private_.sibling = NULL;
	}
	return first;
}

/* Melds in pairs from the left, then all pairs from the right, which keeps the heap shallow. */
static struct task_timer *meld_siblings(struct task_timer *siblings)
{
	struct task_timer *pairs = NULL;
	struct task_timer *root = NULL;

	while (siblings) {
		struct task_timer *first = take_first(&siblings);
		struct task_timer *pair = meld(first, take_first(&siblings));

		pair->private_.sibling = pairs;
		pairs = pair;
	}
	while (pairs)
		root = meld(root, take_first(&pairs));
	return root;
}

static void stop(struct task_timer *timer)
{
	struct task_timer *previous = timer->private_.previous;
	struct task_timer *sibling = timer->private_.sibling;

	if (timer == runtime.timers) {
		runtime.timers = NULL;
	} else {
		/* `previous` is the sibling before this one, or else the parent. */
		if (previous->private_.child == timer)
			previous->private_.child = sibling;
		else
			previous->private_.sibling = sibling;
		if (sibling)
			sibling->private_.previous = previous;
	}
	runtime.timers = meld(runtime.timers, meld_siblings(timer->private_.child));
	*timer = (struct task_timer){ .fire = timer->fire };
}

/* A timer that is stopped has the sequence 0. */
void timer_set_at(struct task_timer *timer, int64_t due)
{
	if (timer->private_.sequence == 0 && due == FOREVER)
		return;
	if (timer->private_.sequence != 0)
		stop(timer);
	scheduler_notify();
	if (due == FOREVER)
		return;
	timer->private_.due = due;
	timer->private_.sequence = ++runtime.timer_sequence;
	runtime.timers = meld(runtime.timers, timer);
}

void timer_set_in(struct task_timer *timer, int64_t delay)
{
	int64_t due;

	if (delay == FOREVER || __builtin_add_overflow(task_now_ns(), MAX(delay, 0), &due))
		due = FOREVER;
	timer_set_at(timer, due);
}

void task_timer_set(struct task_timer *timer, int64_t ms)
{
	if (ms != FOREVER) {
		REQUIRE_RUNTIME();
		REQUIRE(timer->fire, "the timer has no function");
	}
	timer_set_in(timer, nsec_from_msec(ms));
}

int64_t timers_next(void)
{
	return runtime.timers ? runtime.timers->private_.due : FOREVER;
}

/* A timer that is started meanwhile waits for the next pass, so that it cannot starve tasks. */
void timers_fire(int64_t now)
{
	uint64_t last = runtime.timer_sequence;

	while (timers_next() <= now && runtime.timers->private_.sequence <= last) {
		struct task_timer *timer = runtime.timers;

		stop(timer);
		timer->fire(timer);
	}
}

void timers_forget(void)
{
	while (runtime.timers)
		stop(runtime.timers);
}
