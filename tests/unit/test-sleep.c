/* A board that sleeps, from boot to boot on the virtual clock. The test stands in for the unit, the
 * alarm and NTP. tests/vm/sleep.py has the real ones. */
#include <limits.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include "base/clock-watch.h"
#include "net/http.h"
#include "support/filming.h"
#include "support/world.h"
#include "support/wrap.h"
#include "support/zone.h"

#define AT(hour, minute) utc(2027, 6, 1, hour, minute, 0)

#define SLEEP "[power]\nsleep = yes\n"
#define EVERY_30 "[snapshot]\ninterval = 30min\n"
#define EVERY_12H "[snapshot]\ninterval = 12h\n"
#define FILM "[film daily]\nevery = day\n"
#define TIMER_BOARD \
	"[power]\nalarm_command = test ! -e unplugged && echo $CAMD_WAKE $CAMD_WAKE_IN >told\n"

/* From the alarm until the kernel starts. */
#define FIRMWARE (5 * SECOND)

WRAP(clock_wall);
WRAP(clock_since_boot);
WRAP(clock_is_synchronized);
WRAP(board_survey);
WRAP(capture_frame);
WRAP(film_make);
WRAP(film_find_encoder);
WRAP(http_send);

static struct board_model {
	char settings[512];
	msec_t boot; /* from the alarm until camd runs */
	bool has_chip;
	_Atomic bool has_ntp;
	msec_t camera_from; /* the uptime at which it begins to work */
	const char *_Atomic hold;
	bool comes_at_alarm;
	bool is_upgrading;
	int film_result;
	msec_t films_work_from; /* those of earlier spans fail */
	unsigned film_tries;
	unsigned films;
	msec_t network_from; /* the uptime at which a heartbeat can get through */
	char heartbeats[32]; /* + for health, - for a problem */

	/* Of the last waking. */
	msec_t alarm;
	bool is_by_command;
	msec_t was_up;
	bool was_idle; /* the first uplink was owed nothing */
} board;

static size_t count;
static msec_t pictures[100];
static struct error error;
static char recipes[PATH_MAX]; /* camd-recipes(7) */

/* The clocks. Other threads see the time at which the loop last looked. */

static _Thread_local bool is_loop_thread;
static _Atomic msec_t kernel_start;
static _Atomic msec_t skew;
static int clock_watch = -1; /* the schedule's, which is opened first */

static msec_t steady(void)
{
	static _Atomic msec_t last_read;

	if (is_loop_thread)
		last_read = task_now_ms();
	return last_read;
}

msec_t wrap_clock_wall(void)
{
	return steady() + skew;
}

msec_t wrap_clock_since_boot(void)
{
	return steady() - kernel_start;
}

bool wrap_clock_is_synchronized(void)
{
	return board.has_ntp;
}

int clock_watch_open(void)
{
	int fd = eventfd(0, EFD_NONBLOCK);

	if (text_equal(tasks_current_name(), "snapshot"))
		clock_watch = fd;
	return fd;
}

void clock_watch_clear(int fd)
{
	eventfd_read(fd, &(eventfd_t){ 0 });
}

static void set_clock(msec_t time)
{
	skew = time - steady();
	assert_ok(eventfd_write(clock_watch, 1));
}

/* The rest of the board */

void wrap_board_survey(const char *root, struct board *ret)
{
	(void)root;
	if (board.comes_at_alarm && access("run/wake", F_OK) == 0)
		board.hold = "a late visitor";
	*ret = (struct board){ "", board.is_upgrading, board.has_chip, board.has_chip };
	text_copy(ret->hold, sizeof(ret->hold), board.hold);
}

int wrap_capture_frame(struct capture *capture, const struct frame_request *request,
		       struct frame *ret, struct error *cause)
{
	if (clock_since_boot() < board.camera_from)
		return FAIL(cause, -ENODEV, "There is no camera.");
	if (count < ARRAY_SIZE(pictures))
		pictures[count++] = clock_wall();
	return real_capture_frame(capture, request, ret, cause);
}

int wrap_http_send(struct http_client *client, const struct http_request *request,
		   struct http_response *ret, struct error *cause)
{
	(void)client;
	TRY(task_sleep_ms(4 * SECOND, "the server"));
	if (clock_since_boot() < board.network_from)
		return FAIL(cause, -ENETUNREACH, "there is no network.");
	text_append(board.heartbeats, sizeof(board.heartbeats), "%c", request->body ? '-' : '+');
	*ret = (struct http_response){ .status = 200 };
	return 0;
}

int wrap_film_find_encoder(struct error *cause)
{
	(void)cause;
	return 0;
}

int wrap_film_make(struct film_maker *maker, struct film_order *order, struct error *cause)
{
	CLEANUP(draft_freep) struct draft *draft = NULL;

	int r = order->film.span.since.unix_ms < board.films_work_from ? -EIO : board.film_result;
	board.film_tries++;
	TRY(task_sleep_ms(r < 0 ? MINUTE : 10 * MINUTE, "ffmpeg"));
	TRY(FAIL(cause, r, "ffmpeg has ended."));
	TRY(store_begin_film(maker->pipeline->store, &draft, cause));
	TRY(truncate(draft_path(draft), 1000));
	order->film.frames = 1;
	board.films++;
	return store_put_film(draft, &order->film, cause);
}

static void restart(void)
{
	world_start(board.settings);
}

/* Without a chip, the clock goes on from where the shutdown has left it. */
static void wake(void)
{
	skew = (board.has_chip ? board.alarm + board.boot : clock_wall() + board.boot - FIRMWARE) -
	       steady();
	kernel_start = steady() - (board.boot - FIRMWARE);
	scratch_remove("run");
	assert_ok(mkdir("run", 0700));
	restart();
}

static void switch_on(msec_t time, const char *settings)
{
	text_format(board.settings, sizeof(board.settings), "[camera]\nwarmup = 0\n" SLEEP "%s",
		    settings);
	skew = time + FIRMWARE - steady();
	board.alarm = time;
	wake();
}

/* Returns for how long the board has been on. */
static msec_t await_sleep(void)
{
	assert_ok(WAIT_FOR_MS(4 * HOUR, task_event_wait(&running->stop.requested, "the sleep")));
	assert_true(running->stop.ending.sleeps);
	board.was_idle = running_status()->uplinks[0].pending == 0;
	running_stop();

	CLEANUP(blob_unrefp) struct blob *request = scratch_read("run/wake");
	char *by;
	board.alarm = wall_clock_boot_time() + strtoll((char *)request->data, &by, 10) * SECOND;
	board.is_by_command = text_equal(by, " command\n");
	assert_in_range(board.alarm - clock_wall(), 45 * SECOND, DAY);
	board.was_up = clock_since_boot();
	return board.was_up;
}

static msec_t cycle(int wakings)
{
	msec_t total = 0;

	while (wakings-- > 0) {
		wake();
		total += await_sleep();
	}
	return total;
}

static void stay_awake(msec_t duration)
{
	assert_ok(api_invoke(&running->api, "stay-awake", (struct params){ .duration = duration },
			     &error));
}

/* Switches the board on at noon, and lets it go to sleep. Its first picture is not counted. */
static void begin(const char *settings)
{
	switch_on(AT(12, 0), settings);
	stay_awake(0);
	await_sleep();
	count = 0;
}

static const char *awake_for(void)
{
	pass(SECOND + 1);
	return running_status()->power->awake_for;
}

static void assert_taken_at(const char *expected)
{
	char got[256] = "";

	for (size_t i = 0; i < count; i++)
		text_append(got, sizeof(got), "%s%.8s", i > 0 ? " " : "",
			    date_rfc3339(date_from_unix(pictures[i])).text + 11);
	assert_string_equal(got, expected);
}

static int enter(void **state)
{
	TRY(scratch_enter(state));
	board = (struct board_model){ .boot = 25 * SECOND, true, true, .hold = "" };
	count = 0;
	setenv("STATE_DIRECTORY", scratch_path("state").text, true);
	setenv("RUNTIME_DIRECTORY", scratch_path("run").text, true);
	return mkdir("state", 0700);
}

#define sleep_test(test) cmocka_unit_test_setup_teardown(test, enter, world_leave)

TEST(a_day_and_a_night_have_each_picture_once_and_on_time)
{
	switch_on(AT(17, 10), EVERY_30 "hours = 7:00-19:00\n" UPLINK("nas"));
	assert_string_equal(awake_for(), "whoever has switched the board on");
	assert_in_range(await_sleep(), 5 * MINUTE, 5 * MINUTE + 5 * SECOND);
	cycle(4);
	assert_taken_at("17:10:25 17:30:00 18:00:00 18:30:00 07:00:00");
	assert_true(world_has("nas", 1) && board.was_idle);
	assert_in_range(board.was_up, 0, 40 * SECOND);
}

TEST(the_solar_recipe_delivers_a_day_of_pictures_and_is_off_for_the_night)
{
	CLEANUP(blob_unrefp) struct blob *manual = scratch_read(recipes);
	const char *section = strstr((char *)manual->data, "\n# A SOLAR CAMERA\n");
	assert_non_null(section);
	const char *text = strstr(section, "```") + 3;
	const char *folder = strstr(text, "/etc/camd/");
	const char *rest = folder + strlen("/etc/camd/");

	scratch_write("nas.password", "secret");
	text_format(board.settings, sizeof(board.settings), "%.*s%s%.*s", (int)(folder - text),
		    text, scratch_path("").text, (int)(strstr(rest, "```") - rest), rest);
	world.transfer = 5 * SECOND;
	board.alarm = AT(1, 0);
	wake();
	await_sleep();

	/* At the recipe's place, the sun is up from 03:39 to 19:13 UTC. */
	for (int i = 0; i < 32; i++) {
		msec_t due = i < 31 ? AT(4, 0) + 30 * MINUTE * i : AT(28, 0);

		assert_in_range(board.alarm, due - 90 * SECOND, due);
		assert_in_range(cycle(1), 0, 90 * SECOND);
		assert_int_equal(count, i + 1);
		assert_in_range(pictures[i], due, due + SECOND);
		assert_true(world_has("nas", i + 1));
	}
}

TEST(status_shows_the_alarm_that_is_then_set)
{
	begin(EVERY_30);
	wake();
	assert_string_equal(awake_for(), "the next picture");
	msec_t shown = running_status()->power->next_wake;
	assert_in_range(shown, AT(12, 59), AT(13, 0) - board.boot);
	await_sleep();
	assert_in_range(shown - board.alarm, 0, SECOND);
}

TEST(a_slow_boot_makes_one_picture_late_and_a_quick_one_is_learnt_too)
{
	begin(EVERY_30);
	board.boot = 100 * SECOND;
	cycle(2);
	assert_in_range(pictures[0], AT(12, 30) + SECOND, AT(12, 31));
	assert_int_equal(pictures[1], AT(13, 0));
	board.boot = 20 * SECOND;
	cycle(14);
	assert_int_equal(count, 16);
	assert_in_range(board.was_up, 0, 35 * SECOND);
}

TEST(a_picture_that_is_late_is_taken_after_its_hours_but_not_in_the_night)
{
	begin(EVERY_30 "hours = 7:00-12:31\n");
	board.boot = 150 * SECOND;
	cycle(1);
	assert_in_range(pictures[0], AT(12, 31), AT(12, 32));

	board.alarm += 8 * HOUR; /* the battery was flat */
	cycle(1);
	assert_int_equal(count, 1);
}

TEST(it_stays_up_for_pictures_that_follow_closely)
{
	switch_on(AT(12, 0), "[snapshot]\ninterval = 1min\nhours = 12:00-12:08\n");
	pass(5 * MINUTE);
	assert_string_equal(awake_for(), "the next picture");
	assert_int_equal(running_status()->power->next_wake, 0);
	await_sleep();
	assert_int_equal(count, 8);
	assert_in_range(board.alarm, AT(35, 0), AT(35, 10)); /* 23 hours */
	cycle(1);
	assert_int_equal(count, 8);
	assert_in_range(board.alarm, AT(35, 59), AT(36, 0));
}

TEST(it_wakes_for_the_pictures_of_a_profile)
{
	begin("[profile dusk]\nhours = 18:00-18:30\nsnapshot.interval = 20min\n"
	      "[profile dawn]\nhours = 5:10-6:10\nsnapshot.interval = 1h\n");
	cycle(3);
	assert_taken_at("18:00:00 18:20:00 06:00:00");
}

TEST(it_follows_the_sun)
{
	begin("[snapshot]\ninterval = 6h\nhours = sunrise..sunset\nlatitude = 52\nlongitude = 0\n");
	cycle(3);
	assert_taken_at("18:00:00 06:00:00 12:00:00");
}

TEST(it_is_up_for_the_hours_of_motion)
{
	begin("[snapshot]\ninterval = 6h\n[motion]\nenabled = yes\nrate = 0.2\nhours = 14:00-14:03\n");
	assert_in_range(board.alarm, AT(13, 58), AT(14, 0));
	wake();
	assert_string_equal(awake_for(), "motion");
	await_sleep();
	assert_in_range(clock_wall(), AT(14, 3), AT(14, 4));
}

TEST(what_is_taken_as_the_hours_of_motion_end_is_still_sent)
{
	begin("[motion]\nenabled = yes\nrate = 0.2\nhours = 14:00-14:03\n" UPLINK("nas"));
	wake();
	pass(AT(14, 3) - 5 * SECOND - clock_wall());
	world.transfer = 20 * SECOND;
	snap_soon(&running->pipeline, TRIGGER_REQUEST);
	await_sleep();
	assert_true(board.was_idle);
}

TEST(a_dead_network_costs_little_and_loses_nothing)
{
	begin(EVERY_30 UPLINK("nas"));
	world.answer = -ECONNREFUSED;
	assert_in_range(cycle(3), 3 * (2 * MINUTE), 3 * (3 * MINUTE) + 10 * SECOND);
	assert_in_range(cycle(16), 0, 16 * (80 * SECOND));

	/* Only a long waking is long enough for this network. */
	world.answer = 0;
	world.transfer = 20 * SECOND;
	cycle(9);
	assert_true(board.was_idle);
	assert_int_equal(count, 28);
}

TEST(a_network_that_comes_up_late_in_the_waking_is_found)
{
	begin(EVERY_30 UPLINK("nas"));
	for (msec_t late = 70 * SECOND; late <= 100 * SECOND; late += 10 * SECOND) {
		world.answer = -ENETUNREACH;
		wake();
		pass(running_status()->next_due + late - clock_wall());
		world.answer = 0;
		msec_t up_at = clock_since_boot();
		assert_in_range(await_sleep() - up_at, 0, 20 * SECOND);
		assert_true(board.was_idle);
	}
}

TEST(the_next_picture_does_not_renew_a_wait_for_the_network_or_for_ntp)
{
	board.has_ntp = false;
	world.answer = -ENETUNREACH;
	begin("[snapshot]\ninterval = 3min\n" UPLINK("nas"));
	assert_in_range(cycle(2), 0, 2 * (5 * MINUTE));
	assert_in_range(cycle(4), 0, 4 * MINUTE);
}

TEST(a_server_that_hangs_and_a_backlog_that_is_long_end_at_the_limit)
{
	begin(EVERY_30 UPLINK("nas") "[power]\nawake_limit = 1min\n");
	world.transfer = DAY;
	cycle(5);
	world.transfer = 5 * SECOND;
	wake();
	pass(AT(15, 0) + 12 * SECOND - clock_wall());
	world.transfer = 40 * SECOND;
	assert_string_equal(awake_for(), "uploads");
	await_sleep();
	assert_in_range(clock_wall(), AT(15, 1), AT(15, 1) + 5 * SECOND);
	assert_false(board.was_idle);
}

TEST(a_camera_that_starts_slowly_gives_its_picture_and_a_dead_one_costs_little)
{
	begin(EVERY_30);
	cycle(1);
	board.camera_from = MINUTE;
	cycle(1);
	assert_int_equal(count, 2);
	assert_in_range(pictures[1], AT(13, 0), AT(13, 1));

	board.camera_from = FOREVER;
	cycle(3);
	assert_in_range(cycle(16), 0, 16 * (70 * SECOND));
	board.camera_from = 0;
	cycle(1);
	assert_int_equal(count, 3);
}

TEST(it_does_not_wait_for_an_uplinks_hours_but_wakes_in_them_until_all_is_sent)
{
	begin(EVERY_30 "hours = 12:00-14:01\n" UPLINK("nas") "hours = 2:00-5:00\n");
	assert_in_range(cycle(4), 0, 4 * MINUTE);
	assert_in_range(board.alarm, AT(26, 0) - SECOND, AT(26, 0));
	world.transfer = 35 * SECOND;
	cycle(1);
	assert_in_range(board.alarm, AT(26, 17), AT(26, 18));
	cycle(1);
	assert_true(board.was_idle && count == 4);
	assert_in_range(board.alarm, AT(35, 59), AT(36, 0));
}

TEST(it_does_not_wait_for_the_data_budget)
{
	begin(EVERY_30 UPLINK("nas") "metered = yes\n[network]\nbudget = 1MB/month\n");
	wake();
	CLEANUP(meter_unrefp) struct meter *meter = NULL;
	assert_ok(budget_new_meter(running->budget, NULL, &meter));
	meter_add_bytes(meter, 1000000);
	meter_read(meter);
	pass(AT(12, 30) + SECOND - clock_wall());
	assert_int_equal(running_status()->uplinks[0].hold.reason, HOLD_BUDGET);
	assert_in_range(await_sleep(), 0, 80 * SECOND);
}

TEST(each_waking_has_one_heartbeat_which_tells_how_it_has_gone)
{
	begin(EVERY_30 "[heartbeat]\nurl = http://127.0.0.1/\n");
	cycle(1);
	board.network_from = 100 * SECOND;
	cycle(1);
	assert_string_equal(board.heartbeats, "+++");

	board.network_from = 0;
	board.camera_from = FOREVER;
	cycle(5);
	board.camera_from = 0;
	cycle(1);
	assert_string_equal(board.heartbeats, "+++-----+");

	board.network_from = FOREVER;
	cycle(3);
	assert_in_range(cycle(8), 0, 8 * (90 * SECOND));
}

TEST(a_disk_that_is_mounted_late_gets_its_picture_and_a_missing_one_costs_little)
{
	char settings[640];

	/* The root counts as a mount. */
	text_format(settings, sizeof(settings), EVERY_30 "[store]\nrequire_mount = %s\n",
		    scratch_path("usb").text);
	assert_ok(symlink("/", "usb"));
	begin(settings);
	assert_ok(unlink("usb"));
	wake();
	pass(AT(12, 30) + 20 * SECOND - clock_wall());
	assert_false(is_stopping(&running->stop));
	assert_ok(symlink("/", "usb"));
	pass(11 * SECOND);
	assert_int_equal(store_ledger(running->store)->totals.pictures, 2);
	await_sleep();

	assert_ok(unlink("usb"));
	cycle(3);
	assert_in_range(cycle(8), 0, 8 * (80 * SECOND));
}

TEST(a_commit_outlasts_the_limit)
{
	begin(EVERY_30 UPLINK("nas"));
	wake();
	world.transfer = 4 * MINUTE;
	assert_ok(commit_begin(&running->commits, TRIGGER_REQUEST, NULL, NULL, &error));
	pass(3 * MINUTE + 30 * SECOND);
	assert_string_equal(awake_for(), "a commit");
	assert_in_range(await_sleep(), 4 * MINUTE, 5 * MINUTE);
}

TEST(people_keep_it_awake)
{
	begin(EVERY_30);
	board.hold = "the login of ann";
	wake();
	pass(5 * MINUTE);
	assert_string_equal(awake_for(), "the login of ann");
	power_note_page(&running->power);
	board.hold = "";
	assert_string_equal(awake_for(), "the web page");
	stay_awake(10 * MINUTE);
	assert_string_equal(running_status()->power->awake_for, "camctl stay-awake");
	pass(MINUTE);
	restart();
	assert_in_range(await_sleep(), 15 * MINUTE, 16 * MINUTE);
	assert_taken_at("12:30:00");
}

TEST(a_boot_by_hand_leaves_time_to_log_in_and_takes_no_extra_picture)
{
	begin(EVERY_30);
	board.alarm = clock_wall() + 15 * SECOND;
	board.has_ntp = false;
	wake();
	assert_string_equal(awake_for(), "whoever has switched the board on");
	await_sleep();
	cycle(1);
	assert_taken_at("12:30:00");
}

TEST(a_reboot_neither_repeats_the_picture_nor_loses_the_next)
{
	begin(EVERY_30);
	board.hold = "the login of ann";
	wake();
	pass(AT(12, 40) - clock_wall());
	for (int minute = 40; minute <= 60; minute += 20) {
		running_stop();
		board.alarm = AT(12, minute);
		wake();
		pass(MINUTE);
	}
	assert_taken_at("12:30:00 13:00:25");
}

TEST(an_upgrade_is_waited_for_unless_it_hangs)
{
	begin("[snapshot]\ninterval = 6h\n");
	board.is_upgrading = true;
	wake();
	assert_string_equal(awake_for(), "a package upgrade");
	assert_in_range(await_sleep(), HOUR, HOUR + MINUTE);
}

TEST(without_ntp_it_waits_for_the_time_only_now_and_then)
{
	begin("[snapshot]\ninterval = 6h\n");
	board.has_ntp = false;
	assert_in_range(cycle(4), 0, 4 * MINUTE);
	assert_in_range(cycle(1), 2 * MINUTE, 3 * MINUTE);
	cycle(2);
	assert_in_range(cycle(3), 0, 3 * MINUTE);
}

TEST(a_clock_that_is_put_back_over_the_picture_does_not_repeat_it)
{
	begin(EVERY_30);
	wake();
	pass(AT(12, 30) + SECOND - clock_wall());
	set_clock(clock_wall() - 40 * SECOND);
	await_sleep();
	cycle(1);
	assert_taken_at("12:30:00 13:00:00");
}

TEST(a_clock_that_is_put_forward_over_the_picture_does_not_lose_it)
{
	begin(EVERY_30);
	wake();
	set_clock(AT(12, 33));
	await_sleep();
	cycle(1);
	assert_taken_at("12:33:00 13:00:00");
}

TEST(a_board_without_a_clock_chip_takes_its_picture_by_the_time_that_ntp_brings)
{
	begin(EVERY_30 TIMER_BOARD);
	board.has_chip = false;
	for (int i = 0; i < 3; i++) {
		msec_t true_time = board.alarm + board.boot;

		board.has_ntp = false;
		wake();
		pass(4 * SECOND);
		board.has_ntp = true;
		set_clock(true_time + 4 * SECOND);
		await_sleep();
	}
	assert_taken_at("12:30:00 13:00:00 13:30:00");
}

TEST(a_clock_that_stands_still_neither_stops_the_pictures_nor_drains_the_battery)
{
	begin("[profile day]\nhours = 7:00-12:05\nsnapshot.interval = 30min\n" TIMER_BOARD);
	board.has_chip = false;
	board.has_ntp = false;
	cycle(4);
	for (size_t i = 5; i < 9; i++) {
		cycle(1);
		assert_int_equal(count, i);
		assert_in_range(board.alarm - clock_wall() + board.was_up, 29 * MINUTE,
				30 * MINUTE);
		assert_in_range(board.was_up, 0, 3 * MINUTE);
	}
	assert_contains(world_log(), "wakes by the interval alone");
}

TEST(a_waking_for_uploads_takes_no_picture_while_ntp_is_slow)
{
	begin(EVERY_30 "hours = 12:00-12:01\n" TIMER_BOARD UPLINK("nas") "hours = 2:00-5:00\n");
	board.has_chip = false;
	board.has_ntp = false;
	wake();
	pass(MINUTE);
	assert_string_equal(awake_for(), "the clock to be set");
	assert_int_equal(count, 0);
}

TEST(a_timer_board_gets_the_time_and_must_confirm_it)
{
	begin(EVERY_30 TIMER_BOARD);
	CLEANUP(blob_unrefp) struct blob *told = scratch_read("told");
	char *rest;
	assert_in_range(strtoll((char *)told->data, &rest, 10) - board.alarm / SECOND + 1, 0, 2);
	assert_in_range(strtoll(rest, NULL, 10), 28 * 60, 29 * 60);
	assert_true(board.is_by_command);

	scratch_write("unplugged", "");
	wake();
	pass(2 * MINUTE);
	assert_contains(running_problems(), "The board cannot sleep: alarm_command");
	assert_false(is_stopping(&running->stop) || scratch_exists("run/wake"));
	scratch_remove("unplugged");
	assert_in_range(await_sleep(), 6 * MINUTE, 7 * MINUTE);
}

TEST(a_board_without_an_alarm_stays_on_and_takes_its_pictures)
{
	board.has_chip = false;
	switch_on(AT(12, 24), EVERY_30);
	pass(7 * MINUTE);
	assert_contains(running_problems(), "no clock chip with an alarm");
	assert_int_equal(running_status()->power->next_wake, 0);
	assert_taken_at("12:24:25 12:30:00");
}

TEST(an_alarm_that_the_unit_cannot_confirm_is_a_problem_and_is_tried_again)
{
	begin(EVERY_30);
	cycle(1);
	scratch_write("run/refusal", "the clock chip is silent.\n");
	restart();
	assert_contains(running_problems(), "The board cannot sleep: the clock chip is silent.\n");
	assert_in_range(await_sleep(), 6 * MINUTE, 7 * MINUTE);
	restart();
	assert_contains(running_problems(), "nothing has powered the board off");
	assert_in_range(await_sleep(), 16 * MINUTE, 17 * MINUTE);
	cycle(1);
	assert_taken_at("12:30:00 13:00:00");
}

TEST(whoever_comes_while_the_alarm_is_set_is_not_locked_out)
{
	begin(EVERY_30);
	board.comes_at_alarm = true;
	wake();
	pass(2 * MINUTE);
	assert_string_equal(awake_for(), "a late visitor");
	assert_false(scratch_exists("run/wake"));
}

TEST(a_film_is_made_and_sent_however_long_that_takes)
{
	begin(EVERY_12H FILM "uplinks = nas\n" UPLINK("nas"));
	world.film_transfer = 10 * MINUTE;
	wake();
	pass(5 * MINUTE);
	assert_string_equal(awake_for(), "a film");
	pass(10 * MINUTE);
	assert_string_equal(awake_for(), "a film's upload");
	assert_in_range(await_sleep(), 20 * MINUTE, 22 * MINUTE);
	assert_true(board.films == 1 && board.was_idle);
}

TEST(a_film_that_always_fails_is_tried_ever_less_often_and_is_made_in_the_end)
{
	begin("[snapshot]\ninterval = 3h\n" FILM);
	board.film_result = -EIO;
	cycle(3 + 16);
	assert_in_range(board.film_tries, 4, 5);
	wake();
	pass(SECOND);
	assert_contains(running_problems(), "Film daily waits to spare the battery");
	await_sleep();
	board.film_result = 0;
	cycle(8);
	assert_int_equal(board.films, 4);
}

TEST(films_that_keep_failing_are_given_up_only_once_a_later_one_is_made)
{
	begin(EVERY_12H FILM);
	board.films_work_from = AT(48, 0);
	board.film_result = -EIO;
	cycle(2 * 14);
	assert_int_equal(board.films, 0);
	board.film_result = 0;
	cycle(4);
	assert_int_equal(board.films, 14); /* of 16 days */
	unsigned tries = board.film_tries;
	cycle(2);
	assert_true(board.films == 15 && board.film_tries == tries + 1);
}

TEST(a_film_that_ends_in_a_power_cut_does_not_begin_again_at_once)
{
	begin(EVERY_12H FILM);
	wake();
	pass(5 * MINUTE);
	running_stop();
	board.alarm = clock_wall() + MINUTE;
	cycle(1);
	assert_true(board.film_tries == 1 && board.films == 0);
	cycle(1);
	assert_int_equal(board.films, 1);
}

TEST(a_film_that_the_link_cannot_carry_does_not_keep_it_awake_each_time)
{
	begin("[snapshot]\ninterval = 30min\nhours = 0:00-12:01\n" FILM
	      "uplinks = nas\n" UPLINK("nas"));
	world.film_transfer = DAY;
	assert_in_range(cycle(1), HOUR, HOUR + 15 * MINUTE);
	assert_in_range(cycle(1), 0, 3 * MINUTE);
}

TEST(the_limit_counts_anew_after_a_film)
{
	begin(EVERY_12H FILM "uplinks = nas\n" UPLINK("nas"));
	wake();
	pass(10 * MINUTE - 5 * SECOND);
	assert_string_equal(awake_for(), "a film");
	world.transfer = MINUTE;
	snap_soon(&running->pipeline, TRIGGER_REQUEST);
	await_sleep();
	assert_true(board.was_idle);
}

TEST(a_reload_switches_it_off_and_on)
{
	begin(EVERY_30);
	wake();
	assert_ok(world_reload(EVERY_30));
	assert_false(scratch_exists("state/sleep") || scratch_exists("run/sleep"));
	pass(10 * MINUTE);
	assert_false(running_status()->sleeps || is_stopping(&running->stop));
	assert_ok(world_reload(board.settings));
	await_sleep();
	cycle(1);
	assert_taken_at("12:30:00 13:00:00");
}

TEST(notes_that_are_damaged_or_cannot_be_written_do_not_keep_it_on)
{
	begin(EVERY_30);
	scratch_write("state/sleep", "camd-sleep-1 99999999999999999999 -4");
	assert_in_range(cycle(1), 5 * MINUTE, 6 * MINUTE);
	scratch_remove("state");
	assert_in_range(cycle(1), 5 * MINUTE, 6 * MINUTE);
	assert_contains(world_log(), "Cannot save the notes");
}

TEST(a_configuration_that_cannot_sleep_is_named)
{
	assert_mistake("[snapshot]\ninterval = off\n" SLEEP, 4, "nothing to wake for");
	assert_mistake("[store]\ndirectory = /run/camd/store\n[snapshot]\ninterval = 1h\n" SLEEP, 6,
		       "the store is in RAM");
	LOAD(SLEEP);
	assert_contains(load_reports(), "follow too closely");
	LOAD(SLEEP EVERY_30 "[motion]\nenabled = yes");
	assert_contains(load_reports(), "set hours in [motion]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		sleep_test(a_day_and_a_night_have_each_picture_once_and_on_time),
		sleep_test(the_solar_recipe_delivers_a_day_of_pictures_and_is_off_for_the_night),
		sleep_test(status_shows_the_alarm_that_is_then_set),
		sleep_test(a_slow_boot_makes_one_picture_late_and_a_quick_one_is_learnt_too),
		sleep_test(a_picture_that_is_late_is_taken_after_its_hours_but_not_in_the_night),
		sleep_test(it_stays_up_for_pictures_that_follow_closely),
		sleep_test(it_wakes_for_the_pictures_of_a_profile),
		sleep_test(it_follows_the_sun),
		sleep_test(it_is_up_for_the_hours_of_motion),
		sleep_test(what_is_taken_as_the_hours_of_motion_end_is_still_sent),
		sleep_test(a_dead_network_costs_little_and_loses_nothing),
		sleep_test(a_network_that_comes_up_late_in_the_waking_is_found),
		sleep_test(the_next_picture_does_not_renew_a_wait_for_the_network_or_for_ntp),
		sleep_test(a_server_that_hangs_and_a_backlog_that_is_long_end_at_the_limit),
		sleep_test(
			a_camera_that_starts_slowly_gives_its_picture_and_a_dead_one_costs_little),
		sleep_test(
			it_does_not_wait_for_an_uplinks_hours_but_wakes_in_them_until_all_is_sent),
		sleep_test(it_does_not_wait_for_the_data_budget),
		sleep_test(each_waking_has_one_heartbeat_which_tells_how_it_has_gone),
		sleep_test(
			a_disk_that_is_mounted_late_gets_its_picture_and_a_missing_one_costs_little),
		sleep_test(a_commit_outlasts_the_limit),
		sleep_test(people_keep_it_awake),
		sleep_test(a_boot_by_hand_leaves_time_to_log_in_and_takes_no_extra_picture),
		sleep_test(a_reboot_neither_repeats_the_picture_nor_loses_the_next),
		sleep_test(an_upgrade_is_waited_for_unless_it_hangs),
		sleep_test(without_ntp_it_waits_for_the_time_only_now_and_then),
		sleep_test(a_clock_that_is_put_back_over_the_picture_does_not_repeat_it),
		sleep_test(a_clock_that_is_put_forward_over_the_picture_does_not_lose_it),
		sleep_test(
			a_board_without_a_clock_chip_takes_its_picture_by_the_time_that_ntp_brings),
		sleep_test(
			a_clock_that_stands_still_neither_stops_the_pictures_nor_drains_the_battery),
		sleep_test(a_waking_for_uploads_takes_no_picture_while_ntp_is_slow),
		sleep_test(a_timer_board_gets_the_time_and_must_confirm_it),
		sleep_test(a_board_without_an_alarm_stays_on_and_takes_its_pictures),
		sleep_test(an_alarm_that_the_unit_cannot_confirm_is_a_problem_and_is_tried_again),
		sleep_test(whoever_comes_while_the_alarm_is_set_is_not_locked_out),
		sleep_test(a_film_is_made_and_sent_however_long_that_takes),
		sleep_test(
			a_film_that_always_fails_is_tried_ever_less_often_and_is_made_in_the_end),
		sleep_test(films_that_keep_failing_are_given_up_only_once_a_later_one_is_made),
		sleep_test(a_film_that_ends_in_a_power_cut_does_not_begin_again_at_once),
		sleep_test(a_film_that_the_link_cannot_carry_does_not_keep_it_awake_each_time),
		sleep_test(the_limit_counts_anew_after_a_film),
		sleep_test(a_reload_switches_it_off_and_on),
		sleep_test(notes_that_are_damaged_or_cannot_be_written_do_not_keep_it_on),
		sleep_test(a_configuration_that_cannot_sleep_is_named),
	};

	char path[PATH_MAX];

	text_format(path, sizeof(path), "%s/man/camd-recipes.7.md", getenv("srcdir") ?: "..");
	ignore_result(!realpath(path, recipes));
	is_loop_thread = true;
	zone_set(ZONE_UTC);
	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
