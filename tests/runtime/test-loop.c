/* The loop: descriptors, fairness and numbers. */
#include <ev.h>
#include <fcntl.h>

#include "base/tasks.h"
#include "stage.h"
#include "task/annotations.h"

#define CROWD 10000

struct channel {
	int out;
	int in;
};

static struct channel channel_open(void)
{
	int ends[2];

	assert_ok(pipe2(ends, O_NONBLOCK | O_CLOEXEC));
	return (struct channel){ .out = ends[0], .in = ends[1] };
}

static void channel_close(struct channel *channel)
{
	closep(&channel->out);
	closep(&channel->in);
}

static void send_byte(const struct channel *channel)
{
	assert_int_equal(write(channel->in, "x", 1), 1);
}

static int await_input(void *channel)
{
	return task_wait_fd(((struct channel *)channel)->out, TASK_READABLE, "input");
}

/* Descriptors */

static void every_reader_wakes_when_there_is_input(void)
{
	CLEANUP(channel_close) struct channel channel = channel_open();
	struct task *readers[] = { spawn("a", await_input, &channel),
				   spawn("b", await_input, &channel) };

	assert_ok(task_wait_idle());
	assert_string_equal(task_inspect(readers[0]).waiting_on, "input");
	send_byte(&channel);
	assert_ok(WAIT_FOR_MS(1, gathering_two(readers)));
	assert_time(0);
}

static void a_writer_waits_for_room(void)
{
	CLEANUP(channel_close) struct channel channel = channel_open();
	char block[4096] = { 0 };

	while (write(channel.in, block, sizeof(block)) > 0)
		continue;
	assert_result(WAIT_FOR_MS(10, task_wait_fd(channel.in, TASK_WRITABLE, "room")), -ETIME);
	while (read(channel.out, block, sizeof(block)) > 0)
		continue;
	assert_ok(task_wait_fd(channel.in, TASK_WRITABLE, "room"));
}

static void a_hang_up_counts_as_ready(void)
{
	CLEANUP(channel_close) struct channel channel = channel_open();

	closep(&channel.in);
	assert_ok(await_input(&channel));
	assert_result(task_wait_fd(channel.in, TASK_WRITABLE, "room"), -EBADF);
}

static void a_descriptor_can_be_closed_and_its_number_reused_after_a_cancel(void)
{
	struct channel old = channel_open();
	int number = old.out;

	assert_result(WAIT_FOR_MS(10, await_input(&old)), -ETIME);
	channel_close(&old);

	CLEANUP(channel_close) struct channel channel = channel_open();
	assert_int_equal(channel.out, number);
	send_byte(&channel);
	assert_ok(WAIT_FOR_MS(10, await_input(&channel)));
}

static void set_event(struct ev_loop *loop, ev_idle *watcher, int events)
{
	(void)loop;
	(void)events;
	assert_null(task_current());
	task_event_set(watcher->data);
}

static void an_event_that_a_task_feeds_to_libev_is_not_slept_on(void)
{
	struct task_event fed;
	ev_idle watcher = { .data = &fed };

	fed = (struct task_event){ 0 };
	ev_idle_init(&watcher, set_event);
	ev_feed_event(task_loop(), &watcher, EV_CUSTOM);
	assert_ok(WAIT_FOR_MS(30 * SECOND, task_event_wait(&fed, "libev")));
}

/* Fairness */

struct hog {
	nsec_t slice;
	unsigned turns;
};

static int hog_the_loop(void *arg)
{
	struct hog *hog = arg;

	for (;; hog->turns++) {
		for (nsec_t end = clock_monotonic() + hog->slice; clock_monotonic() < end;)
			continue;
		TRY(task_yield());
	}
}

static int do_nothing(void *arg)
{
	(void)arg;
	return 0;
}

static int spawn_for_ever(void *arg)
{
	for (;;) {
		CLEANUP(task_unrefp) struct task *child = NULL;

		TRY(task_spawn(
			&(struct task_spec){ .name = "child", .run = do_nothing, .arg = arg },
			&child));
		TRY(task_join(child));
	}
}

static void ready_tasks_run_first_in_first_out(void)
{
	struct actor actors[] = { { .name = "a" }, { .name = "b" }, { .name = "c" } };

	for (size_t i = 0; i < ARRAY_SIZE(actors); i++)
		cast(&actors[i]);
	assert_story("");
	assert_ok(task_wait_idle());
	assert_story("a done, b done, c done");
}

static void busy_tasks_starve_neither_input_nor_timers(void)
{
	CLEANUP(channel_close) struct channel channel = channel_open();
	struct hog hog = { 0 };
	CLEANUP(task_endp) struct task *yielder = task_ref(spawn("yielder", hog_the_loop, &hog));
	CLEANUP(task_endp) struct task *spawner = task_ref(spawn("spawner", spawn_for_ever, NULL));

	send_byte(&channel);
	assert_ok(await_input(&channel));
	assert_in_range(hog.turns, 0, 1000);
	pass_ms(2);
	assert_result(WAIT_FOR_MS(2, task_sleep_ms(FOREVER, "time")), -ETIME);
	assert_state(yielder, "running");
	assert_state(spawner, "running");
}

static void slow_turns_do_not_add_up_before_a_poll(void)
{
	CLEANUP(channel_close) struct channel channel = channel_open();
	struct hog hog = { .slice = 2 * NSEC_PER_MSEC };

	pass_ms(1);
	CLEANUP(task_endp) struct task *task = task_ref(spawn("hog", hog_the_loop, &hog));
	send_byte(&channel);
	assert_ok(await_input(&channel));
	assert_in_range(hog.turns, 0, 4);
}

/* Numbers */

static int park(void *parked)
{
	++*(unsigned *)parked;
	return FINALLY(task_sleep_ms(HOUR, "time"), task_sleep_ms(5, "its cleanup"));
}

static size_t crowd_size(void)
{
	/* gcc's ThreadSanitizer spends megabytes on each task, and runs out of mappings. */
	if (tsan_current_fiber())
		return CROWD / 20;
	/* The whole crowd's stacks need more than the 2 or 3 GiB that a 32-bit kernel gives. */
	return sizeof(void *) < 8 ? CROWD / 2 : CROWD;
}

static void ten_thousand_tasks_park_and_are_cancelled_as_one(void)
{
	static struct task *tasks[CROWD];
	size_t count = crowd_size();
	unsigned parked = 0;

	for (size_t i = 0; i < count; i++)
		assert_ok(task_spawn(
			&(struct task_spec){ .name = "one", .run = park, .arg = &parked },
			&tasks[i]));
	assert_result(WAIT_FOR_MS(10, task_gather(tasks, count)), -ETIME);
	assert_int_equal(parked, count);
	assert_time(15);
	for (size_t i = 0; i < count; i++) {
		assert_result(task_result(tasks[i]), -ECANCELED);
		task_unref(tasks[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TASK_TEST(every_reader_wakes_when_there_is_input),
		TASK_TEST(a_writer_waits_for_room),
		TASK_TEST(a_hang_up_counts_as_ready),
		TASK_TEST(a_descriptor_can_be_closed_and_its_number_reused_after_a_cancel),
		REAL_TIME_TEST(an_event_that_a_task_feeds_to_libev_is_not_slept_on),
		TASK_TEST(ready_tasks_run_first_in_first_out),
		REAL_TIME_TEST(busy_tasks_starve_neither_input_nor_timers),
		REAL_TIME_TEST(slow_turns_do_not_add_up_before_a_poll),
		TASK_TEST(ten_thousand_tasks_park_and_are_cancelled_as_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
