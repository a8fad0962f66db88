#include "jobs/power-demands.h"

#include "jobs/commit.h"

/* Within an uplink's hours, when to wake for the rest of a backlog, and after a failure. */
#define BACKLOG_PAUSE (15 * MINUTE)
#define FAILURE_PAUSE HOUR

bool power_lacks_alarm(const struct power *power)
{
	return !power->board.has_alarm && !power->settings->alarm_command;
}

static bool makes_film(const struct power *power)
{
	LIST_FOR_EACH (struct film_figures, film, &power->film_maker->jobs, link)
		if (film->is_making)
			return true;
	return task_find("film:" FILM_ON_REQUEST);
}

static const char *find_hold(const struct power *power)
{
	if (power->board.hold[0])
		return power->board.hold;
	if (clock_since_boot() < power->page_until)
		return "the web page";
	if (power_lacks_alarm(power))
		return "want of an alarm";

	/* Behind a disk that is stuck these would never end, and a power cycle may free it. */
	if (store_is_stuck(power->store))
		return NULL;
	FOR_EACH_TASK (task)
		if (is_commit_name(task_inspect(task).name))
			return "a commit";
	if (pipeline_has_work(power->pipeline))
		return "a picture";
	return makes_film(power) ? "a film" : NULL;
}

static const char *find_work(const struct power *power)
{
	if (store_ledger(power->store)->rebuild.is_under_way)
		return "the store's index";
	/* Such as a hook's command. */
	FOR_EACH_TASK (task)
		if (task_inspect(task).shielded)
			return "a task that is shielded";
	return NULL;
}

/* An uplink's hours may well hold no picture that the board would wake for. */
static msec_t when_to_return(const struct uplink *uplink, const struct uplink_status *status)
{
	const struct calendar *calendar = &uplink_settings(uplink)->calendar;

	if (calendar_is_always_open(calendar) || status->hold.reason == HOLD_BUDGET)
		return FOREVER;
	if (status->hold.reason == HOLD_HOURS)
		return status->hold.until;

	msec_t again =
		clock_wall() + (status->counts.delivered > 0 ? BACKLOG_PAUSE : FAILURE_PAUSE);
	return MAX(calendar_window(calendar, again).opens, again);
}

/* An uplink is getting on once it has delivered something, and until it fails. */
static void add_uplink(const struct power *power, const struct uplink *uplink,
		       struct demands *demands)
{
	struct uplink_status status = uplink_status(uplink);

	if (status.pending == 0 ||
	    job_is_cancelled(supervisor_find(power->supervisor, status.task)))
		return;
	demands->next_upload = MIN(demands->next_upload, when_to_return(uplink, &status));
	if (status.hold.reason != HOLD_NONE)
		return;
	demands->owes_film |= status.pending_films > 0;
	demands->sends_film |= status.is_sending_film;
	if (status.counts.delivered == 0 || status.failure)
		demands->awaits_network = true;
	else if (status.pending > status.pending_films)
		demands->work = "uploads";
}

static bool is_connecting(const struct job *job)
{
	return job && !job_is_cancelled(job) && !job_is_ready(job);
}

bool power_owes_heartbeat(const struct power *power)
{
	return power->heartbeat->due != FOREVER && power->heartbeat->told == VERDICT_UNKNOWN;
}

struct demands power_demands(const struct power *power)
{
	struct demands demands = {
		find_hold(power),
		find_work(power),
		power->planned,
		FOREVER,
		power->board.is_upgrading,
		.awaits_network = power_owes_heartbeat(power) ||
				  is_connecting(supervisor_find(power->supervisor, "mqtt")),
		.makes_film = makes_film(power) && !store_is_stuck(power->store),
	};

	FOR_EACH_UPLINK (uplink, power->uplinks)
		add_uplink(power, uplink, &demands);
	return demands;
}
