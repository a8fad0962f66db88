#include "sleeping-board.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include "base/clock-watch.h"
#include "net/http.h"
#include "wrap.h"
#include "zone.h"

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

struct board_model board;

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

void set_clock(msec_t time)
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
	if (board.taken < ARRAY_SIZE(board.taken_at))
		board.taken_at[board.taken++] = clock_wall();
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
	TRY(store_begin_film(maker->store, &draft, cause));
	TRY(truncate(draft_path(draft), 1000));
	order->film.frames = 1;
	board.films++;
	return store_put_film(draft, &order->film, cause);
}

void restart(void)
{
	world_start(board.settings);
}

void wake(void)
{
	skew = (board.has_chip ? board.alarm + board.boot : clock_wall() + board.boot - FIRMWARE) -
	       steady();
	kernel_start = steady() - (board.boot - FIRMWARE);
	scratch_remove("run");
	assert_ok(mkdir("run", 0700));
	restart();
}

void switch_on(msec_t time, const char *settings)
{
	text_format(board.settings, sizeof(board.settings), "[camera]\nwarmup = 0\n" SLEEP "%s",
		    settings);
	skew = time + FIRMWARE - steady();
	board.alarm = time;
	wake();
}

msec_t await_sleep(void)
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

msec_t cycle(int wakings)
{
	msec_t total = 0;

	while (wakings-- > 0) {
		wake();
		total += await_sleep();
	}
	return total;
}

void stay_awake(msec_t duration)
{
	struct error error = { 0 };

	assert_ok(api_invoke(&running->api, "stay-awake", (struct params){ .duration = duration },
			     &error));
}

void begin(const char *settings)
{
	switch_on(AT(12, 0), settings);
	stay_awake(0);
	await_sleep();
	board.taken = 0;
}

const char *awake_for(void)
{
	pass(SECOND + 1);
	return running_status()->power->awake_for;
}

void assert_taken_at(const char *expected)
{
	char got[256] = "";

	for (size_t i = 0; i < board.taken; i++)
		text_append(got, sizeof(got), "%s%.8s", i > 0 ? " " : "",
			    date_rfc3339(date_from_unix(board.taken_at[i])).text + 11);
	assert_string_equal(got, expected);
}

int board_enter(void **state)
{
	TRY(scratch_enter(state));
	is_loop_thread = true;
	zone_set(ZONE_UTC);
	board = (struct board_model){ .boot = 25 * SECOND, true, true, .hold = "" };
	setenv("STATE_DIRECTORY", scratch_path("state").text, true);
	setenv("RUNTIME_DIRECTORY", scratch_path("run").text, true);
	return mkdir("state", 0700);
}
