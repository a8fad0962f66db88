/* The light in the real daemon, on the virtual clock, with a fake chip and fake commands. */
#include "base/child.h"
#include "look/lens.h"
#include "status/doctor.h"
#include "support/fake-chip.h"
#include "support/running.h"
#include "support/wrap.h"

#define LINE "[light]\nchip = lamps\nline = 22\n"
#define COMMANDS "[light]\non = on\noff = off\n"
#define SMALL "[camera]\nresolution = 64x48\n"
#define EPOCH (22000 * DAY) /* in 2030, which a 32-bit time_t reaches */
#define LINGER (2 * SECOND)

WRAP(clock_wall);
WRAP(clock_since_boot);
WRAP(camera_grab);
WRAP(child_run);
WRAP(lens_judge);

struct command {
	msec_t takes;
	unsigned failures; /* still to come */
};

static _Thread_local bool is_loop_thread;
static struct fake_chip *lamps;

static struct scene {
	struct command on, off;
	char commands[256]; /* that were begun */
	bool is_lit;
	msec_t lit_at;

	bool needs_light; /* or else the lens sees nothing */
	msec_t exposure;
	int camera_failure;
	unsigned grabs, dark_grabs;
	msec_t grabbed_at;
	msec_t least_lead; /* of the commands' light */
} scene;

msec_t wrap_clock_wall(void)
{
	static _Atomic msec_t last_read;

	if (is_loop_thread)
		last_read = EPOCH + task_now_ms();
	return last_read;
}

msec_t wrap_clock_since_boot(void)
{
	return wrap_clock_wall() - EPOCH;
}

int wrap_child_run(struct task_worker *worker, const struct child_spec *spec,
		   struct child_result *ret, struct error *error)
{
	bool on = text_starts_with(spec->arguments[2], "on");
	struct command *command = on ? &scene.on : &scene.off;

	(void)worker;
	(void)ret;
	text_append(scene.commands, sizeof(scene.commands), "%s ", spec->arguments[2]);
	TRY(task_sleep_ms(command->takes, "a program"));
	if (command->failures > 0) {
		command->failures--;
		return FAIL(error, -ECHILD, "%s failed.", spec->name);
	}
	scene.is_lit = on;
	scene.lit_at = task_now_ms();
	return 0;
}

static bool is_lit(void)
{
	return scene.is_lit || lamps->high;
}

int wrap_lens_judge(const struct luma *luma, const struct edit_settings *edits, struct error *error)
{
	return scene.needs_light && !is_lit() ? LENS_BLACK : real_lens_judge(luma, edits, error);
}

int wrap_camera_grab(struct camera *camera, struct image *ret, struct error *error)
{
	bool was_lit = is_lit();

	scene.grabbed_at = task_now_ms();
	scene.least_lead = MIN(scene.least_lead, task_now_ms() - scene.lit_at);
	TRY(task_sleep_ms(scene.exposure, "the exposure"));
	scene.grabs++;
	scene.dark_grabs += !was_lit || !is_lit();
	TRY(scene.camera_failure);
	return real_camera_grab(camera, ret, error);
}

static int enter(void **state)
{
	fake_chips_enter(state);
	lamps = fake_chip_add((struct fake_chip){ .label = "lamps" });
	scene = (struct scene){ .exposure = 100, .least_lead = FOREVER };
	is_loop_thread = true;
	return 0;
}

static int leave(void **state)
{
	running_stop();
	assert_int_equal(lamps->users, 0);
	assert_null(task_find("light"));
	return load_leave(state);
}

#define light_test(test) cmocka_unit_test_setup_teardown(test, enter, leave)

static void start(const char *settings)
{
	pass(MINUTE - task_now_ms() % MINUTE);
	running_start(settings);
	pass(1);
}

static void reload(const char *settings)
{
	static struct reloaded outcome;

	scratch_write(CONFIG_FILE, running_configuration(settings));
	assert_ok(reload_and_wait(&running->reloader, &outcome, &(struct error){ 0 }));
}

static int try_snap(void *arg)
{
	(void)arg;
	return snap_and_wait(&running->pipeline, NULL, &(struct picture){ 0 },
			     &(struct error){ 0 });
}

/* These two return how long it took. */
static msec_t snap(void)
{
	msec_t began = task_now_ms();

	assert_ok(try_snap(NULL));
	return task_now_ms() - began;
}

static msec_t stop(void)
{
	msec_t began = task_now_ms();

	assert_ok(daemon_stop(running));
	msec_t took = task_now_ms() - began;
	assert_null(task_find("light"));
	assert_int_equal(running->stop.ending.cut_count, 0);
	assert_false(running->stop.ending.picture_lost);
	running_free();
	return took;
}

static void commit(void)
{
	assert_ok(
		commit_begin(&running->commits, TRIGGER_REQUEST, NULL, NULL, &(struct error){ 0 }));
}

static bool has_problem(const char *words)
{
	return strstr(running_problems(), words);
}

static int keep_light(const struct finding *finding, void *ret)
{
	if (text_equal(finding->part, "light"))
		*(struct finding *)ret = *finding;
	return 0;
}

static struct finding doctor(void)
{
	struct finding finding = { 0 };

	assert_ok(doctor_run(&running->health, keep_light, &finding, &(struct error){ 0 }));
	return finding;
}

TEST(the_first_picture_of_a_profile_has_the_whole_lead_and_is_on_time)
{
	struct date_text begins = date_rfc3339(date_from_unix(clock_wall() + 10 * MINUTE));
	char settings[256];

	text_format(settings, sizeof(settings),
		    "interval = 1min\n" COMMANDS "lead = 20s\nenabled = no\n"
		    "[profile night]\nhours = %.5s..%.5s\nlight.enabled = yes",
		    begins.text + 11, date_rfc3339(date_from_unix(clock_wall() + HOUR)).text + 11);
	start(settings);
	for (int i = 0; i < 1000 && scene.grabs == scene.dark_grabs; i++)
		pass(SECOND);
	assert_int_equal(scene.grabs - scene.dark_grabs, 1);
	assert_int_equal(scene.grabbed_at % MINUTE, 0);
	assert_true(scene.grabbed_at - scene.lit_at >= 20 * SECOND);
}

TEST(without_a_light_there_is_no_task_and_no_wait)
{
	start("");
	assert_int_equal(snap(), scene.exposure);
	assert_null(task_find("light"));
	assert_string_equal(doctor().part, "");
}

TEST(the_task_is_in_a_group_and_no_user_can_cancel_it)
{
	struct error error = { 0 };

	start(LINE);
	assert_non_null(task_inspect(task_find("light")).group);
	assert_fails(supervisor_cancel(running->supervisor, &(const char *){ "light" }, 1,
				       "by a test", &error),
		     EPERM);
	assert_fails(supervisor_wait(running->supervisor, "light", &error), EDEADLK);
}

TEST(a_line_is_on_for_close_pictures_and_held_inactive_otherwise)
{
	lamps->high = true;
	start(LINE);
	assert_false(lamps->high);
	assert_int_equal(snap(), SECOND + scene.exposure);
	pass(LINGER - 1);
	assert_int_equal(snap(), scene.exposure);
	pass(LINGER + 1);
	assert_false(lamps->high);
	assert_int_equal(lamps->rises, 1);
	assert_int_equal(lamps->users, 1);
	assert_int_equal(scene.dark_grabs, 0);
}

TEST(a_line_can_be_active_low)
{
	start(LINE "active = low");
	assert_true(lamps->high);
	snap();
	assert_false(lamps->high);
	stop();
	assert_true(lamps->high);
}

TEST(the_lead_counts_from_when_the_light_is_on_and_is_not_the_cameras_time)
{
	scene.on.takes = 700;
	start(COMMANDS "lead = 30s\n[camera]\ntimeout = 1s");
	assert_int_equal(snap(), 700 + 30 * SECOND + scene.exposure);
	assert_int_equal(scene.least_lead, 30 * SECOND);
}

TEST(it_goes_off_after_a_failure_and_after_a_cancel)
{
	start(COMMANDS);
	scene.camera_failure = -ETIMEDOUT;
	assert_int_equal(try_snap(NULL), -ETIMEDOUT);
	pass(LINGER + 1);
	assert_string_equal(scene.commands, "off on off ");

	scene.exposure = HOUR;
	assert_int_equal(WAIT_FOR_MS(MINUTE, try_snap(NULL)), -ETIME);
	assert_true(is_lit());
	pass(LINGER + 1);
	assert_string_equal(scene.commands, "off on off on off ");
}

TEST(no_scheduled_picture_is_late_or_dark)
{
	static const char *const intervals[] = { "2s", "4s", "5s", "6s", "10s", "30s" };
	static const msec_t switches[] = { 0, 400, 900 };

	FOR_EACH_CASE (interval, intervals)
		FOR_EACH_CASE (takes, switches) {
			char settings[128];

			scene = (struct scene){ .on.takes = *takes,
						.off.takes = *takes,
						.least_lead = FOREVER };
			text_format(settings, sizeof(settings), "interval = %s\n" COMMANDS,
				    *interval);
			start(settings);
			msec_t period = running_status()->interval;
			pass(2 * period);
			for (int i = 0; i < 4; i++) {
				pass(period);
				assert_int_equal(task_now_ms() - scene.grabbed_at, 1);
			}
			assert_int_equal(scene.dark_grabs, 0);
			assert_true(scene.least_lead >= SECOND);
			stop();
		}
}

TEST(it_goes_off_when_a_scheduled_picture_is_called_off)
{
	start("interval = 1min\n" COMMANDS "lead = 10s");
	pass(49 * SECOND);
	assert_false(is_lit());
	pass(SECOND);
	assert_true(is_lit());
	running_cancel("snapshot");
	pass(1);
	assert_false(is_lit());
}

TEST(it_stays_on_for_the_live_view)
{
	start(LINE);
	for (int i = 0; i < 10; i++) {
		CLEANUP(frame_clear) struct frame frame = { 0 };

		assert_ok(capture_preview(running->capture,
					  &(struct preview_request){ .period = SECOND }, &frame,
					  &(struct error){ 0 }));
		pass(SECOND);
	}
	pass(LINGER);
	assert_false(lamps->high);
	assert_int_equal(lamps->rises, 1);
	assert_int_equal(scene.dark_grabs, 0);
}

TEST(an_on_that_fails_costs_no_picture_and_is_followed_by_off)
{
	scene.on.failures = 1000;
	start(COMMANDS);
	assert_int_equal(snap(), scene.exposure);
	assert_contains(doctor().words.text, "the on command failed");
	pass(MINUTE);
	assert_contains(scene.commands, "on off ");
	assert_true(has_problem("Light: the on command failed"));

	scene.on.failures = 0;
	assert_false(doctor().is_problem);
	assert_false(has_problem("Light"));
}

TEST(an_on_that_hangs_makes_the_schedule_miss_nothing)
{
	scene.on.takes = FOREVER;
	start("interval = 2s\n" COMMANDS);
	pass(MINUTE - 2);
	assert_int_equal(running_status()->taken, 30);
	assert_int_equal(running_status()->missed, 0);
	assert_true(has_problem("the on command did not end within 5s"));
	assert_int_equal(stop(), 0);
	assert_contains(scene.commands, "on off ");
}

TEST(an_off_that_fails_is_tried_again)
{
	start(COMMANDS);
	scene.off.failures = 3;
	snap();
	pass(LINGER + 1);
	assert_true(has_problem("the off command failed"));
	pass(10 * SECOND);
	assert_string_equal(scene.commands, "off on off off off off ");
	assert_false(is_lit());
	assert_false(has_problem("Light"));
}

TEST(an_old_failure_to_go_off_ends_under_a_light_that_stays_on)
{
	scene.off.failures = 1;
	start("interval = 2s\n" COMMANDS);
	assert_true(has_problem("the off command failed"));
	pass(MINUTE);
	assert_false(has_problem("Light"));
}

TEST(a_line_that_is_in_use_is_a_problem_until_it_can_be_taken)
{
	lamps->take_failure = EBUSY;
	start(LINE);
	assert_int_equal(snap(), scene.exposure);
	assert_true(has_problem("Light on line 22: the line is in use"));
	lamps->take_failure = 0;
	pass(MINUTE);
	assert_int_equal(lamps->users, 1);
	snap();
	assert_false(has_problem("Light"));
}

TEST(a_commit_gets_its_light_during_a_stop_which_does_not_linger)
{
	scene.off.takes = 50;
	start(COMMANDS);
	pass(SECOND);
	commit();
	assert_int_equal(stop(), SECOND + scene.exposure + 50);
	assert_int_equal(scene.grabs - scene.dark_grabs, 1);
	assert_false(is_lit());
}

TEST(a_light_does_not_use_up_a_commits_grace)
{
	scene.on.takes = FOREVER;
	start(COMMANDS "[daemon]\ngrace = 2s");
	commit();
	assert_int_equal(stop(), SECOND + scene.exposure);
	assert_string_equal(scene.commands, "off on off ");

	scene.on.takes = 0;
	start(COMMANDS "lead = 1min");
	commit();
	assert_int_equal(stop(), 7500 + scene.exposure);
}

TEST(a_stop_tries_off_again_and_waits_one_timeout_at_most)
{
	start(COMMANDS);
	snap();
	scene.off.failures = 1;
	stop();
	assert_false(is_lit());

	start(COMMANDS);
	snap();
	scene.off.takes = FOREVER;
	assert_int_equal(stop(), 5 * SECOND);
}

TEST(a_light_that_is_not_enabled_is_switched_off_and_no_more)
{
	start("interval = 10s\n" COMMANDS "enabled = no");
	pass(MINUTE + SECOND);
	assert_int_equal(snap(), scene.exposure);
	assert_contains(doctor().words.text, "not enabled");
	stop();
	assert_string_equal(scene.commands, "off ");
}

TEST(a_reload_leaves_an_unchanged_light_alone_and_keeps_its_line)
{
	start(LINE);
	snap();
	unsigned sets = lamps->sets;
	reload(LINE "lead = 2s\n[camera]\nquality = 50");
	pass(1);
	assert_int_equal(lamps->sets, sets);
	reload(LINE "enabled = no");
	pass(1);
	assert_false(lamps->high);
	assert_int_equal(lamps->users, 1);
	reload("");
	pass(1);
	assert_null(task_find("light"));
	assert_int_equal(lamps->users, 0);
	reload(LINE);
	assert_int_equal(snap(), SECOND + scene.exposure);
}

TEST(new_commands_follow_the_old_off_and_the_picture_is_taken_again)
{
	start(COMMANDS);
	scene.exposure = 10 * SECOND;
	struct task *snapper = spawn(try_snap, NULL);
	pass(5 * SECOND);
	reload("[light]\non = on2\noff = off2");
	pass(1);
	assert_string_equal(scene.commands, "off on off off2 on2 ");
	assert_ok(task_join(snapper));
	task_unref(snapper);
	assert_int_equal(scene.grabs, 2);
}

/* Returns the best picture's time, counted from the trigger. */
static msec_t trigger_event(void)
{
	msec_t began = clock_wall();
	struct picture best;

	motion_trigger(&running->motion);
	pass(20 * SECOND);
	assert_ok(store_end_event(running->store, running_status()->newest->motion.event, &best,
				  &(struct error){ 0 }));
	return best.taken.unix_ms - began;
}

#define SENSOR SMALL "[button]\nchip = keys\nline = 17\npress = motion\n"

static void start_with_sensor(const char *settings)
{
	fake_chip_add((struct fake_chip){ .label = "keys", .high = true });
	start(settings);
	pass(30 * SECOND);
}

TEST(the_best_picture_of_a_sensors_event_is_lit)
{
	start_with_sensor(SENSOR LINE "[motion]\nmax_per_hour = 8");
	/* The second is past half of the limit. */
	for (int i = 0; i < 2; i++)
		assert_in_range(trigger_event(), 2 * SECOND, 4 * SECOND);
}

TEST(a_stop_stores_the_lit_frame_that_an_event_holds)
{
	start_with_sensor(SENSOR LINE "[motion]\nmax_per_hour = 2\nafter = 1min");
	motion_trigger(&running->motion);
	pass(10 * SECOND);
	assert_int_equal(running->figures.taken, 1);
	assert_ok(daemon_stop(running));
	assert_int_equal(running->figures.taken, 2);
	running_free();
}

TEST(a_lens_that_sees_only_by_the_lamp_is_not_blind)
{
	pass(DAY - task_now_ms() % DAY + 11 * HOUR);
	scene.needs_light = true;
	start_with_sensor("latitude = 0\nlongitude = 0\n" SENSOR LINE "[motion]\nrate = 0.1");
	pass(HOUR);
	assert_string_equal(running_problems(), "");

	reload("latitude = 0\nlongitude = 0\n" SENSOR LINE "enabled = no\n[motion]\nrate = 0.1");
	pass(HOUR);
	assert_true(has_problem("has seen nothing"));
}

TEST(it_stays_on_under_a_quick_schedule_while_the_detector_looks)
{
	start("interval = 5s\n" SMALL LINE "[motion]\nenabled = yes\nlight = never\nrate = 1");
	pass(MINUTE);
	assert_int_equal(lamps->rises, 1);

	running_cancel("motion");
	pass(MINUTE);
	assert_in_range(lamps->rises, 12, 13);

	reload("interval = 30s\n" SMALL LINE "[motion]\nenabled = yes\nlight = never\nrate = 1");
	running_resume("motion");
	pass(MINUTE);
	unsigned before = lamps->rises;
	pass(MINUTE);
	assert_int_equal(lamps->rises - before, 2);
}

TEST(keys_that_disagree_are_mistakes)
{
	assert_mistake("[light]\non = a", 2, "add off =");
	assert_mistake("[light]\noff = a", 2, "add on =");
	assert_mistake("[light]\nline = 4\non = a\noff = b", 2, "both a line and commands");
	assert_mistake("[led]\nline = GPIO4\n[light]\nline = 4", 4, "[led] has that line");
	assert_mistake("[button]\nline = gpio4\n[light]\nline = GPIO4\nchip = pinctrl-rp1", 4,
		       "[button] has that line");
	assert_mistake(
		"[led]\nline = A\nchip = gpiochip1\n[light]\nline = A\nchip = /dev/gpiochip1", 5,
		"[led] has that line");
	LOAD("[led]\nline = 4\n[button]\nline = 5\nchip = keys\n[light]\nline = 5\nchip = lamps");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		light_test(without_a_light_there_is_no_task_and_no_wait),
		light_test(the_task_is_in_a_group_and_no_user_can_cancel_it),
		light_test(a_line_is_on_for_close_pictures_and_held_inactive_otherwise),
		light_test(a_line_can_be_active_low),
		light_test(the_lead_counts_from_when_the_light_is_on_and_is_not_the_cameras_time),
		light_test(it_goes_off_after_a_failure_and_after_a_cancel),
		light_test(no_scheduled_picture_is_late_or_dark),
		light_test(it_goes_off_when_a_scheduled_picture_is_called_off),
		light_test(it_stays_on_for_the_live_view),
		light_test(an_on_that_fails_costs_no_picture_and_is_followed_by_off),
		light_test(an_on_that_hangs_makes_the_schedule_miss_nothing),
		light_test(an_off_that_fails_is_tried_again),
		light_test(an_old_failure_to_go_off_ends_under_a_light_that_stays_on),
		light_test(a_line_that_is_in_use_is_a_problem_until_it_can_be_taken),
		light_test(a_commit_gets_its_light_during_a_stop_which_does_not_linger),
		light_test(a_light_does_not_use_up_a_commits_grace),
		light_test(a_stop_tries_off_again_and_waits_one_timeout_at_most),
		light_test(a_light_that_is_not_enabled_is_switched_off_and_no_more),
		light_test(a_reload_leaves_an_unchanged_light_alone_and_keeps_its_line),
		light_test(new_commands_follow_the_old_off_and_the_picture_is_taken_again),
		light_test(keys_that_disagree_are_mistakes),
		light_test(the_first_picture_of_a_profile_has_the_whole_lead_and_is_on_time),
		light_test(the_best_picture_of_a_sensors_event_is_lit),
		light_test(a_lens_that_sees_only_by_the_lamp_is_not_blind),
		light_test(it_stays_on_under_a_quick_schedule_while_the_detector_looks),
		light_test(a_stop_stores_the_lit_frame_that_an_event_holds),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
