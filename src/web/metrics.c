#include "web/metrics.h"

#include "buildinfo.h"
#include "protocol/rpc.h"
#include "status/hooks.h"

/* The text so far. A failure sticks, so that only the end needs a check. */
struct output {
	struct blob *text;
	const char *family; /* the metric that samples now belong to */
	int result;
};

struct label_pair {
	const char *name;
	const char *value;
};

#define LABELS(...) ((const struct label_pair[]){ __VA_ARGS__, { 0 } })

static PRINTF_LIKE(2, 3) void put(struct output *output, const char *format, ...)
{
	char piece[256];
	va_list arguments;

	va_start(arguments, format);
	text_vformat(piece, sizeof(piece), format, arguments);
	va_end(arguments);
	if (output->result == 0)
		output->result = blob_append(output->text, piece, strlen(piece));
}

/* One byte that is not UTF-8 would make Prometheus refuse the whole page. */
static void put_label(struct output *output, const struct label_pair *label)
{
	CLEANUP(json_decrefp) json_t *value = rpc_text(label->value);

	if (!value) {
		output->result = -ENOMEM;
		return;
	}
	put(output, "%s=\"", label->name);
	for (const char *c = json_string_value(value); *c; c++)
		put(output, "%s%c", strchr("\\\"\n", *c) ? "\\" : "", *c == '\n' ? 'n' : *c);
	put(output, "\"");
}

/* By Prometheus's rules a counter's name ends in _total, and no other does. */
static void family(struct output *output, const char *name, const char *help)
{
	bool is_counter = text_equal(strrchr(name, '_'), "_total");

	output->family = name;
	put(output, "# HELP %s %s\n", name, help);
	put(output, "# TYPE %s %s\n", name, is_counter ? "counter" : "gauge");
}

static void sample(struct output *output, const struct label_pair *labels, double value)
{
	put(output, "%s", output->family);
	for (const struct label_pair *label = labels; label && label->name; label++) {
		put(output, label == labels ? "{" : ",");
		put_label(output, label);
	}
	put(output, "%s %.15g\n", labels ? "}" : "", value);
}

/* Where there is no value, a sample of 0 would be taken for a real value. */
static void metric_if(struct output *output, bool is_known, const char *name, double value,
		      const char *help)
{
	family(output, name, help);
	if (is_known)
		sample(output, NULL, value);
}

static void metric(struct output *output, const char *name, double value, const char *help)
{
	metric_if(output, true, name, value, help);
}

static double seconds(msec_t ms)
{
	return (double)ms / SECOND;
}

static void put_daemon(struct output *output, const struct status *status, unsigned problems)
{
	family(output, "camd_info", "The camera's name and source, and camd's version.");
	sample(output,
	       LABELS({ "name", status->name }, { "source", status->camera.name },
		      { "version", PACKAGE_VERSION }),
	       1);
	metric(output, "camd_healthy", problems == 0, "1 if there is no problem.");
	metric(output, "camd_problems", problems, "The problems that camctl status lists.");
	metric(output, "camd_clock_wrong", status->clock_is_wrong,
	       "1 if the clock is known to be wrong.");
	metric(output, "camd_uptime_seconds", seconds(status->uptime), "How long camd has run.");
	metric(output, "camd_task_restarts_total", (double)status->restarts,
	       "Restarts of long-lived tasks that failed.");
	metric(output, "camd_loop_longest_stall_seconds",
	       (double)status->longest_stall / NSEC_PER_SEC,
	       "The longest that the event loop has gone without polling.");
}

static void put_pictures(struct output *output, const struct status *status)
{
	metric(output, "camd_pictures_taken_total", (double)status->taken, "Pictures stored.");
	metric(output, "camd_pictures_failed_total", (double)status->failed,
	       "Pictures that the camera or the disk failed.");
	metric(output, "camd_pictures_missed_total", (double)status->missed,
	       "Scheduled pictures that were not stored.");
	metric(output, "camd_pictures_dark_total", (double)status->dark,
	       "Scheduled pictures that skip_dark has left out.");
	metric(output, "camd_pictures_imported_total", (double)status->imported,
	       "Old pictures that camctl import has stored.");
	metric(output, "camd_series_open", status->series != NULL, "1 while a series is open.");
	family(output, "camd_pictures_dropped_total",
	       "Pictures overwritten in a full store, or expired for an uplink.");
	sample(output, LABELS({ "reason", "overwritten" }, { "uplink", "" }),
	       (double)status->ledger->overwritten);
	for (size_t i = 0; i < status->uplink_count; i++)
		sample(output,
		       LABELS({ "reason", "expired" }, { "uplink", status->uplinks[i].name }),
		       (double)status->uplinks[i].counts.expired);
	metric(output, "camd_camera_damaged_frames_total", (double)status->camera.damaged,
	       "Frames that came damaged and were thrown away.");
	metric_if(output, status->newest, "camd_last_picture_timestamp_seconds",
		  seconds(status->ledger->newest.taken.unix_ms),
		  "When the newest picture was taken.");
	metric_if(output, status->newest, "camd_last_picture_bytes",
		  (double)status->ledger->newest.bytes, "The size of the newest picture.");
}

static void put_snapshot(struct output *output, const struct status *status)
{
	msec_t interval = status->interval;

	family(output, "camd_profile_active", "1 for the profile that is in force.");
	for (const struct profile *each = status->profiles->items;
	     each < status->profiles->items + status->profiles->count; each++)
		sample(output, LABELS({ "profile", each->name }), each == status->profile.current);
	metric(output, "camd_snapshot_running", status->snapshot_state == TASK_RUNNING,
	       "1 if the snapshot loop runs.");
	metric_if(output, interval != INTERVAL_OFF, "camd_snapshot_interval_seconds",
		  seconds(interval), "The time between scheduled pictures.");
	metric_if(output, status->next_due != 0, "camd_snapshot_next_timestamp_seconds",
		  seconds(status->next_due), "When the next picture is due.");
	metric(output, "camd_snapshot_overdue_seconds", seconds(status->overdue),
	       "For how long a due picture has not been stored.");
}

static void put_motion(struct output *output, const struct motion_figures *motion)
{
	bool is_on = motion;

	motion = motion ?: &(const struct motion_figures){ 0 };
	metric_if(output, is_on, "camd_motion_watching", motion->state != MOTION_IDLE,
		  "1 if the camera is being watched for motion.");
	metric_if(output, is_on, "camd_motion_active", motion->state == MOTION_EVENT,
		  "1 during a motion event.");
	metric_if(output, is_on, "camd_motion_frames_total", (double)motion->frames,
		  "Frames that were looked at.");
	metric_if(output, is_on, "camd_motion_events_total", (double)motion->events,
		  "Motion events that have begun.");
	metric_if(output, is_on, "camd_motion_skipped_pictures_total", (double)motion->skipped,
		  "Pictures of motion that a limit has left out.");
	metric_if(output, motion->last_event, "camd_motion_last_event_timestamp_seconds",
		  seconds(motion->last_event), "When the last motion event began.");
}

static void put_power(struct output *output, const struct power_figures *power)
{
	metric_if(output, power->next_wake, "camd_power_next_wake_timestamp_seconds",
		  seconds(power->next_wake), "When the board will wake from its next sleep.");
	metric_if(output, power->boot_time, "camd_power_boot_seconds", seconds(power->boot_time),
		  "How long it takes from the alarm until camd runs.");
}

static void put_store(struct output *output, const struct ledger *ledger)
{
	metric(output, "camd_store_pictures", (double)ledger->totals.pictures,
	       "Pictures in the store.");
	metric(output, "camd_store_bytes", (double)ledger->totals.bytes,
	       "The size of the pictures in the store.");
	metric(output, "camd_store_only_copies_deleted_total", (double)ledger->only_copies_deleted,
	       "Pictures that a limit deleted though no archive had them.");
	metric(output, "camd_store_free_bytes", (double)ledger->free_bytes,
	       "Free space on the store's file system.");
	metric(output, "camd_store_room_bytes", (double)ledger->room,
	       "Room for new pictures, counting the old ones that may be deleted.");
}

/* A family with a sample for each `uplink` of which `is_known` holds. */
#define PER_UPLINK_IF(is_known, name_, value, help)                                \
	do {                                                                       \
		family(output, name_, help);                                       \
		for (size_t i = 0; i < status->uplink_count; i++) {                \
			const struct uplink_status *uplink = &status->uplinks[i];  \
			if (is_known)                                              \
				sample(output, LABELS({ "uplink", uplink->name }), \
				       (double)(value));                           \
		}                                                                  \
	} while (0)
#define PER_UPLINK(name, value, help) PER_UPLINK_IF(true, name, value, help)

static void put_uplinks(struct output *output, const struct status *status)
{
	PER_UPLINK("camd_uplink_running", status->uplink_states[i] == TASK_RUNNING,
		   "1 if the uplink's task runs.");
	PER_UPLINK("camd_uplink_failing", uplink->failure != NULL, "1 if the last attempt failed.");
	PER_UPLINK("camd_uplink_pending_pictures", uplink->pending,
		   "Pictures that wait to be delivered.");
	PER_UPLINK("camd_uplink_rejected_pictures", uplink->rejected,
		   "Pictures that the server refused, and that are held.");
	PER_UPLINK("camd_uplink_missing_pictures", uplink->missing,
		   "Pictures that are owed, and whose files are gone.");
	PER_UPLINK_IF(uplink->pending > 0, "camd_uplink_oldest_pending_timestamp_seconds",
		      seconds(uplink->oldest), "When the first pending picture was taken.");
	PER_UPLINK("camd_uplink_delivered_pictures_total", uplink->counts.delivered,
		   "Pictures delivered.");
	PER_UPLINK("camd_uplink_delivered_bytes_total", uplink->counts.bytes,
		   "The size of the delivered pictures, as they were sent.");
	PER_UPLINK("camd_uplink_renamed_pictures_total", uplink->counts.renamed,
		   "Pictures delivered under another name, because theirs was not free.");
	PER_UPLINK("camd_uplink_failures_total", uplink->counts.failures, "Attempts that failed.");
	PER_UPLINK("camd_uplink_traffic_bytes_total", uplink->counts.traffic,
		   "What its attempts have moved on the wire, both ways.");
	PER_UPLINK("camd_uplink_held", uplink->hold.reason != HOLD_NONE,
		   "1 while what is pending waits for the budget or the uplink's hours.");
}

static void put_budget(struct output *output, const struct traffic *traffic)
{
	const struct budget_status *budget = &traffic->budget;
	bool is_on = budget->allowance.bytes > 0;

	metric_if(output, is_on, "camd_budget_limit_bytes", (double)budget->allowance.bytes,
		  "The data budget of each period.");
	metric_if(output, is_on, "camd_budget_used_bytes", (double)budget->count.used,
		  "The traffic of this period.");
	metric_if(output, is_on, "camd_budget_wasted_bytes", (double)budget->count.wasted,
		  "The traffic of this period's failed attempts.");
	metric_if(output, is_on, "camd_budget_forecast_bytes", (double)traffic->forecast,
		  "What this period would come to if nothing were held back.");
	metric_if(output, is_on, "camd_budget_reset_timestamp_seconds", seconds(budget->resets),
		  "When the next period begins.");
}

/* A family with a sample for each `film` of which `is_known` holds. */
#define PER_FILM_IF(is_known, name_, value, help)                                                \
	do {                                                                                     \
		family(output, name_, help);                                                     \
		for (size_t i = 0; i < status->film_count; i++) {                                \
			const struct film_status *film = &status->films[i];                      \
			if (is_known)                                                            \
				sample(output, LABELS({ "film", film->name }), (double)(value)); \
		}                                                                                \
	} while (0)

static void put_films(struct output *output, const struct status *status)
{
	PER_FILM_IF(true, "camd_film_stored_films", film->count, "Films in the store.");
	PER_FILM_IF(true, "camd_film_stored_bytes", film->bytes,
		    "The size of the films in the store.");
	PER_FILM_IF(film->count > 0, "camd_film_last_timestamp_seconds", seconds(film->newest_made),
		    "When the newest film was made.");
	PER_FILM_IF(film->figures, "camd_film_making", film->figures->is_making,
		    "1 while a film is being made.");
	PER_FILM_IF(film->figures, "camd_film_failures_total", film->figures->failures,
		    "Tries at a film that failed.");
}

#define PER_HOOK(name_, value, help)                                                     \
	do {                                                                             \
		family(output, name_, help);                                             \
		for (size_t i = 0; i < hooks->count; i++) {                              \
			const struct hook_figures *hook = hooks->items[i];               \
			sample(output, LABELS({ "hook", hook->name }), (double)(value)); \
		}                                                                        \
	} while (0)

static void put_hooks(struct output *output, const struct hook_list *hooks)
{
	PER_HOOK("camd_hook_queued_events", hook->queued, "Events that wait for the command.");
	PER_HOOK("camd_hook_runs_total", hook->runs, "Runs of the command.");
	PER_HOOK("camd_hook_failures_total", hook->failures, "Runs that failed or timed out.");
	PER_HOOK("camd_hook_dropped_events_total", hook->dropped, "Events that got no run.");
}

static void put_web(struct output *output, const struct web_figures *web)
{
	metric(output, "camd_web_viewers", web->viewers, "Clients of the live view.");
	metric(output, "camd_web_snapshots_total", (double)web->snapshots,
	       "Frames that were taken for /snapshot.jpg.");
	metric(output, "camd_web_public_requests_total", (double)web->public_requests,
	       "Requests for the public picture that were taken up.");
}

static void put_heartbeat(struct output *output, const struct heartbeat_figures *heartbeat)
{
	const struct heartbeat_figures *figures = heartbeat ?: &(struct heartbeat_figures){ 0 };

	metric_if(output, heartbeat, "camd_heartbeat_sent_total", (double)figures->sent,
		  "Heartbeats that the server confirmed.");
	metric_if(output, heartbeat, "camd_heartbeat_failures_total", (double)figures->failures,
		  "Heartbeats that failed.");
	metric_if(output, figures->last, "camd_heartbeat_last_timestamp_seconds",
		  seconds(figures->last), "When the last heartbeat was confirmed.");
}

static int count_problem(const char *problem, size_t topic_length, void *count)
{
	(void)topic_length;
	(void)problem;
	++*(unsigned *)count;
	return 0;
}

int metrics_format(const struct health *health, const struct web_figures *web, struct blob **ret)
{
	CLEANUP(blob_unrefp) struct blob *text = blob_new(8192);
	struct output output = { .text = text };
	unsigned problems = 0;
	struct status status;

	if (!text)
		return -ENOMEM;
	TRY(health_list_problems(health, count_problem, &problems));
	health_read_status(health, &status);
	put_daemon(&output, &status, problems);
	put_pictures(&output, &status);
	put_snapshot(&output, &status);
	put_motion(&output, status.motion);
	put_power(&output, status.power);
	put_store(&output, status.ledger);
	put_uplinks(&output, &status);
	put_budget(&output, &status.traffic);
	put_films(&output, &status);
	put_hooks(&output, status.hooks);
	put_web(&output, web);
	put_heartbeat(&output, status.heartbeat);
	TRY(output.result);
	*ret = TAKE(text);
	return 0;
}
