/* The store's life, and the storing of pictures. */
#include "store/store.h"

#include "base/job.h"
#include "store/internal.h"
#include "store/worker/work.h"

static int close_run(struct job *job)
{
	struct store *store = CONTAINER_OF(job, struct store, closing);

	/* So that the name of a commit which failed does not come to mean another. */
	disk_close(&store->disk, store->last_id_used);
	return 0;
}

static void close_release(struct job *job)
{
	struct store *store = CONTAINER_OF(job, struct store, closing);

	free(store->settings.directory);
	free(store->settings.require_mount);
}

static const struct job_type close_type = {
	.what = "the disk",
	.run = close_run,
	.release = close_release,
};

int store_new(const struct store_settings *settings, struct store **ret)
{
	CLEANUP(job_unrefp) struct store *store = job_new(&close_type, sizeof(*store));
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;
	const char *mount = settings->require_mount;

	if (!store)
		return -ENOMEM;
	store->settings = *settings;
	store->settings.directory = strdup(settings->directory);
	store->settings.require_mount = mount ? strdup(mount) : NULL;
	if (!store->settings.directory || (mount && !store->settings.require_mount))
		return -ENOMEM;
	disk_init(&store->disk, &store->settings);
	TRY(task_worker_new("camd-store", &worker));
	TRY(errands_init(store));
	store->worker = TAKE(worker);
	*ret = TAKE(store);
	return 0;
}

static void begin_closing(struct store *store)
{
	if (store->is_closing)
		return;
	errands_stop(store);
	store->last_id_used = store->last_id;
	job_post(store->worker, &store->closing);
}

int store_close(struct store *store)
{
	begin_closing(store);
	return job_wait(&store->closing);
}

void store_free(struct store *store)
{
	if (!store)
		return;
	begin_closing(store);
	task_worker_free(store->worker);
	job_unref(&store->closing);
}

int store_open(struct store *store, const struct uplink_account *uplink_accounts, size_t count,
	       struct error *error)
{
	CLEANUP(job_unrefp) struct errand *errand = errand_new(store, run_chores, sizeof(*errand));
	struct error cause;

	if (!errand)
		return -ENOMEM;
	disk_set_uplink_accounts(&store->disk, uplink_accounts, count);
	store->is_starting = true;
	int r = errand_await(errand, CARRY_ON, &cause);
	store->is_starting = false;

	if (store_is_refused(r))
		*error = cause;
	return store_is_refused(r) || r == -ECANCELED ? r : 0;
}

struct reconfiguration {
	struct job job;
	struct store *store;
	struct store_settings settings;
	struct uplink_account uplink_accounts[UPLINKS_MAX];
	size_t uplink_count;
	int64_t last_id;
};

/* Opening is what tells the index and the checkpoint of the uplinks, so the next errand does. */
static int reconfigure_run(struct job *job)
{
	struct reconfiguration *new = CONTAINER_OF(job, struct reconfiguration, job);
	struct store_settings *settings = &new->store->settings;

	disk_close_index(&new->store->disk, new->last_id);
	free(settings->require_mount);
	settings->require_mount = TAKE(new->settings.require_mount);
	settings->max_age = new->settings.max_age;
	settings->max_size = new->settings.max_size;
	settings->min_free = new->settings.min_free;
	settings->when_full = new->settings.when_full;
	disk_set_uplink_accounts(&new->store->disk, new->uplink_accounts, new->uplink_count);
	return 0;
}

static void reconfigure_release(struct job *job)
{
	free(CONTAINER_OF(job, struct reconfiguration, job)->settings.require_mount);
}

static const struct job_type reconfigure_type = {
	.what = "the disk",
	.run = reconfigure_run,
	.release = reconfigure_release,
};

int store_reconfigure(struct store *store, const struct store_settings *settings,
		      const struct uplink_account *uplink_accounts, size_t count)
{
	CLEANUP(job_unrefp) struct reconfiguration *new = job_new(&reconfigure_type, sizeof(*new));
	const char *mount = settings->require_mount;

	if (store->is_closing)
		return -ESHUTDOWN;
	if (!new)
		return -ENOMEM;
	new->settings = *settings;
	new->settings.require_mount = mount ? strdup(mount) : NULL;
	if (mount && !new->settings.require_mount)
		return -ENOMEM;
	new->store = store;
	new->uplink_count = count;
	memcpy(new->uplink_accounts, uplink_accounts, count * sizeof(*uplink_accounts));
	new->last_id = store->last_id;
	errands_post(store, &new->job);
	return 0;
}

static int await_work(struct store *store, disk_work_fn *work, struct error *error)
{
	CLEANUP(job_unrefp) struct errand *errand = errand_new(store, work, sizeof(*errand));

	return errand ? errand_await(errand, WITHDRAW, error) : -ENOMEM;
}

int store_refresh(struct store *store, struct error *error)
{
	return await_work(store, run_chores, error);
}

static int run_probe(struct disk *disk, void *arg, struct error *error)
{
	(void)arg;
	return work_chores(disk, error) ?: files_probe(&disk->files, &disk->refused);
}

int store_probe(struct store *store, struct error *error)
{
	return await_work(store, run_probe, error);
}

static int run_recall(struct disk *disk, void *arg, struct error *error)
{
	(void)arg;
	(void)error;
	TRY(disk_search_missing(disk));
	return disk->missing.is_searching;
}

static int run_recall_anew(struct disk *disk, void *arg, struct error *error)
{
	missing_begin_search(&disk->missing);
	return run_recall(disk, arg, error);
}

int store_recall(struct store *store, struct error *error)
{
	int r = store->ledger.has_missing ? await_work(store, run_recall_anew, error) : 0;

	while (r > 0)
		r = await_work(store, run_recall, error);
	return r;
}

struct forecasting {
	struct errand errand;
	struct proposal proposal;
	struct forecast forecast;
};

static int run_forecast(struct disk *disk, void *arg, struct error *error)
{
	struct forecasting *work = arg;

	(void)error;
	return forecast_make(&disk->index, &disk->volume, age_now(&disk->clock), &work->proposal,
			     &work->forecast);
}

int store_forecast(struct store *store, const struct proposal *proposal, struct forecast *ret,
		   struct error *error)
{
	CLEANUP(job_unrefp)
	struct forecasting *work = errand_new(store, run_forecast, sizeof(*work));

	if (!work)
		return -ENOMEM;
	work->proposal = *proposal;
	work->proposal.settings.directory = work->proposal.settings.require_mount = NULL;
	TRY(errand_await(&work->errand, WITHDRAW, error));
	*ret = work->forecast;
	return 0;
}

int store_await_ledger(struct store *store, struct error *error)
{
	while (!store->knows_ids) {
		int r = store_refresh(store, error);

		if (r == -ECANCELED || (r < 0 && !store->knows_ids))
			return r;
	}
	return 0;
}

int store_take_id(struct store *store, int64_t *ret, struct error *error)
{
	if (!store->knows_ids)
		return FAIL(error, -EIO, "%s",
			    store_problem(store) ?: "The store is not open yet.");
	*ret = ++store->last_id;
	return 0;
}

int64_t store_inherited_id(const struct store *store)
{
	return store->inherited_id;
}

struct put {
	struct errand errand;
	struct picture picture;
};

static int run_put(struct disk *disk, void *arg, struct error *error)
{
	struct put *put = arg;

	return work_put(disk, &put->picture, put->errand.jpeg, error);
}

int store_put(struct store *store, const struct picture *picture, struct blob *jpeg,
	      struct error *error)
{
	CLEANUP(job_unrefp) struct put *put = errand_new(store, run_put, sizeof(*put));

	if (!put)
		return -ENOMEM;
	put->picture = *picture;
	put->errand.jpeg = blob_ref(jpeg);
	return errand_await(&put->errand, WITHDRAW, error);
}

struct task_event *store_changed(struct store *store)
{
	return &store->changed;
}

const struct ledger *store_ledger(const struct store *store)
{
	return &store->ledger;
}

const struct picture *store_newest(const struct store *store)
{
	return store->ledger.newest.id ? &store->ledger.newest : NULL;
}

struct account store_account(const struct store *store, const char *uplink)
{
	for (size_t i = 0; i < store->ledger.account_count; i++)
		if (text_equal(store->ledger.accounts[i].name, uplink) &&
		    !store->ledger.accounts[i].is_parked)
			return store->ledger.accounts[i];
	return (struct account){ 0 };
}

bool store_clock_is_wrong(const struct store *store)
{
	return wall_clock_is_wrong(&store->ledger.clock);
}

bool store_is_open(const struct store *store)
{
	return store->is_open;
}

bool store_is_stuck(const struct store *store)
{
	return problem_is_present(&store->silence);
}

const char *store_problem(const struct store *store)
{
	if (store_is_stuck(store))
		return store->silence.cause.text;
	return problem_is_present(&store->fault) ? store->fault.cause.text : NULL;
}
