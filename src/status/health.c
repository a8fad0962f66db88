#include "status/health.h"

#include <inttypes.h>

#include "base/units.h"
#include "status/handles.h"
#include "status/hooks.h"
#include "store/films.h"
#include "store/series.h"

struct visitor {
	problem_fn *visit;
	void *arg;
};

/* It passes over NULL. */
static int tell(const struct visitor *visitor, const char *problem)
{
	return problem ? visitor->visit(problem, strlen(problem), visitor->arg) : 0;
}

/* For a problem whose words change as it goes on. They begin with its topic. */
static PRINTF_LIKE(3, 4) int tell_more(const struct visitor *visitor, const char *topic,
				       const char *format, ...)
{
	char text[sizeof(struct error) + 128];
	va_list arguments;

	text_copy(text, sizeof(text), topic);
	va_start(arguments, format);
	text_vformat(text + strlen(text), sizeof(text) - strlen(text), format, arguments);
	va_end(arguments);
	return visitor->visit(text, strlen(topic), visitor->arg);
}

static int list_store(const struct store *store, const struct visitor *visitor)
{
	const struct rebuild_progress *rebuild = &store_ledger(store)->rebuild;
	struct error topic;

	if (store_problem(store) || !rebuild->is_under_way)
		return tell(visitor, store_problem(store));
	FAIL(&topic, 0, "Store %s: rebuilding its index", store_directory(store));
	return tell_more(visitor, topic.text, ", at %" PRId64 " of %" PRId64 "%s pictures.",
			 rebuild->done, rebuild->total, rebuild->is_counting ? " or more" : "");
}

static int list_jobs(const struct health *health, const struct visitor *visitor)
{
	struct error problem;

	if (is_stopping(health->stop))
		return tell(visitor, "camd is shutting down.");
	FOR_EACH_JOB (job, health->supervisor)
		if (job_describe_problem(job, &problem))
			TRY(tell(visitor, problem.text));
	return 0;
}

/* `items` includes the films. */
static struct amount amount_of(int64_t items, int64_t films)
{
	return amount_format(items - films, films);
}

static int list_uplink(struct uplink_status uplink, const struct visitor *visitor)
{
	struct error topic;

	if (uplink.failure)
		TRY(tell_more(visitor, uplink.failure, " Pending: %s.",
			      amount_of(uplink.pending, uplink.pending_films).text));
	if (uplink.rejected == 0)
		return 0;
	FAIL(&topic, 0, "Uplink %s rejected", uplink.name);
	return tell_more(visitor, topic.text, " %s. Try again with: camctl flush %s",
			 amount_of(uplink.rejected, uplink.rejected_films).text, uplink.name);
}

static int list_traffic(const struct health *health, const struct visitor *visitor)
{
	struct traffic traffic;

	traffic_read(health, &traffic);
	TRY(tell(visitor, traffic.budget.problem));
	for (size_t i = 0; uplinks_list(health->uplinks)[i]; i++) {
		struct error problem;
		size_t topic_length = traffic_describe_uplink(health, &traffic, i, &problem);

		if (topic_length > 0)
			TRY(visitor->visit(problem.text, topic_length, visitor->arg));
	}
	return 0;
}

size_t health_describe_account(const struct account *account, struct error *ret)
{
	int64_t films = account->films.pending + account->films.rejected;
	int64_t owed = account->pending + account->rejected + films;

	if (account->configured || owed == 0)
		return 0;
	FAIL(ret, 0, "Uplink %s %s", account->name,
	     account->is_parked ? "is no longer an archive" : "has left the configuration");
	size_t topic_length = strlen(ret->text);
	text_append(
		ret->text, sizeof(ret->text),
		", but is owed %s. Put [uplink %s] back%s, or drop the debt with: camctl forget %s",
		amount_of(owed, films).text, account->name,
		account->is_parked ? " to mode = archive" : "", account->name);
	return topic_length;
}

int health_list_problems(const struct health *health, problem_fn *visit, void *arg)
{
	const struct visitor visitor = { visit, arg };
	const struct ledger *ledger = store_ledger(health->store);
	const char *failure = capture_failure(health->capture);
	const char *flaw = capture_flaw(health->capture);

	TRY(tell(&visitor, failure));
	TRY(tell(&visitor, problem_text(&health->figures->problem)));
	TRY(tell(&visitor, capture_status(health->capture).problem));
	if (flaw && !(failure && text_equal(flaw, failure)))
		TRY(tell(&visitor, flaw));
	TRY(tell(&visitor, light_problem(capture_light(health->capture))));
	TRY(tell(&visitor, capture_lens_problem(health->capture)));
	TRY(tell(&visitor, problem_text(&health->motion->blindness)));
	TRY(tell(&visitor, problem_text(&health->motion->no_room)));
	TRY(list_store(health->store, &visitor));
	if (store_clock_is_wrong(health->store))
		TRY(tell(&visitor, WRONG_CLOCK));
	for (size_t i = 0; i < health->held_back->count; i++)
		TRY(tell(&visitor, health->held_back->mistakes[i].text));
	TRY(tell(&visitor, problem_text(&health->refused_reload)));
	TRY(tell(&visitor, power_problem(health->power)));
	TRY(list_jobs(health, &visitor));
	LIST_FOR_EACH (struct film_figures, film, health->film_jobs, link)
		TRY(tell(&visitor, problem_text(&film->failure)));
	TRY(hook_list_problems(health->hooks, visit, arg));
	TRY(tell(&visitor, problem_text(&health->heartbeat->failure)));
	FOR_EACH_UPLINK (uplink, health->uplinks)
		TRY(list_uplink(uplink_status(uplink), &visitor));
	TRY(list_traffic(health, &visitor));
	for (size_t i = 0; i < ledger->account_count; i++) {
		struct error problem;
		size_t topic_length = health_describe_account(&ledger->accounts[i], &problem);

		if (topic_length > 0)
			TRY(visit(problem.text, topic_length, arg));
	}
	return 0;
}

int health_await_change(const struct health *health, const char *what)
{
	return WAIT_FOR_ANY(what, &health->figures->changed, capture_changed(health->capture),
			    store_changed(health->store), uplinks_changed(health->uplinks),
			    supervisor_changed(health->supervisor), &health->hooks->changed,
			    budget_changed(health->budget), &health->heartbeat->changed);
}

static int64_t days_of_room(const struct ledger *ledger, const struct schedule_settings *schedule)
{
	if (schedule->interval == INTERVAL_OFF || ledger->totals.bytes <= 0)
		return -1;

	double size = (double)ledger->totals.bytes / (double)ledger->totals.pictures;
	double days = schedule_days_for(schedule, clock_wall(), (double)ledger->room / size);
	return (int64_t)MIN(days, 36500);
}

static struct film_status read_film(const struct health *health, const char *name)
{
	struct film_stock stock = store_film_stock(health->store, name);

	return (struct film_status){
		name,
		job_state(supervisor_find(health->supervisor, film_task_name(name).text)),
		film_figures_find(health->film_jobs, name),
		stock.count,
		stock.bytes,
		stock.newest.id,
		stock.newest.made,
	};
}

void health_read_status(const struct health *health, struct status *ret)
{
	const struct picture_figures *figures = health->figures;
	const struct job *motion = supervisor_find(health->supervisor, "motion");
	msec_t now = task_now_ms();

	*ret = (struct status){
		.name = health->name,
		.is_starting = !store_is_open(health->store) || health->power->awaits_picture ||
			       (figures->overdue_since != FOREVER &&
				figures->taken + figures->failed == 0),
		.stopping = is_stopping(health->stop),
		.clock_is_wrong = store_clock_is_wrong(health->store),
		.uptime = now - health->started_at,
		.camera = capture_status(health->capture),
		.profiles = health->profiles,
		.profile = *health->profile,
		.snapshot_state = job_state(supervisor_find(health->supervisor, "snapshot")),
		.interval = health->schedule->interval,
		.next_due = figures->next_due,
		.overdue = now - MIN(figures->overdue_since, now),
		.taken = figures->taken,
		.failed = figures->failed,
		.missed = figures->missed,
		.dark = figures->dark,
		.imported = figures->imported,
		.series = store_series(health->store),
		.motion = motion ? health->motion : NULL,
		.motion_state = motion ? job_state(motion) : TASK_DONE,
		.sleeps = supervisor_find(health->supervisor, "power") != NULL,
		.power = health->power,
		.restarts = supervisor_restarts(health->supervisor),
		.longest_stall = tasks_longest_stall(),
		.directory = store_directory(health->store),
		.ledger = store_ledger(health->store),
		.newest = store_newest(health->store),
		.unstored = uplinks_unstored(health->uplinks),
		.days_of_room = days_of_room(store_ledger(health->store), health->schedule),
		.film_request = health->film_request,
		.hooks = health->hooks,
		.heartbeat =
			supervisor_find(health->supervisor, "heartbeat") ? health->heartbeat : NULL,
	};
	traffic_read(health, &ret->traffic);
	for (; ret->film_count < health->store_settings->film_count; ret->film_count++)
		ret->films[ret->film_count] =
			read_film(health, health->store_settings->films[ret->film_count].name);
	FOR_EACH_UPLINK (uplink, health->uplinks) {
		struct uplink_status status = uplink_status(uplink);

		ret->uplink_states[ret->uplink_count] =
			job_state(supervisor_find(health->supervisor, status.task));
		ret->uplinks[ret->uplink_count++] = status;
	}
}
