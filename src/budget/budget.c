/* Keeps the count up with the meter, and the disk up with the count. */
#include "base/log.h"
#include "base/units.h"
#include "budget/count-file.h"
#include "budget/internal.h"

/* How long a claim waits for the disk. Pictures from memory go out even if that is stuck. */
#define DISK_WAIT (2 * SECOND)

/* A long transfer is saved this far ahead, and looked at this often. */
#define SAVED_AHEAD 8000000
#define SAVE_INTERVAL SECOND

#define DISK_RETRY MINUTE

static struct clock_reading read_clocks(void)
{
	return (struct clock_reading){ task_now_ms(), clock_wall(), clock_is_synchronized };
}

int64_t budget_unknown_use(const struct budget *budget)
{
	if (budget->is_read)
		return 0;
	return pace_bytes_in(&budget->pace, budget->count.at - budget->pace.since);
}

void budget_update(struct budget *budget)
{
	int64_t reading = meter_read(budget->whole);
	msec_t now = count_clock_read(&budget->clock, read_clocks());

	if (now < budget->pace.since || now >= budget->pace.until)
		budget->pace = pace_around(&budget->settings, now);
	count_advance(&budget->count, &budget->pace, now);
	budget->count.used += reading - budget->reading;
	budget->reading = reading;
	meter_set_ceiling(budget->whole, reading + pace_share(budget->pace.limit, RANK_HEARTBEAT) -
						 budget->count.used - budget_unknown_use(budget));
}

static int run_file_call(void *arg)
{
	struct budget *budget = arg;
	struct file_call *call = &budget->file_call;

	return call->reads ? count_file_read(budget->directory, &call->count)
			   : count_file_write(budget->directory, &call->count, call->syncs);
}

/* Adds what was counted before the file could be read. */
static void take_saved(struct budget *budget, const struct count *saved, bool is_damaged)
{
	struct count since_start = budget->count;

	if (is_damaged) {
		log_warning(
			"The count of traffic in %s/" COUNT_FILE " is damaged. camd takes %s to "
			"be used, as at an even pace.",
			budget->directory, size_format((uint64_t)budget_unknown_use(budget)).text);
		since_start.used += budget_unknown_use(budget);
	}
	budget->is_read = true;
	budget->count = *saved;
	budget->clock = count_clock_begin(read_clocks(), saved->at);
	budget_update(budget);
	budget->count.used += since_start.used;
	budget->count.wasted += since_start.wasted;
	budget->count.urgent += since_start.urgent;
	budget->wants_save |= since_start.used > 0;
}

static void note_outcome(struct budget *budget, int result)
{
	struct error cause;

	if (result >= 0) {
		problem_resolve(&budget->problem, "The count of traffic is saved again.");
		return;
	}
	FAIL(&cause, 0,
	     "The count of traffic cannot be %s %s/" COUNT_FILE ": %s. Check that folder, or a "
	     "restart can overdraw the data budget.",
	     budget->is_read ? "saved in" : "read from", budget->directory, strerror(-result));
	problem_raise(&budget->problem, &cause);
	task_timer_set(&budget->timer, DISK_RETRY);
}

static void destroy(struct budget *budget)
{
	meter_unref(budget->whole);
	free(budget);
}

static void on_file_call_end(void *arg)
{
	struct budget *budget = arg;
	int result = budget->file_call.job.result;

	budget->is_under_way = false;
	if (budget->is_abandoned) {
		destroy(budget);
		return;
	}
	if (budget->file_call.reads && (result >= 0 || result == -EBADMSG) &&
	    budget_is_on(budget)) {
		take_saved(budget, &budget->file_call.count, result == -EBADMSG);
		result = 0;
	}
	note_outcome(budget, result);
	if (budget->wants_save && budget->is_read)
		budget_save(budget, false);
	task_event_pulse(&budget->changed);
}

void budget_save(struct budget *budget, bool syncs)
{
	budget->wants_save = true;
	budget->wants_sync |= syncs;
	if (budget->is_under_way || !budget->is_open || !budget_is_on(budget))
		return;

	int r = budget->worker ? 0 : task_worker_new("camd-budget", &budget->worker);
	if (r < 0) {
		note_outcome(budget, r);
		return;
	}
	int64_t ahead = claims_granted(budget, SAVED_AHEAD);
	budget_update(budget);
	budget->file_call = (struct file_call){ { "the disk", run_file_call, budget,
						  .release = on_file_call_end },
						budget->count,
						task_now_ms(),
						.reads = !budget->is_read,
						.syncs = budget->wants_sync };
	budget->saved = budget->file_call.count.used += ahead;
	budget->wants_save = budget->wants_sync = false;
	budget->is_under_way = true;
	task_timer_set(&budget->timer, claims_any_is_granted(budget) ? SAVE_INTERVAL : FOREVER);
	task_worker_post(budget->worker, &budget->file_call.job);
}

static void on_timer(struct task_timer *timer)
{
	struct budget *budget = CONTAINER_OF(timer, struct budget, timer);
	int64_t ahead = claims_granted(budget, SAVED_AHEAD / 2);

	budget_update(budget);
	if (problem_is_present(&budget->problem) || budget->count.used + ahead > budget->saved)
		budget_save(budget, true);
	else if (claims_any_is_granted(budget))
		task_timer_set(timer, SAVE_INTERVAL);
}

bool budget_note_traffic(struct budget *budget)
{
	if (!budget_is_on(budget))
		return true;
	budget_update(budget);
	if (llabs(budget->count.used - budget->saved) > SMALL_CLAIM)
		budget_save(budget, false);
	return pace_reaches(&budget->pace, RANK_URGENT,
			    budget->count.used + budget_unknown_use(budget)) <= budget->count.at;
}

int budget_await_saved(struct budget *budget)
{
	while (budget->is_under_way && task_now_ms() < budget->file_call.began + DISK_WAIT)
		if (WAIT_FOR_MS(budget->file_call.began + DISK_WAIT - task_now_ms(),
				task_event_wait(&budget->changed, "the disk")) == -ECANCELED)
			return -ECANCELED;
	return 0;
}

int budget_new(struct budget **ret)
{
	CLEANUP(meter_unrefp) struct meter *whole = NULL;

	TRY(meter_new(NULL, NULL, &whole));
	struct budget *budget = malloc(sizeof(*budget));
	if (!budget)
		return -ENOMEM;
	*budget = (struct budget){ .whole = TAKE(whole),
				   .claims = LIST_EMPTY_AT(budget->claims),
				   .clock = count_clock_begin(read_clocks(), 0),
				   .timer.fire = on_timer };
	*ret = budget;
	return 0;
}

void budget_free(struct budget *budget)
{
	if (!budget)
		return;
	task_timer_set(&budget->timer, FOREVER);
	task_worker_free(budget->worker);
	budget->is_abandoned = true;
	if (!budget->is_under_way)
		destroy(budget);
}

/* The directory cannot change while camd runs, so the worker may read it. */
void budget_configure(struct budget *budget, const struct budget_settings *settings)
{
	bool was_on = budget_is_on(budget);

	if (!budget->directory[0])
		text_copy(budget->directory, sizeof(budget->directory), settings->directory);
	if (was_on)
		budget_update(budget);
	budget->settings = (struct budget_settings){ settings->allowance, settings->reset_day,
						     .directory = budget->directory };
	budget->pace = (struct pace){ 0 };
	budget->reading = meter_read(budget->whole);
	if (!budget_is_on(budget)) {
		meter_set_ceiling(budget->whole, INT64_MAX);
		task_timer_set(&budget->timer, FOREVER);
		task_worker_free(TAKE(budget->worker));
		budget->problem = (struct problem){ 0 };
	} else if (!was_on) {
		budget_save(budget, true);
	} else {
		budget_update(budget);
	}
	task_event_pulse(&budget->changed);
}

void budget_open(struct budget *budget)
{
	budget->is_open = true;
	budget_save(budget, true);
}

void budget_close(struct budget *budget)
{
	budget_save(budget, true);
}

bool budget_is_on(const struct budget *budget)
{
	return budget && budget->settings.allowance.bytes > 0;
}

int budget_new_meter(struct budget *budget, const char *url, struct meter **ret)
{
	return meter_new(budget ? budget->whole : NULL, url, ret);
}

struct task_event *budget_changed(struct budget *budget)
{
	return &budget->changed;
}

struct budget_status budget_status(struct budget *budget)
{
	if (!budget_is_on(budget))
		return (struct budget_status){ 0 };
	budget_update(budget);

	struct budget_status status = { budget->settings.allowance, budget->count,
					clock_wall() + budget->pace.until - budget->count.at,
					problem_text(&budget->problem) };
	status.count.used += budget_unknown_use(budget);
	return status;
}
