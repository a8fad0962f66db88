/* Every errand ends with a report, which is all that the loop knows of the disk. Between errands a
 * timer sends for the chores: when they are due, or soon while there is a fault to get over. */
#include "base/clock-watch.h"
#include "base/job.h"
#include "base/tasks.h"
#include "base/units.h"
#include "store/internal.h"
#include "store/worker/work.h"

/* Meanwhile the ledger lags behind the deferred work, and a crash would lose it. */
#define DEFERRAL_MS 50

int run_chores(struct disk *disk, void *arg, struct error *error)
{
	(void)arg;
	return work_chores(disk, error);
}

static int errand_run(struct job *job)
{
	struct errand *errand = CONTAINER_OF(job, struct errand, job);

	int r = disk_run(&errand->store->disk, errand->work, errand, &errand->report,
			 &errand->error);
	return error_about(&errand->error, r, "Store %s", errand->store->settings.directory);
}

static void want_chores(struct store *store, msec_t delay)
{
	msec_t due = task_now_ms() + delay;

	if (store->is_closing || store->is_doing_chores || due >= store->chores_at)
		return;
	store->chores_at = due;
	task_timer_set(&store->chores, delay);
}

static void take_ledger(struct store *store, const struct ledger *ledger)
{
	store->ledger = *ledger;
	store->last_id = MAX(store->last_id, ledger->totals.highest_id);
	if (!store->knows_ids)
		store->inherited_id = store->last_id;
	store->knows_ids |= !ledger->rebuild.is_counting;
}

static void judge(struct store *store, const struct errand *errand)
{
	const struct report *report = &errand->report;
	const char *directory = store->settings.directory;
	int result = errand->job.result;

	problem_resolve(&store->silence, "Store %s: the disk answers again.", directory);
	if (result < 0 && !(store->is_starting && store_is_refused(result)))
		problem_raise(&store->fault, &errand->error);
	else if (!report->is_in_doubt)
		problem_resolve(&store->fault, "Store %s works again.", directory);
}

static void plan_chores(struct store *store, const struct report *report)
{
	if (report->is_open && !report->is_in_doubt)
		backoff_reset(&store->retry);
	else if (!store->is_doing_chores && store->chores_at - task_now_ms() > store->retry.cap)
		want_chores(store, backoff_next(&store->retry));
	if (report->is_open)
		want_chores(store, report->chores_due_in);
}

static void errand_done(struct job *job)
{
	struct errand *errand = CONTAINER_OF(job, struct errand, job);
	struct store *store = errand->store;

	if (errand->work == run_chores)
		store->is_doing_chores = false;
	store->is_open = errand->report.is_open;
	if (store->is_open)
		take_ledger(store, &errand->report.ledger);
	judge(store, errand);
	plan_chores(store, &errand->report);
	task_event_pulse(&store->changed);
}

static void errand_release(struct job *job)
{
	blob_unref(CONTAINER_OF(job, struct errand, job)->jpeg);
}

static const struct job_type errand_type = {
	.what = "the disk",
	.run = errand_run,
	.done = errand_done,
	.release = errand_release,
};

void *errand_new(struct store *store, disk_work_fn *work, size_t size)
{
	struct errand *errand = job_new(&errand_type, size);

	if (errand) {
		errand->store = store;
		errand->work = work;
	}
	return errand;
}

static void on_watch(struct task_timer *timer)
{
	struct store *store = CONTAINER_OF(timer, struct store, watch);
	msec_t stuck = task_worker_stuck_for(store->worker);
	struct error silence;

	if (stuck >= STORE_PATIENCE) {
		FAIL(&silence, 0,
		     "Store %s: the disk is stuck, with no answer for over %s. Check it.",
		     store->settings.directory, duration_format(STORE_PATIENCE).text);
		problem_raise(&store->silence, &silence);
		task_event_pulse(&store->changed);
	}
	if (worker_is_busy(store->worker))
		task_timer_set(timer,
			       stuck < STORE_PATIENCE ? STORE_PATIENCE - stuck : STORE_PATIENCE);
}

static void watch(struct store *store)
{
	if (!worker_is_busy(store->worker))
		task_timer_set(&store->watch, STORE_PATIENCE);
}

static void post(struct store *store, struct job *job)
{
	watch(store);
	job_post(store->worker, job);
}

void errands_hasten(struct store *store)
{
	CLEANUP(job_unrefp) struct errand *errand = TAKE(store->deferred);

	task_timer_set(&store->deferral, FOREVER);
	if (errand)
		post(store, &errand->job);
}

static void on_deferral(struct task_timer *timer)
{
	errands_hasten(CONTAINER_OF(timer, struct store, deferral));
}

static int admit(const struct errand *errand, struct error *error)
{
	if (errand->store->is_closing)
		return FAIL(error, -ESHUTDOWN, "camd is shutting down.");
	if (!errand->may_overtake)
		errands_hasten(errand->store);
	return 0;
}

static int explain(const struct errand *errand, int result, struct error *error)
{
	if (result < 0 && result != -ECANCELED)
		*error = errand->error;
	return result;
}

int errand_begin(struct errand *errand, struct error *error)
{
	TRY(admit(errand, error));
	post(errand->store, &errand->job);
	return 0;
}

int errand_defer(struct errand *errand, struct error *error)
{
	TRY(admit(errand, error));
	errand->store->deferred = job_ref(&errand->job);
	task_timer_set(&errand->store->deferral, DEFERRAL_MS);
	return 0;
}

int errand_finish(struct errand *errand, struct error *error)
{
	if (errand == errand->store->deferred)
		errands_hasten(errand->store);
	return explain(errand, job_wait(&errand->job), error);
}

int errand_await(struct errand *errand, enum on_cancel on_cancel, struct error *error)
{
	if (on_cancel == CARRY_ON)
		return errand_begin(errand, error) ?: errand_finish(errand, error);
	TRY(admit(errand, error));
	watch(errand->store);
	return explain(errand, job_run(errand->store->worker, &errand->job), error);
}

void errands_post(struct store *store, struct job *job)
{
	errands_hasten(store);
	post(store, job);
	store->is_doing_chores = false; /* any that are under way come too early */
	want_chores(store, 0);
}

static void on_chores(struct task_timer *timer)
{
	struct store *store = CONTAINER_OF(timer, struct store, chores);
	CLEANUP(job_unrefp) struct errand *errand = errand_new(store, run_chores, sizeof(*errand));

	store->chores_at = FOREVER;
	if (!errand) {
		want_chores(store, backoff_next(&store->retry));
		return;
	}
	store->is_doing_chores = true;
	post(store, &errand->job);
}

/* Pictures may now get their true time. */
static void on_clock_set(struct ev_loop *loop, ev_io *watcher, int events)
{
	struct store *store = CONTAINER_OF(watcher, struct store, clock_watch);

	(void)loop;
	(void)events;
	clock_watch_clear(watcher->fd);
	store->is_doing_chores = false; /* any that are under way may have come too early */
	want_chores(store, 0);
}

int errands_init(struct store *store)
{
	int fd = clock_watch_open();

	TRY(fd);
	ev_io_init(&store->clock_watch, on_clock_set, fd, EV_READ);
	ev_io_start(task_loop(), &store->clock_watch);
	store->watch.fire = on_watch;
	store->deferral.fire = on_deferral;
	store->chores.fire = on_chores;
	store->chores_at = FOREVER;
	store->retry = (struct backoff){ .first = 250, .cap = 10 * SECOND };
	return 0;
}

void errands_stop(struct store *store)
{
	errands_hasten(store);
	store->is_closing = true;
	task_timer_set(&store->watch, FOREVER);
	task_timer_set(&store->chores, FOREVER);
	ev_io_stop(task_loop(), &store->clock_watch);
	close(store->clock_watch.fd);
}
