#include "daemon/rescue.h"

#include "base/log.h"
#include "power/alarm.h"

#define SLEEP_MIN (10 * MINUTE)

/* In a row. schedule/waking.c first tries some starts without the waking's picture. */
#define CRASHES_MAX 8

/* On the hour, so that the owner knows when to try. */
static int request_next_hour(void *notes)
{
	const struct schedule_settings hourly = { .interval = HOUR };
	msec_t alarm = schedule_next(&hourly, clock_wall() + SLEEP_MIN, 0);
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;
	struct error error = { 0 };

	TRY(task_worker_new("camd-power", &worker));
	int r = alarm_request(worker, ((struct notes *)notes)->alarm_command, alarm, &error);
	if (r < 0)
		log_error("The board cannot sleep: %s", error_text(&error, r));
	else
		log_error("camd cannot run. To spare the battery, the board sleeps until %s.",
			  date_rfc3339(date_from_unix(alarm)).text);
	return r;
}

/* Returns whether the alarm is asked for. It is not while somebody may want the board on. */
static bool try_to_sleep(struct notes *notes)
{
	msec_t uptime = clock_since_boot();
	struct board board;

	board_survey("", &board);
	if (uptime < (notes->waking.held_until ?: TIME_TO_LOG_IN) || board.hold[0] ||
	    (board.is_upgrading && uptime < UPGRADE_LIMIT) ||
	    (!board.has_alarm && !notes->alarm_command[0]))
		return false;
	return tasks_run(request_next_hour, notes) >= 0;
}

bool rescue_begin_run(void)
{
	struct notes notes;

	return notes_have_place() && notes_read(&notes) &&
	       notes_begin_run(clock_since_boot()) >= CRASHES_MAX && try_to_sleep(&notes);
}

/* After EXIT_FAILED the unit starts camd again, which is also the wait for the time to pass. */
enum exit_status rescue_end_run(enum exit_status status)
{
	struct notes notes;

	if (!notes_have_place())
		return status;
	notes_end_run();
	if ((status != EXIT_BAD_CONFIG && status != EXIT_FAILED) || !notes_read(&notes))
		return status;
	return try_to_sleep(&notes) ? EXIT_SLEEP : EXIT_FAILED;
}
