/* Profiles: reading them, choosing one, and the switch in the real daemon on the virtual clock. */
#include "support/running.h"
#include "support/wrap.h"
#include "support/zone.h"

#define NOON utc(2026, 6, 1, 12, 0, 0) /* of a Monday */
#define MASK "[mask a]\nregion = 0,0 9x9\n"
#define NIGHT "[profile night]\nhours = 20:00..06:00\n"

WRAP(clock_wall);
WRAP(camera_grab);

static _Thread_local bool is_loop_thread;
static msec_t skew;
static msec_t exposure;
static char taken[1024];

msec_t wrap_clock_wall(void)
{
	static _Atomic msec_t last_read;

	if (is_loop_thread)
		last_read = task_now_ms() + skew;
	return last_read;
}

/* Notes the time of day and the width of each frame. */
int wrap_camera_grab(struct camera *camera, struct image *ret, struct error *error)
{
	struct date_text time = date_rfc3339(date_from_unix(clock_wall()));

	TRY(task_sleep_ms(exposure, "the exposure"));
	TRY(real_camera_grab(camera, ret, error));
	text_append(taken, sizeof(taken), "%.8s/%u ", time.text + 11, ret->size.width);
	return 0;
}

static void start_at(msec_t time, const char *settings)
{
	running_stop();
	zone_set(ZONE_UTC);
	skew = time - task_now_ms();
	exposure = 1;
	taken[0] = '\0';
	running_start(settings);
}

static int leave(void **state)
{
	running_stop();
	return load_leave(state);
}

#define profile_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, leave)

static const char *choice_at(const struct config *config, const char *forced, msec_t time)
{
	static char text[128];
	struct profile_choice choice = profile_choose(&config->profiles, forced, time);

	profile_describe(&choice, text, sizeof(text));
	return text;
}

TEST(the_later_of_two_profiles_holds_and_midnight_is_no_change)
{
	const struct config *config = LOAD(
		"[profile weekend]\ndays = sat,sun\n[profile visit]\n[profile lunch]\nhours = 12..13\ndays = mon");

	zone_set(ZONE_UTC);
	assert_string_equal(choice_at(config, "", NOON),
			    "lunch, then none from 2026-06-01T13:00:00.000+00:00");
	assert_string_equal(choice_at(config, "auto", NOON + HOUR),
			    "none, then weekend from 2026-06-06T00:00:00.000+00:00");
	assert_string_equal(choice_at(config, "", NOON + 5 * DAY),
			    "weekend, then none from 2026-06-08T00:00:00.000+00:00");
	assert_contains(choice_at(config, "Visit", NOON), "visit, forced");
	assert_contains(choice_at(config, "none", NOON), "none, forced");

	config = LOAD("[profile all]\nhours = always\n" NIGHT);
	assert_contains(choice_at(config, "", NOON), "all, then night from 2026-06-01T20:00");
	assert_contains(choice_at(config, "", NOON + 9 * HOUR),
			"night, then all from 2026-06-02T06:00");
	assert_string_equal(choice_at(LOAD(NIGHT "[profile all]\ndays = always"), "", NOON), "all");
}

TEST(an_override_changes_its_profile_alone_wherever_the_key_itself_is_set)
{
	const struct config *config = LOAD(
		NIGHT
		"Camera.Quality = 50\ncamera.password = dark\ncamera.warmup =\n"
		"[profile day]\n[camera]\nquality = 70\nuser = me\npassword = light\nwarmup = 5s",
		"profile.day.snapshot.interval=5s", "profile.day.camera.control.gain=3");
	const struct config *night = config->variants[0];
	const struct config *day = config->variants[1];

	assert_int_equal(night->camera.quality, 50);
	assert_string_equal(night->camera.credentials.password, "dark");
	assert_string_equal(night->camera.credentials.user, "me");
	assert_int_equal(night->camera.warmup, SECOND);
	assert_int_equal(day->camera.quality, 70);
	assert_int_equal(day->schedule.interval, 5 * SECOND);
	assert_string_equal(config->camera.credentials.password, "light");

	assert_string_equal(day->camera.controls.items[0].value, "3");
	assert_string_equal(night->camera.controls.items[0].name, "gain");
	assert_string_equal(night->camera.controls.items[0].value, "");
	assert_int_equal(config->camera.controls.count, 1);
}

TEST(mistakes_are_named_on_their_line)
{
	assert_mistake(NIGHT "interval = 5min", 3, "write snapshot. before it");
	assert_mistake(NIGHT "camera.qualiti = 5", 3, "did you mean \"quality\"");
	assert_mistake(NIGHT "store.max_age = 5d", 3, "a profile has hours, days");
	assert_mistake(NIGHT "store.max_ag = 5d", 3, "a profile has hours, days");
	assert_mistake(NIGHT "snapshot.latitude = 5", 3, "a profile has hours, days");
	assert_mistake(NIGHT "camera.quality = 500", 3, "quality");
	assert_mistake(NIGHT "camera.source = command", 3, "needs a command");
	assert_mistake(NIGHT "snapshot.hours = sunrise..sunset", 3, "latitude");
	assert_mistake("[profile night]\nhours = sunset..sunrise", 2, "latitude");
	assert_mistake(NIGHT "camera.rotate = 90\n" MASK, 3, "there are masks");
	assert_mistake(NIGHT "camera.resolution = 64x64\n" MASK, 3, "there are masks");
	assert_mistake(NIGHT "camera.control.zoom_absolute = 3\n" MASK, 3, "there are masks");
	assert_mistake(NIGHT "camera.control.Horizontal-Flip = 1\n" MASK, 3, "there are masks");
	assert_mistake(NIGHT "camera.control.Zoom =\n[camera]\ncontrol.zoom = 2\n" MASK, 3,
		       "there are masks");
	assert_mistake(NIGHT "camera.format = yuyv\n" MASK, 3, "there are masks");
	LOAD(NIGHT "camera.control.gain = 3\ncamera.control.zoom = 2\n"
		   "[camera]\ncontrol.zoom = 2\n" MASK);
	assert_mistake(
		NIGHT
		"camera.arguments = --roi 0,0,1,1\n[camera]\narguments = --roi 0,0,.5,1\n" MASK,
		3, "there are masks");
	assert_mistake(NIGHT "camera.arguments = --gain 2\n[camera]\narguments = --hflip\n" MASK, 3,
		       "there are masks");
	assert_mistake(NIGHT "camera.arguments = --rot=180\n" MASK, 3, "there are masks");
	assert_mistake(NIGHT "camera.arguments = --roi '0, 0, 1, 1'\n"
			     "[camera]\narguments = --roi '0, 0, .5, 1'\n" MASK,
		       3, "there are masks");
	assert_mistake(NIGHT "camera.arguments = --vf --gain 2\n" MASK, 3, "there are masks");
	LOAD(NIGHT "camera.arguments = --contrast 2 --metering spot\n" MASK);
	LOAD(NIGHT
	     "camera.control.gain = 3\ncamera.arguments = --hflip --gain 2\n[camera]\narguments = --hflip\n" MASK);
	assert_mistake("[profile auto]", 1, "another name");
	assert_mistake("[profile]", 1, "as in [profile night]");
}

TEST(the_picture_at_a_switch_is_taken_once_and_with_the_new_settings)
{
	start_at(
		NOON + 8 * HOUR - 2 * MINUTE,
		"interval = 1min\n[profile night]\nhours = 20:00..20:30\nsnapshot.interval = 15min\ncamera.resolution = 64x64");
	pass(33 * MINUTE + SECOND);
	assert_string_equal(
		taken, "19:58:00/32 19:59:00/32 20:00:00/64 20:15:00/64 20:30:00/32 20:31:00/32 ");
	assert_int_equal(running_status()->missed, 0);

	start_at(NOON + 7 * HOUR, NIGHT "snapshot.interval = 4h");
	pass(DAY);
	assert_string_equal(taken, "20:00:00/32 00:00:00/32 04:00:00/32 ");
}

TEST(a_picture_belongs_to_the_profile_in_whose_hours_it_is_due)
{
	start_at(
		NOON + 8 * HOUR - 3 * SECOND,
		"interval = 1s\n[profile night]\nhours = 20:00:00..20:00:02\ncamera.resolution = 64x64");
	pass(6500);
	assert_string_equal(
		taken,
		"19:59:57/32 19:59:58/32 19:59:59/32 20:00:00/64 20:00:01/64 20:00:02/32 20:00:03/32 ");

	start_at(
		NOON + 8 * HOUR - 10 * SECOND,
		"interval = 10s\n[profile night]\nhours = 20:00:01..21:00\nsnapshot.interval = off");
	pass(MINUTE);
	assert_string_equal(taken, "19:59:50/32 20:00:00/32 ");

	start_at(NOON, "[profile night]\nhours = 20:00:34..20:00:42\nsnapshot.interval = 2s\n"
		       "[profile late]\nhours = 21:10..21:20\nsnapshot.interval = 1h");
	pass(DAY);
	assert_string_equal(taken, "20:00:34/32 20:00:36/32 20:00:38/32 20:00:40/32 21:10:00/32 ");
}

TEST(a_picture_that_is_being_taken_outlasts_the_switch)
{
	/* A change of rotation would have the frame under way taken again. */
	start_at(NOON + 8 * HOUR - 5 * SECOND,
		 NIGHT "camera.resolution = 64x64\ncamera.rotate = 180");
	exposure = 8 * SECOND;
	snap_soon(&running->pipeline, TRIGGER_BUTTON);
	snap_soon(&running->pipeline, TRIGGER_BUTTON);
	pass(10 * SECOND);
	snap_soon(&running->pipeline, TRIGGER_BUTTON);
	pass(MINUTE);
	assert_string_equal(taken, "19:59:55/32 20:00:03/32 20:00:11/64 ");
	assert_int_equal(running_status()->taken, 3);
}

static int force(const char *name, struct error *error)
{
	return api_invoke(&running->api, "profile", (struct params){ .profile = name }, error);
}

TEST(a_forced_profile_holds_until_auto)
{
	struct error error;

	start_at(NOON, NIGHT "snapshot.interval = 1h");
	assert_fails(force("nite", &error), ENOENT);
	assert_contains(error.text, "Choose from night, none and auto.");
	assert_ok(force("NIGHT", &error));
	pass(DAY);
	assert_int_equal(running_status()->interval, HOUR);
	assert_ok(force("auto", &error));
	assert_int_equal(running_status()->interval, INTERVAL_OFF);
	pass(9 * HOUR);
	assert_string_equal(running_status()->profile.current->name, "night");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		profile_test(the_later_of_two_profiles_holds_and_midnight_is_no_change),
		profile_test(an_override_changes_its_profile_alone_wherever_the_key_itself_is_set),
		profile_test(mistakes_are_named_on_their_line),
		profile_test(the_picture_at_a_switch_is_taken_once_and_with_the_new_settings),
		profile_test(a_picture_that_is_being_taken_outlasts_the_switch),
		profile_test(a_forced_profile_holds_until_auto),
		profile_test(a_picture_belongs_to_the_profile_in_whose_hours_it_is_due),
	};

	is_loop_thread = true;
	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
