/* Events, locks and queues. */
#include "base/tasks.h"
#include "stage.h"

struct item {
	struct task_link link;
	const char *name;
};

static const char *my_name(void)
{
	return task_inspect(task_current()).name;
}

static int await_event(void *event)
{
	TRY(task_event_wait(event, "the event"));
	tell("%s woke", my_name());
	return 0;
}

static int use_lock(void *lock)
{
	CLEANUP(task_lock_releasep) struct task_lock *held = NULL;

	TRY(task_lock_acquire(lock, "the lock", &held));
	tell("%s has it", my_name());
	return task_sleep_ms(10, "its work");
}

static int get_item(void *queue)
{
	struct task_link *link;

	TRY(task_queue_get(queue, "an item", &link));
	tell("%s got %s", my_name(), CONTAINER_OF(link, struct item, link)->name);
	return 0;
}

/* Parks the tasks "first" and "second", and returns the first. */
static struct task *line_up(int (*run)(void *arg), void *arg)
{
	struct task *first = spawn("first", run, arg);

	spawn("second", run, arg);
	assert_ok(task_yield());
	assert_story("");
	return first;
}

static void an_event_wakes_all_and_stays_set_until_cleared(void)
{
	struct task_event event;

	event = (struct task_event){ 0 };
	line_up(await_event, &event);
	task_event_set(&event);
	assert_ok(task_join(spawn("late", await_event, &event)));
	assert_story("first woke, second woke, late woke");
	event.is_set = false;
	assert_result(WAIT_FOR_MS(10, await_event(&event)), -ETIME);
}

static void a_pulse_wakes_only_those_who_wait(void)
{
	struct task_event event;

	event = (struct task_event){ 0 };
	line_up(await_event, &event);
	task_event_pulse(&event);
	assert_result(WAIT_FOR_MS(10, await_event(&event)), -ETIME);
	assert_story("first woke, second woke");
}

static void an_event_waiter_is_woken_then_cancelled(void)
{
	struct task_event event;

	event = (struct task_event){ 0 };
	struct task *first = line_up(await_event, &event);
	task_event_set(&event);
	task_cancel(first);
	assert_result(task_join(first), -ECANCELED);
	assert_story("second woke");
}

static void a_lock_is_first_come_first_served(void)
{
	struct task_lock lock;
	struct task_lock *held;

	lock = (struct task_lock){ 0 };
	assert_ok(task_lock_acquire(&lock, "the lock", &held));
	line_up(use_lock, &lock);
	task_lock_release(held);
	/* The lock is free at this moment, but promised. */
	assert_ok(use_lock(&lock));
	assert_story("first has it, second has it, main has it");
	assert_time(30);
}

static void a_lock_waiter_is_woken_then_cancelled(void)
{
	struct task_lock lock;
	struct task_lock *held;

	lock = (struct task_lock){ 0 };
	assert_ok(task_lock_acquire(&lock, "the lock", &held));
	struct task *first = line_up(use_lock, &lock);
	task_lock_release(held);
	task_cancel(first);
	assert_result(task_join(first), -ECANCELED);
	assert_ok(task_wait_idle());
	assert_story("second has it");
	assert_false(lock.is_held);
}

static void a_cancelled_holder_gives_the_lock_back(void)
{
	struct task_lock lock;

	lock = (struct task_lock){ 0 };
	cancel_after(1, spawn("holder", use_lock, &lock));
	assert_ok(task_join(spawn("next", use_lock, &lock)));
	assert_story("holder has it, next has it");
	assert_time(11);
}

static void a_queue_keeps_items_and_getters_in_order(void)
{
	struct item items[] = { { .name = "a" }, { .name = "b" }, { .name = "c" } };
	struct task_queue queue;

	queue = (struct task_queue){ 0 };
	line_up(get_item, &queue);
	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		task_queue_put(&queue, &items[i].link);
	assert_ok(task_yield());
	assert_ok(get_item(&queue));
	assert_story("first got a, second got b, main got c");
}

static void a_queue_waiter_is_woken_then_cancelled(void)
{
	struct item item = { .name = "it" };
	struct task_queue queue;

	queue = (struct task_queue){ 0 };
	struct task *first = line_up(get_item, &queue);
	task_queue_put(&queue, &item.link);
	task_cancel(first);
	assert_result(task_join(first), -ECANCELED);
	assert_ok(task_wait_idle());
	assert_story("second got it");
}

static void an_unwinding_task_takes_nothing(void)
{
	struct item item = { .name = "it" };
	struct task_event event;
	struct task_lock lock;
	struct task_queue queue;

	event = (struct task_event){ 0 };
	task_event_set(&event);
	lock = (struct task_lock){ 0 };
	queue = (struct task_queue){ 0 };
	task_queue_put(&queue, &item.link);

	task_cancel(task_current());
	assert_result(task_yield(), -ECANCELED);
	assert_result(await_event(&event), -ECANCELED);
	assert_result(use_lock(&lock), -ECANCELED);
	assert_result(get_item(&queue), -ECANCELED);
	assert_story("");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TASK_TEST(an_event_wakes_all_and_stays_set_until_cleared),
		TASK_TEST(a_pulse_wakes_only_those_who_wait),
		TASK_TEST(an_event_waiter_is_woken_then_cancelled),
		TASK_TEST(a_lock_is_first_come_first_served),
		TASK_TEST(a_lock_waiter_is_woken_then_cancelled),
		TASK_TEST(a_cancelled_holder_gives_the_lock_back),
		TASK_TEST(a_queue_keeps_items_and_getters_in_order),
		TASK_TEST(a_queue_waiter_is_woken_then_cancelled),
		TASK_TEST(an_unwinding_task_takes_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
