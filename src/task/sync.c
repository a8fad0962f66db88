/* Events, locks and queues. Waiters are served first come, first served, and one that is woken and
 * then cancelled passes its turn on. */
#include "task/internal.h"

static struct wait *wait_of(struct task_link *link)
{
	struct wait *wait = CONTAINER_OF(link, struct wait, link);

	if (wait->task->runtime != &runtime)
		misuse(wait->task->name,
		       "another thread has used the event, lock or queue that this task waits on");
	return wait;
}

static int wait_in_line(struct task_link *waiters, struct wait *wait)
{
	list_append(waiters, &wait->link);
	return wait_suspend(wait);
}

void task_event_pulse(struct task_event *event)
{
	struct task_link *link;

	while ((link = list_shift(&event->private_.waiters)))
		wait_finish(wait_of(link));
	while ((link = list_shift(&event->private_.deadlines)))
		task_deadline_set(CONTAINER_OF(link, struct task_deadline, private_.link), 0);
}

void task_event_set(struct task_event *event)
{
	event->is_set = true;
	task_event_pulse(event);
}

/* With no wait on its stack, this ends in a tail call. That saves one of the returns after a
 * switch, which the processor mispredicts. */
int task_event_wait(struct task_event *event, const char *what)
{
	TRY(wait_permitted());
	if (event->is_set)
		return 0;
	runtime.current->event_wait = (struct wait){ .what = what };
	return wait_in_line(&event->private_.waiters, &runtime.current->event_wait);
}

/* A woken waiter stays in line until it runs, so that nobody overtakes it. */
static bool lock_is_promised(struct task_lock *lock)
{
	FOR_EACH_LINK (link, &lock->private_)
		if (wait_of(link)->state != WAIT_CANCELLED)
			return true;
	return false;
}

static void lock_offer(struct task_lock *lock)
{
	if (!lock->is_held && !list_is_empty(&lock->private_))
		wait_finish(wait_of(lock->private_.next));
}

int task_lock_acquire(struct task_lock *lock, const char *what, struct task_lock **ret)
{
	struct wait wait = { .what = what };

	TRY(wait_permitted());
	if (lock->is_held || lock_is_promised(lock)) {
		int r = wait_in_line(&lock->private_, &wait);

		if (r < 0) {
			lock_offer(lock);
			return r;
		}
	}
	lock->is_held = true;
	*ret = lock;
	return 0;
}

void task_lock_release(struct task_lock *lock)
{
	REQUIRE(lock->is_held, "the lock is not held");
	lock->is_held = false;
	lock_offer(lock);
}

static void queue_offer(struct task_queue *queue)
{
	struct task_link *link;

	while ((link = list_shift(&queue->private_.waiters)))
		if (wait_finish(wait_of(link)))
			return;
}

void task_queue_put(struct task_queue *queue, struct task_link *item)
{
	list_append(&queue->private_.items, item);
	queue_offer(queue);
}

int task_queue_get(struct task_queue *queue, const char *what, struct task_link **ret)
{
	struct task_link *items = &queue->private_.items;

	TRY(wait_permitted());
	while (list_is_empty(items)) {
		struct wait wait = { .what = what };
		int r = wait_in_line(&queue->private_.waiters, &wait);

		if (r < 0 && wait.state == WAIT_DONE && !list_is_empty(items))
			queue_offer(queue);
		TRY(r);
	}
	*ret = list_shift(items);
	return 0;
}
