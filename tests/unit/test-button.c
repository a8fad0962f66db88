/* The button, its debouncing and its gestures, on the virtual clock. */
#include "base/tasks.h"
#include "gpio/button.h"
#include "support/fake-chip.h"
#include "support/in-task.h"
#include "support/random.h"

#define DEBOUNCE 20
#define DOUBLE_TIME 400
#define HOLD_TIME 2000
#define LOW false
#define HIGH true

struct rig {
	struct button_settings settings;
	struct fake_chip *chip;
	struct task_worker *worker;
	struct button *button;
	struct error error;
	struct task *counter;
	unsigned presses;
	char seen[64]; /* a letter for each gesture */
};

static void rig_prepare(struct rig *rig, bool level)
{
	static char line[] = "17";

	*rig = (struct rig){
		.settings = { .line.name = line, .debounce = DEBOUNCE },
		.chip = fake_chip_add((struct fake_chip){ .label = "pinctrl-rp1", .high = level }),
	};
	assert_ok(task_worker_new("button", &rig->worker));
}

static int rig_open(void *arg)
{
	struct rig *rig = arg;

	return button_open(&rig->settings, rig->worker, &rig->button, &rig->error);
}

static int count_presses(void *arg)
{
	struct rig *rig = arg;

	for (;;) {
		int gesture = button_wait(rig->button, &rig->error);

		TRY(gesture);
		rig->presses += gesture == GESTURE_PRESS;
		text_append(rig->seen, sizeof(rig->seen), "%c", "-pdh"[gesture]);
	}
}

static void rig_start(struct rig *rig)
{
	assert_ok(rig_open(rig));
	rig->counter = spawn(count_presses, rig);
}

static void rig_stop(struct rig *rig)
{
	task_end(TAKE(rig->counter));
	button_close(TAKE(rig->button));
	assert_ok(task_wait_idle());
}

static void rig_end(struct rig *rig)
{
	rig_stop(rig);
	task_worker_free(rig->worker);
}

static void hold(struct rig *rig, bool level, msec_t duration)
{
	fake_chip_edge(rig->chip, level, task_now_ns());
	assert_ok(task_sleep_ms(duration, "the finger"));
}

TEST(the_bias_pulls_away_from_the_active_level_unless_it_is_set)
{
	static const struct {
		enum active_level active;
		enum bias asked, applied;
	} cases[] = {
		{ ACTIVE_LOW, BIAS_AUTO, BIAS_PULL_UP },
		{ ACTIVE_HIGH, BIAS_AUTO, BIAS_PULL_DOWN },
		{ ACTIVE_LOW, BIAS_NONE, BIAS_NONE },
	};
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	FOR_EACH_CASE (each, cases) {
		rig.settings.line.active = each->active;
		rig.settings.bias = each->asked;
		rig_start(&rig);
		assert_int_equal(rig.chip->watched_offset, 17);
		assert_int_equal(rig.chip->bias, each->applied);
		rig_stop(&rig);
	}
}

TEST(a_press_counts_once_it_has_held_and_without_waiting_for_its_release)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	rig_start(&rig);
	hold(&rig, LOW, DEBOUNCE - 1);
	assert_int_equal(rig.presses, 0);
	assert_ok(task_sleep_ms(2, "the finger"));
	assert_int_equal(rig.presses, 1);
	hold(&rig, HIGH, HOUR);
	assert_int_equal(rig.presses, 1);
}

TEST(a_glitch_is_neither_a_press_nor_a_release)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	rig_start(&rig);
	hold(&rig, LOW, DEBOUNCE - 1);
	hold(&rig, HIGH, SECOND);
	assert_int_equal(rig.presses, 0);
	hold(&rig, LOW, SECOND);
	hold(&rig, HIGH, DEBOUNCE - 1);
	hold(&rig, LOW, SECOND);
	assert_int_equal(rig.presses, 1);
}

TEST(a_press_under_way_at_the_start_is_none)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, LOW);
	rig_start(&rig);
	assert_ok(task_sleep_ms(SECOND, "the finger"));
	hold(&rig, HIGH, SECOND);
	assert_int_equal(rig.presses, 0);
	hold(&rig, LOW, SECOND);
	assert_int_equal(rig.presses, 1);
}

TEST(an_active_high_button_is_pressed_by_a_rising_edge)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, LOW);
	rig.settings.line.active = ACTIVE_HIGH;
	rig_start(&rig);
	hold(&rig, HIGH, SECOND);
	assert_int_equal(rig.presses, 1);
}

TEST(without_debouncing_every_edge_counts)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	rig.settings.debounce = 0;
	rig_start(&rig);
	for (int i = 0; i < 5; i++)
		hold(&rig, i % 2, 1);
	assert_int_equal(rig.presses, 3);
}

/* Presses the button ten times, with bouncing contacts. */
static void bounce(struct rig *rig, uint64_t seed, bool read_late)
{
	nsec_t time = task_now_ns();

	for (size_t change = 0; change < 20; change++)
		for (size_t left = 2 * random_below(&seed, 4) + 1; left > 0; left--) {
			bool level = (change + left) % 2 == 0;
			msec_t duration = 1 + (msec_t)random_below(&seed, DEBOUNCE - 1) +
					  (left == 1 ? DEBOUNCE : 0);

			if (read_late)
				fake_chip_edge(rig->chip, level, time);
			else
				hold(rig, level, duration);
			time += nsec_from_msec(duration);
		}
	assert_ok(task_sleep_ms(MINUTE, "quiet"));
}

TEST(bouncing_presses_count_once_each_however_late_they_are_read)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	rig_start(&rig);
	for (unsigned round = 0; round < 40; round++) {
		bounce(&rig, round / 2, round % 2);
		assert_int_equal(rig.presses, 10 * (round + 1));
	}
}

/* Presses and releases in turn, each for so long, up to a 0. Then it is quiet. */
static void play(struct rig *rig, const msec_t *durations, bool read_late)
{
	nsec_t time = task_now_ns();
	bool level = HIGH;

	rig->seen[0] = '\0';
	for (bool more = true; more; more = *durations++ > 0) {
		level = !level;
		/* Each change bounces once. */
		for (int bounce = 0; bounce < 3; bounce++) {
			msec_t duration = bounce < 2 ? 1 : *durations - 2;

			if (read_late)
				fake_chip_edge(rig->chip, level ^ (bounce == 1), time);
			else
				hold(rig, level ^ (bounce == 1), duration);
			time += nsec_from_msec(duration);
		}
	}
	assert_ok(task_sleep_ms(DAY, "quiet"));
}

TEST(gestures_are_told_apart_by_their_stamps_however_late_they_are_read)
{
	static const struct {
		msec_t double_time, hold_time, cooldown;
		msec_t durations[10];
		const char *seen;
	} cases[] = {
		{ 0, 0, 0, { 100, 100, 100, 100, 5000 }, "ppp" },
		{ DOUBLE_TIME, 0, 0, { 5000 }, "p" },
		{ DOUBLE_TIME, 0, 0, { 100, DOUBLE_TIME - 5, 100 }, "d" },
		{ DOUBLE_TIME, 0, 0, { 100, DOUBLE_TIME + 5, 100 }, "pp" },
		{ DOUBLE_TIME, 0, 0, { 100, 100, 100, 100, 100 }, "dp" },
		{ DOUBLE_TIME, 0, 0, { 100, 100, DEBOUNCE / 2 }, "p" },
		{ 0, HOLD_TIME, 0, { HOLD_TIME - 5 }, "p" },
		{ 0, HOLD_TIME, 0, { HOLD_TIME + 5 }, "h" },
		{ 0, HOLD_TIME, 0, { 100, 100, 100 }, "pp" },
		{ 0, HOLD_TIME, 0, { 1500, DEBOUNCE / 2, 1500 }, "h" },
		{ DOUBLE_TIME, HOLD_TIME, 0, { HOUR, 100, 100 }, "hp" },
		{ DOUBLE_TIME, HOLD_TIME, 0, { 100, 100, HOUR }, "d" },
		{ DOUBLE_TIME, HOLD_TIME, 0, { 100, 900, 100, 100, 100, 900, 3000 }, "pdh" },
		/* What is ignored does not prolong the cooldown. */
		{ 0, 0, MINUTE, { 100, 30000, 100, 29000, 100, 900, 100, 100, 100 }, "pp" },
		{ 0, HOLD_TIME, MINUTE, { 100, 100, 100, 100, 3000, 100, 3000 }, "ph" },
	};
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	FOR_EACH_CASE (each, cases) {
		rig.settings.double_time = each->double_time;
		rig.settings.hold_time = each->hold_time;
		rig.settings.cooldown = each->cooldown;
		rig_start(&rig);
		for (int read_late = 0; read_late < 2; read_late++) {
			play(&rig, each->durations, read_late);
			assert_that(text_equal(rig.seen, each->seen), "case %td gave %s, read %s",
				    each - cases, rig.seen, read_late ? "late" : "at once");
		}
		rig_stop(&rig);
	}
}

TEST(each_gesture_comes_as_soon_as_it_can_be_no_other)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	rig.settings.double_time = DOUBLE_TIME;
	rig.settings.hold_time = HOLD_TIME;
	rig_start(&rig);
	hold(&rig, LOW, 100);
	hold(&rig, HIGH, DOUBLE_TIME - 1);
	assert_string_equal(rig.seen, "");
	assert_ok(task_sleep_ms(2, "the finger"));
	assert_string_equal(rig.seen, "p");

	hold(&rig, LOW, HOLD_TIME - 1);
	assert_string_equal(rig.seen, "p");
	assert_ok(task_sleep_ms(2, "the finger"));
	assert_string_equal(rig.seen, "ph");

	hold(&rig, HIGH, 100);
	hold(&rig, LOW, 100);
	hold(&rig, HIGH, 100);
	hold(&rig, LOW, DEBOUNCE + 1);
	assert_string_equal(rig.seen, "phd");
}

/* Before Linux 5.7 they were. */
TEST(stamps_may_be_of_another_clock)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	rig.settings.hold_time = HOLD_TIME;
	rig_start(&rig);
	fake_chip_edge(rig.chip, LOW, 1800000000 * NSEC_PER_SEC);
	assert_ok(task_sleep_ms(HOLD_TIME - 1, "the finger"));
	assert_string_equal(rig.seen, "");
	assert_ok(task_sleep_ms(2, "the finger"));
	assert_string_equal(rig.seen, "h");
}

/* The kernel's queue fills with bounces, and the edge that leads to `level` is dropped. */
static void overflow(struct rig *rig, bool level, msec_t duration)
{
	for (int i = 0; i < 16; i++)
		fake_chip_edge(rig->chip, level ^ (i % 2), task_now_ns() + i);
	rig->chip->high = level;
	assert_ok(task_sleep_ms(duration, "the finger"));
}

TEST(edges_that_the_kernel_drops_neither_lose_a_press_nor_make_it_a_hold)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	rig.settings.hold_time = HOLD_TIME;
	rig_start(&rig);
	overflow(&rig, LOW, 100);
	overflow(&rig, HIGH, MINUTE);
	assert_string_equal(rig.seen, "p");
	overflow(&rig, LOW, MINUTE);
	assert_string_equal(rig.seen, "ph");
}

TEST(a_line_in_use_is_named_and_left_alone)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	rig.chip->take_failure = EBUSY;
	assert_fails(rig_open(&rig), EBUSY);
	assert_contains(rig.error.text, "the line is in use");
}

TEST(a_chip_that_goes_away_ends_the_wait)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	rig_start(&rig);
	fake_chip_unplug(rig.chip);
	assert_fails(task_join(rig.counter), ENODEV);
	assert_contains(rig.error.text, "cannot read the line");
}

TEST(a_cancel_ends_the_wait_in_the_middle_of_a_bounce)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	rig_start(&rig);
	hold(&rig, LOW, DEBOUNCE / 2);
	task_cancel(rig.counter);
	assert_fails(task_join(rig.counter), ECANCELED);
	assert_int_equal(rig.presses, 0);
}

TEST(a_cancel_while_the_line_is_being_taken_gives_it_back)
{
	CLEANUP(rig_end) struct rig rig;

	rig_prepare(&rig, HIGH);
	CLEANUP(task_unrefp) struct task *opening = spawn(rig_open, &rig);
	assert_ok(task_yield());
	task_cancel(opening);
	assert_fails(task_join(opening), ECANCELED);
	assert_ok(task_wait_idle());
	assert_int_equal(rig.chip->users, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		chip_test(the_bias_pulls_away_from_the_active_level_unless_it_is_set),
		chip_test(a_press_counts_once_it_has_held_and_without_waiting_for_its_release),
		chip_test(a_glitch_is_neither_a_press_nor_a_release),
		chip_test(a_press_under_way_at_the_start_is_none),
		chip_test(an_active_high_button_is_pressed_by_a_rising_edge),
		chip_test(without_debouncing_every_edge_counts),
		chip_test(bouncing_presses_count_once_each_however_late_they_are_read),
		chip_test(gestures_are_told_apart_by_their_stamps_however_late_they_are_read),
		chip_test(each_gesture_comes_as_soon_as_it_can_be_no_other),
		chip_test(stamps_may_be_of_another_clock),
		chip_test(edges_that_the_kernel_drops_neither_lose_a_press_nor_make_it_a_hold),
		chip_test(a_line_in_use_is_named_and_left_alone),
		chip_test(a_chip_that_goes_away_ends_the_wait),
		chip_test(a_cancel_ends_the_wait_in_the_middle_of_a_bounce),
		chip_test(a_cancel_while_the_line_is_being_taken_gives_it_back),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
