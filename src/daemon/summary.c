#include "daemon/summary.h"

#include <inttypes.h>

#include "base/tasks.h"
#include "base/units.h"

/* Each change wakes systemd, and a backlog can drain at hundreds of pictures a second. */
#define PAUSE SECOND

struct summary {
	size_t problems;
	char text[640];
};

static int add_problem(const char *problem, size_t topic_length, void *arg)
{
	struct summary *summary = arg;

	(void)topic_length;
	if (summary->problems++ == 0)
		text_copy(summary->text, sizeof(struct error), problem);
	return 0;
}

static void describe_health(const struct health *health, struct summary *summary)
{
	struct status status;
	int64_t pending = 0;

	health_read_status(health, &status);
	int64_t stored = status.ledger->totals.pictures;
	text_format(summary->text, sizeof(summary->text), "Healthy: %" PRId64 " picture%s stored",
		    stored, plural(stored));
	if (status.newest) {
		struct tm local = date_local(status.newest->taken);
		char time[32];

		strftime(time, sizeof(time), "%F %T", &local);
		text_append(summary->text, sizeof(summary->text), ", the last at %s", time);
	}
	for (size_t i = 0; i < status.uplink_count; i++)
		pending += status.uplinks[i].pending;
	if (pending > 0)
		text_append(summary->text, sizeof(summary->text), "; %" PRId64 " to send", pending);
}

static struct summary summarize(const struct health *health)
{
	struct summary summary = { 0 };

	ignore_result(health_list_problems(health, add_problem, &summary));
	if (summary.problems == 0)
		describe_health(health, &summary);
	else if (summary.problems > 1)
		text_append(summary.text, sizeof(summary.text), " (camctl status names %zu more.)",
			    summary.problems - 1);
	return summary;
}

int summary_loop(const struct health *health, struct notifier *notifier)
{
	struct summary sent = { 0 };

	for (;;) {
		struct summary summary = summarize(health);

		if (text_equal(summary.text, sent.text)) {
			TRY(health_await_change(health, "news"));
			continue;
		}
		sent = summary;
		notifier_status(notifier, sent.text);
		TRY(task_sleep_ms(PAUSE, "a pause"));
	}
}
