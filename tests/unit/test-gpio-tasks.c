/* The tasks "button" and "led" in the real daemon, each on a fake chip of its own. */
#include "base/log.h"
#include "base/process.h"
#include "status/doctor.h"
#include "support/fake-chip.h"
#include "support/fake-clock.h"
#include "support/running.h"
#include "support/wrap.h"

#define BUTTON "[button]\nchip = keys\nline = 17\n"
#define LED "[led]\nchip = lamps\nline = 27\n"

WRAP(log_line);
WRAP(process_await_starts);

static struct fake_chip *keys;
static struct fake_chip *lamps;
static atomic_uint warnings;
static struct fake_chip *held_by_a_start;

PRINTF_LIKE(2, 3) void wrap_log_line(enum log_level level, const char *format, ...)
{
	char line[1024];
	va_list arguments;

	va_start(arguments, format);
	text_vformat(line, sizeof(line), format, arguments);
	va_end(arguments);
	warnings += level <= LEVEL_WARNING && strstr(line, " on line ");
}

void wrap_process_await_starts(void)
{
	if (held_by_a_start)
		held_by_a_start->take_failure = 0;
}

static int enter(void **state)
{
	fake_chips_enter(state);
	keys = fake_chip_add((struct fake_chip){ .label = "keys", .high = true });
	lamps = fake_chip_add((struct fake_chip){ .label = "lamps" });
	warnings = 0;
	held_by_a_start = NULL;
	return 0;
}

static int leave(void **state)
{
	running_stop();
	assert_int_equal(keys->users + lamps->users, 0);
	return load_leave(state);
}

#define gpio_test(test) cmocka_unit_test_setup_teardown(test, enter, leave)

static void start(const char *settings)
{
	running_start(settings);
	pass(SECOND);
}

static void push(msec_t down, msec_t up)
{
	fake_chip_edge(keys, false, task_now_ns());
	pass(down);
	fake_chip_edge(keys, true, task_now_ns());
	pass(up);
}

static int64_t pictures(void)
{
	return running_status()->ledger->totals.pictures;
}

static void snap(void)
{
	assert_ok(snap_and_wait(&running->pipeline, NULL, &(struct picture){ 0 },
				&(struct error){ 0 }));
}

static unsigned blinks_in(msec_t duration)
{
	unsigned before = lamps->rises;

	pass(duration);
	return lamps->rises - before;
}

TEST(a_press_waits_only_for_the_gestures_that_have_an_action)
{
	start(BUTTON);
	fake_chip_edge(keys, false, task_now_ns());
	pass(25);
	assert_int_equal(pictures(), 1);
	assert_int_equal(running_status()->newest->trigger, TRIGGER_BUTTON);

	keys->high = true;
	start(BUTTON "hold = toggle");
	push(SECOND, 0);
	assert_int_equal(pictures(), 1);
	pass(25);
	assert_int_equal(pictures(), 2);

	start(BUTTON "double = toggle");
	push(100, 395);
	assert_int_equal(pictures(), 2);
	pass(10);
	assert_int_equal(pictures(), 3);
}

static int keep_button(const struct finding *finding, void *ret)
{
	if (text_equal(finding->part, "button"))
		*(struct finding *)ret = *finding;
	return 0;
}

static struct finding examine_button(void)
{
	struct finding finding = { 0 };

	assert_ok(doctor_run(&running->health, keep_button, &finding, &(struct error){ 0 }));
	return finding;
}

TEST(the_doctor_takes_the_line_at_once_and_reads_it)
{
	keys->take_failure = EBUSY;
	start(BUTTON "press = none");
	pass(MINUTE);
	assert_true(examine_button().is_problem);

	keys->take_failure = 0;
	assert_contains(examine_button().words.text, "reads as released");
	fake_chip_edge(keys, false, task_now_ns());
	pass(SECOND);
	assert_true(examine_button().is_problem);
	assert_contains(examine_button().words.text, "reads as pressed");
}

TEST(a_line_that_a_starting_program_still_holds_is_waited_for)
{
	held_by_a_start = keys;
	keys->take_failure = EBUSY;
	start(BUTTON);
	assert_int_equal(keys->take_failure, 0);

	held_by_a_start = lamps;
	lamps->take_failure = EBUSY;
	start(LED);
	assert_int_equal(lamps->take_failure, 0);
	assert_int_equal(warnings, 0);
}

TEST(each_gesture_has_its_own_action)
{
	start(BUTTON "press = commit\ndouble = toggle\nhold = poweroff");
	push(100, SECOND);
	assert_true(running_status()->newest->committed);

	for (int i = 0; i < 2; i++) {
		push(100, 100);
		push(100, SECOND);
		assert_int_equal(running_status()->snapshot_state,
				 i ? TASK_RUNNING : TASK_CANCELLED);
	}
	assert_false(running_status()->stopping);
	push(3 * SECOND, SECOND);
	assert_true(running_status()->stopping && running->stop.ending.poweroff);
	assert_int_equal(pictures(), 1);

	start(BUTTON "press = none\ndouble = shutdown");
	push(100, SECOND);
	assert_false(running_status()->stopping);
	push(100, 100);
	push(100, SECOND);
	assert_true(running_status()->stopping && !running->stop.ending.poweroff);
	assert_int_equal(pictures(), 1);
}

TEST(a_motion_sensor_takes_one_picture_for_each_cooldown)
{
	keys->high = false;
	start(BUTTON "active = high\ncooldown = 1min");
	for (int edge = 0; edge < 2 * 20; edge++) {
		fake_chip_edge(keys, edge % 2 == 0, task_now_ns());
		pass(5 * SECOND);
	}
	assert_int_equal(pictures(), 4);
}

TEST(a_sensor_begins_an_event_with_the_frames_from_before_and_prolongs_it)
{
	static struct page page;

	start(BUTTON "press = motion\n[motion]\nbefore = 3s\nafter = 2s\n");
	pass(20 * SECOND);
	assert_int_equal(pictures(), 0);
	push(100, 1400);
	assert_int_equal(running_status()->motion->state, MOTION_EVENT);
	push(100, 10 * SECOND);

	assert_int_equal(running_status()->motion->events, 1);
	assert_ok(store_list(running->store, &(struct query){ .since = SINCE_EVER }, &page,
			     &(struct error){ 0 }));
	size_t first = 0;
	while (first < page.count && !page.records[first].picture.motion.is_first)
		first++;
	assert_in_range(first, 3, 4);
	assert_int_equal(page.count - first, 4);
	assert_true(page.records[first].picture.motion.is_best);
}

TEST(the_led_flashes_once_for_a_picture_and_otherwise_sleeps)
{
	start(LED);
	snap();
	pass(50);
	assert_true(lamps->high);
	pass(DAY);
	assert_false(lamps->high);
	assert_int_equal(lamps->sets, 2);
	assert_string_equal(task_inspect(task_find("led")).waiting_on, "a picture or a problem");
}

TEST(an_led_that_is_active_low_rests_high)
{
	start(LED "active = low");
	assert_true(lamps->high);
	snap();
	pass(50);
	assert_false(lamps->high);
	running_stop();
	assert_true(lamps->high);
}

TEST(the_led_blinks_for_as_long_as_there_is_a_problem)
{
	start(LED BUTTON "press = toggle");
	push(100, 100);
	assert_int_equal(blinks_in(10 * SECOND), 10);
	snap();
	assert_int_equal(blinks_in(10 * SECOND + 200), 11);
	push(100, SECOND);
	assert_int_equal(blinks_in(HOUR), 0);
	assert_false(lamps->high);

	fake_chip_unplug(keys);
	pass(100);
	assert_true(lamps->high);

	start(LED "[camera]\nsource = ./missing");
	assert_int_equal(blinks_in(10 * SECOND), 0);
	assert_true(snap_and_wait(&running->pipeline, NULL, &(struct picture){ 0 },
				  &(struct error){ 0 }) < 0);
	pass(100);
	assert_int_equal(blinks_in(10 * SECOND), 10);
}

TEST(the_led_is_off_after_a_cancel_and_after_a_stop)
{
	start(LED);
	running_cancel("snapshot");
	pass(100);
	assert_true(lamps->high);
	running_cancel("led");
	assert_false(lamps->high);
	assert_int_equal(lamps->users, 0);

	running_resume("led");
	pass(100);
	assert_true(lamps->high);
	assert_ok(daemon_stop(running));
	assert_false(lamps->high);
	running_free();
}

static void assert_lasts(const char *problem, msec_t duration)
{
	for (; duration > 0; duration -= 250) {
		assert_contains(running_problems(), problem);
		pass(250);
	}
}

TEST(a_line_that_cannot_be_had_is_one_lasting_problem_until_it_can)
{
	keys->take_failure = EBUSY;
	start(BUTTON "[led]\nchip = late\nline = 27");
	assert_lasts("Button on line 17: the line is in use", 2 * MINUTE);
	assert_lasts("LED on line 27: there is no chip \"late\"", 2 * MINUTE);
	assert_int_equal(warnings, 2);
	snap();

	keys->take_failure = 0;
	lamps->label = "late";
	pass(MINUTE);
	assert_string_equal(running_problems(), "");
	unsigned before = lamps->rises;
	push(100, SECOND);
	assert_int_equal(pictures(), 2);
	assert_int_equal(lamps->rises, before + 1);
}

TEST(an_led_that_can_be_taken_but_not_set_is_one_lasting_problem)
{
	lamps->set_failure = EREMOTEIO;
	start(LED);
	snap();
	pass(SECOND);
	assert_lasts("LED on line 27: cannot set the line", 2 * MINUTE);
	assert_int_equal(warnings, 1);
}

/* The virtual clock stands still while a job hangs, so these tests move a fake one by hand. */

#define UNTIL(condition)     \
	while (!(condition)) \
	assert_ok(task_yield())

static void advance(msec_t duration)
{
	fake_clock_advance(nsec_from_msec(duration));
	/* Enough for the loop to poll, and so to fire its timers. */
	for (int turns = 0; turns < 1000; turns++)
		assert_ok(task_yield());
}

TEST(a_chip_that_hangs_is_one_lasting_problem_and_holds_up_nothing)
{
	static sem_t gate;

	sem_init(&gate, 0, 0);
	running_start(LED);
	UNTIL(text_equal(task_inspect(task_find("led")).waiting_on ?: "",
			 "a picture or a problem"));
	lamps->gate = &gate;
	snap();
	UNTIL(lamps->hanging);
	snap();
	assert_string_equal(running_problems(), "");

	advance(10 * SECOND);
	advance(SECOND);
	for (int i = 0; i < 200; i++) {
		assert_contains(running_problems(),
				"LED on line 27: the GPIO chip does not answer");
		advance(600);
	}
	assert_int_equal(warnings, 1);
	running_cancel("led");

	lamps->gate = NULL;
	sem_post(&gate);
	UNTIL(lamps->users == 0);
	assert_int_equal(lamps->rises, 1);
	assert_false(lamps->high);
}

TEST(a_slow_try_does_not_pass_for_a_recovery)
{
	static sem_t gate;

	sem_init(&gate, 0, 0);
	keys->take_failure = EBUSY;
	running_start(BUTTON);
	UNTIL(running_problems()[0] && keys->users == 0);
	keys->gate = &gate;
	advance(SECOND);
	UNTIL(keys->hanging);
	advance(5 * SECOND);
	const char *problems = running_problems();

	keys->gate = NULL;
	sem_post(&gate);
	assert_contains(problems, "the line is in use");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gpio_test(a_press_waits_only_for_the_gestures_that_have_an_action),
		gpio_test(the_doctor_takes_the_line_at_once_and_reads_it),
		gpio_test(a_line_that_a_starting_program_still_holds_is_waited_for),
		gpio_test(each_gesture_has_its_own_action),
		gpio_test(a_motion_sensor_takes_one_picture_for_each_cooldown),
		gpio_test(a_sensor_begins_an_event_with_the_frames_from_before_and_prolongs_it),
		gpio_test(the_led_flashes_once_for_a_picture_and_otherwise_sleeps),
		gpio_test(an_led_that_is_active_low_rests_high),
		gpio_test(the_led_blinks_for_as_long_as_there_is_a_problem),
		gpio_test(the_led_is_off_after_a_cancel_and_after_a_stop),
		gpio_test(a_line_that_cannot_be_had_is_one_lasting_problem_until_it_can),
		gpio_test(an_led_that_can_be_taken_but_not_set_is_one_lasting_problem),
	};
	const struct CMUnitTest hangs[] = {
		gpio_test(a_chip_that_hangs_is_one_lasting_problem_and_holds_up_nothing),
		gpio_test(a_slow_try_does_not_pass_for_a_recovery),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL) +
	       run_tests_in_task(hangs, TEST_CLOCK_MONOTONIC);
}
