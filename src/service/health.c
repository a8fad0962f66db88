/* Status and health. Nothing here waits, so they answer whatever hangs. */
#include <inttypes.h>

#include "base/tasks.h"
#include "base/units.h"
#include "service/internal.h"

struct visitor {
	problem_fn *visit;
	void *arg;
};

static int tell(const struct visitor *visitor, const char *problem)
{
	return problem && problem[0] ? visitor->visit(problem, problem, visitor->arg) : 0;
}

/* For a problem whose words change as it goes on. Its topic is what they begin with. */
static PRINTF_LIKE(3, 4) int tell_more(const struct visitor *visitor, const char *topic,
				       const char *format, ...)
{
	char text[sizeof(struct error) + 128];
	va_list arguments;

	text_copy(text, sizeof(text), topic);
	va_start(arguments, format);
	text_vformat(text + strlen(text), sizeof(text) - strlen(text), format, arguments);
	va_end(arguments);
	return visitor->visit(topic, text, visitor->arg);
}

static int check_capture(struct service *service, const struct visitor *visitor)
{
	TRY(tell(visitor, service->shots.last.cause.text));
	TRY(tell(visitor, capture_status(service->capture).problem));
	return tell(visitor, capture_flaw(service->capture));
}

static int check_store(struct service *service, const struct visitor *visitor)
{
	const struct rebuild_progress *rebuild = &store_ledger(service->store)->rebuild;
	struct error topic;

	if (store_problem(service->store) || !rebuild->is_under_way)
		return tell(visitor, store_problem(service->store));
	FAIL(&topic, 0, "Store %s: rebuilding its index", service->settings->store.directory);
	return tell_more(visitor, topic.text, ", at %" PRId64 " of %" PRId64 "%s pictures.",
			 rebuild->done, rebuild->total, rebuild->is_counting ? " or more" : "");
}

static int check_unit(const struct unit *unit, const struct visitor *visitor)
{
	struct error problem;

	if (unit->wanted)
		return tell(visitor, unit->failure.cause.text);
	/* A group that is cancelled stands for its members. */
	if (unit->group && !unit->group->wanted)
		return 0;
	unit_describe_cancel(unit, &problem);
	return tell(visitor, problem.text);
}

static int check_uplink(struct uplink_status uplink, const struct visitor *visitor)
{
	struct error topic;

	if (uplink.failure)
		TRY(tell_more(visitor, uplink.failure, " Pending: %" PRId64 " picture%s.",
			      uplink.pending, plural(uplink.pending)));
	if (uplink.rejected == 0)
		return 0;
	FAIL(&topic, 0, "Uplink %s rejected", uplink.name);
	return tell_more(visitor, topic.text,
			 " %" PRId64 " picture%s. Try again with: camctl flush %s", uplink.rejected,
			 plural(uplink.rejected), uplink.name);
}

bool health_describe_account(const struct account *account, struct error *ret, size_t *topic_length)
{
	int64_t owed = account->pending + account->rejected;

	FAIL(ret, 0, "Uplink %s %s", account->name,
	     account->is_parked ? "is no longer an archive" : "has left the configuration");
	*topic_length = strlen(ret->text);
	text_append(ret->text, sizeof(ret->text),
		    ", but is owed %" PRId64
		    " picture%s. Put [uplink %s] back%s, or drop the debt with: camctl forget %s",
		    owed, plural(owed), account->name,
		    account->is_parked ? " to mode = archive" : "", account->name);
	return !account->configured && owed > 0;
}

static int check_account(const struct account *account, const struct visitor *visitor)
{
	struct error problem;
	size_t length;

	if (!health_describe_account(account, &problem, &length))
		return 0;

	struct error topic = problem;
	topic.text[length] = '\0';
	return visitor->visit(topic.text, problem.text, visitor->arg);
}

static const struct outlet *nth_outlet(struct service *service, size_t index)
{
	return outlets_find(&service->outlets, service->settings->uplinks[index].name);
}

int health_list(struct service *service, problem_fn *visit, void *arg)
{
	const struct visitor visitor = { visit, arg };
	const struct ledger *ledger = store_ledger(service->store);

	TRY(check_capture(service, &visitor));
	TRY(check_store(service, &visitor));
	if (store_clock_is_wrong(service->store))
		TRY(tell(&visitor, WRONG_CLOCK));
	for (size_t i = 0; i < service->settings->held_back_count; i++)
		TRY(tell(&visitor, service->settings->held_back[i].text));
	if (is_stopping(service))
		TRY(tell(&visitor, "camd is shutting down."));
	else
		FOR_EACH_UNIT (unit, service)
			TRY(check_unit(unit, &visitor));
	for (size_t i = 0; i < service->settings->uplink_count; i++)
		TRY(check_uplink(uplink_status(nth_outlet(service, i)->uplink), &visitor));
	for (size_t i = 0; i < ledger->account_count; i++)
		TRY(check_account(&ledger->accounts[i], &visitor));
	return 0;
}

struct listener {
	int (*visit)(const char *problem, void *arg);
	void *arg;
};

static int without_topic(const char *topic, const char *problem, void *arg)
{
	const struct listener *listener = arg;

	(void)topic;
	return listener->visit(problem, listener->arg);
}

int service_list_problems(struct service *service, int (*visit)(const char *problem, void *arg),
			  void *arg)
{
	return health_list(service, without_topic, &(struct listener){ visit, arg });
}

int service_await_news(struct service *service)
{
	return task_event_wait(store_changed(service->store), "news");
}

static int64_t days_of_room(const struct ledger *ledger, const struct schedule_settings *schedule)
{
	if (schedule->interval == INTERVAL_OFF || ledger->totals.bytes <= 0)
		return -1;

	double size = (double)ledger->totals.bytes / (double)ledger->totals.pictures;
	double days = schedule_days_for(schedule, clock_wall(), (double)ledger->room / size);
	return (int64_t)MIN(days, 36500);
}

void service_status(struct service *service, struct status *ret)
{
	msec_t now = task_now_ms();

	*ret = (struct status){
		.settings = service->settings,
		.stopping = is_stopping(service),
		.clock_is_wrong = store_clock_is_wrong(service->store),
		.uptime = now - service->started_at,
		.camera = capture_status(service->capture),
		.snapshot_state = unit_state(&service->units[UNIT_SNAPSHOT]),
		.next_due = service->timetable.next_due,
		.overdue = now - MIN(service->timetable.overdue_since, now),
		.taken = service->shots.taken,
		.failed = service->shots.failed,
		.missed = service->timetable.missed,
		.longest_stall = tasks_longest_stall(),
		.ledger = store_ledger(service->store),
		.newest = store_newest(service->store),
		.days_of_room =
			days_of_room(store_ledger(service->store), &service->settings->schedule),
	};
	for (size_t i = 0; i < UNITS_MAX; i++)
		ret->restarts += service->units[i].failures;
	for (size_t i = 0; i < service->settings->uplink_count; i++) {
		ret->uplinks[i] = uplink_status(nth_outlet(service, i)->uplink);
		ret->uplink_states[i] = unit_state(nth_outlet(service, i)->unit);
	}
}
