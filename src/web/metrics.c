#include "web/metrics.h"

#include "buildinfo.h"
#include "protocol/rpc.h"

/* The text so far. A failure sticks, so that only the end needs a check. */
struct sheet {
	struct blob *text;
	const char *family; /* the metric that samples now belong to */
	int result;
};

struct label_pair {
	const char *name;
	const char *value;
};

#define LABELS(...) ((const struct label_pair[]){ __VA_ARGS__, { 0 } })

static PRINTF_LIKE(2, 3) void put(struct sheet *sheet, const char *format, ...)
{
	char piece[256];
	va_list arguments;

	va_start(arguments, format);
	text_vformat(piece, sizeof(piece), format, arguments);
	va_end(arguments);
	if (sheet->result == 0)
		sheet->result = blob_append(sheet->text, piece, strlen(piece));
}

/* One byte that is not UTF-8 would make Prometheus refuse the whole page. */
static void put_label(struct sheet *sheet, const struct label_pair *label)
{
	CLEANUP(json_decrefp) json_t *value = rpc_text(label->value);

	if (!value) {
		sheet->result = -ENOMEM;
		return;
	}
	put(sheet, "%s=\"", label->name);
	for (const char *c = json_string_value(value); *c; c++)
		put(sheet, "%s%c", strchr("\\\"\n", *c) ? "\\" : "", *c == '\n' ? 'n' : *c);
	put(sheet, "\"");
}

/* By Prometheus's rules a counter's name ends in _total, and no other does. */
static void family(struct sheet *sheet, const char *name, const char *help)
{
	bool is_counter = text_equal(strrchr(name, '_'), "_total");

	sheet->family = name;
	put(sheet, "# HELP %s %s\n", name, help);
	put(sheet, "# TYPE %s %s\n", name, is_counter ? "counter" : "gauge");
}

static void sample(struct sheet *sheet, const struct label_pair *labels, double value)
{
	put(sheet, "%s", sheet->family);
	for (const struct label_pair *label = labels; label && label->name; label++) {
		put(sheet, label == labels ? "{" : ",");
		put_label(sheet, label);
	}
	put(sheet, "%s %.15g\n", labels ? "}" : "", value);
}

/* Where there is no value, a sample of 0 would be taken for one. */
static void metric_if(struct sheet *sheet, bool is_known, const char *name, double value,
		      const char *help)
{
	family(sheet, name, help);
	if (is_known)
		sample(sheet, NULL, value);
}

static void metric(struct sheet *sheet, const char *name, double value, const char *help)
{
	metric_if(sheet, true, name, value, help);
}

static double seconds(msec_t ms)
{
	return (double)ms / SECOND;
}

static void put_daemon(struct sheet *sheet, const struct status *status, unsigned problems)
{
	family(sheet, "camd_info", "The camera's name and source, and camd's version.");
	sample(sheet,
	       LABELS({ "name", status->name }, { "source", status->camera.name },
		      { "version", PACKAGE_VERSION }),
	       1);
	metric(sheet, "camd_healthy", problems == 0, "1 if there is no problem.");
	metric(sheet, "camd_problems", problems, "The problems that camctl status lists.");
	metric(sheet, "camd_clock_wrong", status->clock_is_wrong,
	       "1 if the clock is known to be wrong.");
	metric(sheet, "camd_uptime_seconds", seconds(status->uptime), "How long camd has run.");
	metric(sheet, "camd_task_restarts_total", (double)status->restarts,
	       "Restarts of long-lived tasks that failed.");
	metric(sheet, "camd_loop_longest_stall_seconds",
	       (double)status->longest_stall / NSEC_PER_SEC,
	       "The longest that the event loop has gone without polling.");
}

static void put_pictures(struct sheet *sheet, const struct status *status)
{
	metric(sheet, "camd_pictures_taken_total", (double)status->taken, "Pictures stored.");
	metric(sheet, "camd_pictures_failed_total", (double)status->failed,
	       "Pictures that the camera or the disk failed.");
	metric(sheet, "camd_pictures_missed_total", (double)status->missed,
	       "Scheduled pictures that were not stored.");
	family(sheet, "camd_pictures_dropped_total",
	       "Pictures overwritten in a full store, or expired for an uplink.");
	sample(sheet, LABELS({ "reason", "overwritten" }, { "uplink", "" }),
	       (double)status->ledger->overwritten);
	for (size_t i = 0; i < status->uplink_count; i++)
		sample(sheet,
		       LABELS({ "reason", "expired" }, { "uplink", status->uplinks[i].name }),
		       (double)status->uplinks[i].counts.expired);
	metric(sheet, "camd_camera_damaged_frames_total", (double)status->camera.damaged,
	       "Frames that came damaged and were thrown away.");
	metric_if(sheet, status->newest, "camd_last_picture_timestamp_seconds",
		  seconds(status->ledger->newest.taken.unix_ms),
		  "When the newest picture was taken.");
	metric_if(sheet, status->newest, "camd_last_picture_bytes",
		  (double)status->ledger->newest.bytes, "The size of the newest picture.");
}

static void put_snapshot(struct sheet *sheet, const struct status *status)
{
	msec_t interval = status->interval;

	metric(sheet, "camd_snapshot_running", status->snapshot_state == TASK_RUNNING,
	       "1 if the snapshot loop runs.");
	metric_if(sheet, interval != INTERVAL_OFF, "camd_snapshot_interval_seconds",
		  seconds(interval), "The time between scheduled pictures.");
	metric_if(sheet, status->next_due != 0, "camd_snapshot_next_timestamp_seconds",
		  seconds(status->next_due), "When the next picture is due.");
	metric(sheet, "camd_snapshot_overdue_seconds", seconds(status->overdue),
	       "For how long a due picture has not been stored.");
}

static void put_store(struct sheet *sheet, const struct ledger *ledger)
{
	metric(sheet, "camd_store_pictures", (double)ledger->totals.pictures,
	       "Pictures in the store.");
	metric(sheet, "camd_store_bytes", (double)ledger->totals.bytes,
	       "The size of the pictures in the store.");
	metric(sheet, "camd_store_only_copies_deleted_total", (double)ledger->only_copies_deleted,
	       "Pictures that a limit deleted though no archive had them.");
	metric(sheet, "camd_store_free_bytes", (double)ledger->free_bytes,
	       "Free space on the store's file system.");
	metric(sheet, "camd_store_room_bytes", (double)ledger->room,
	       "Room for new pictures, counting the old ones that may be deleted.");
}

/* A family with a sample for each `uplink` of which `is_known` holds. */
#define PER_UPLINK_IF(is_known, name_, value, help)                               \
	do {                                                                      \
		family(sheet, name_, help);                                       \
		for (size_t i = 0; i < status->uplink_count; i++) {               \
			const struct uplink_status *uplink = &status->uplinks[i]; \
			if (is_known)                                             \
				sample(sheet, LABELS({ "uplink", uplink->name }), \
				       (double)(value));                          \
		}                                                                 \
	} while (0)
#define PER_UPLINK(name, value, help) PER_UPLINK_IF(true, name, value, help)

static void put_uplinks(struct sheet *sheet, const struct status *status)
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
}

static int count_problem(const char *problem, size_t topic_length, void *count)
{
	(void)topic_length;
	(void)problem;
	++*(unsigned *)count;
	return 0;
}

int metrics_format(const struct health *health, struct blob **ret)
{
	CLEANUP(blob_unrefp) struct blob *text = blob_new(8192);
	struct sheet sheet = { .text = text };
	unsigned problems = 0;
	struct status status;

	if (!text)
		return -ENOMEM;
	TRY(health_list_problems(health, count_problem, &problems));
	health_read_status(health, &status);
	put_daemon(&sheet, &status, problems);
	put_pictures(&sheet, &status);
	put_snapshot(&sheet, &status);
	put_store(&sheet, status.ledger);
	put_uplinks(&sheet, &status);
	TRY(sheet.result);
	*ret = TAKE(text);
	return 0;
}
