/* Opening, reconfiguring and closing the store, storing pictures, and what is answered from memory.
 * In this folder, a function whose name begins with run_ runs on the store's thread. */
#include "store/store.h"

#include "store/internal.h"
#include "store/worker/operations.h"

static void destroy(struct store *store)
{
	free(store->settings.directory);
	free(store->settings.require_mount);
	free(store);
}
DEFINE_CLEANUP(struct store *, destroy)

int store_new(const struct store_settings *settings, struct store **ret)
{
	CLEANUP(destroyp) struct store *store = calloc(1, sizeof(*store));
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;
	const char *mount = settings->require_mount;

	if (!store)
		return -ENOMEM;
	store->ledger.has_room_to_spare = true;
	list_init(&store->series_holds);
	store->settings = *settings;
	store->settings.directory = strdup(settings->directory);
	store->settings.require_mount = mount ? strdup(mount) : NULL;
	if (!store->settings.directory || (mount && !store->settings.require_mount))
		return -ENOMEM;
	disk_init(&store->disk, &store->settings);
	TRY(task_worker_new("camd-store", &worker));
	TRY(calls_init(store));
	store->worker = TAKE(worker);
	*ret = TAKE(store);
	return 0;
}

static int run_close(void *arg)
{
	struct store *store = arg;

	/* The ids that made no picture are retired too, so that the name of a commit which failed
	 * does not come to mean another. */
	disk_close(&store->disk, store->last_id_used);
	return 0;
}

static void on_closed(void *arg)
{
	struct store *store = arg;

	task_event_set(&store->closed);
	if (store->is_abandoned)
		destroy(store);
}

static void begin_closing(struct store *store)
{
	if (store->is_closing)
		return;
	calls_stop(store);
	store->last_id_used = store->last_id;
	store->close_job = (struct task_job){ "the disk", run_close, store, .release = on_closed };
	task_worker_post(store->worker, &store->close_job);
}

int store_close(struct store *store)
{
	begin_closing(store);
	return task_event_wait(&store->closed, store->close_job.what);
}

void store_free(struct store *store)
{
	if (!store)
		return;
	begin_closing(store);
	task_worker_free(store->worker);
	store->is_abandoned = true;
	if (store->closed.is_set)
		destroy(store);
}

int store_open(struct store *store, const struct uplink_account *uplink_accounts, size_t count,
	       struct error *error)
{
	struct error cause = { "" };

	disk_set_uplinks(&store->disk, uplink_accounts, count);
	store->is_starting = true;
	int r = CALL(store, &cause, disk_maintain, .outlives_cancel = true);
	store->is_starting = false;

	if (store_is_refused(r))
		*error = cause;
	/* A failure without a text is no fault of the disk's: a cancel, or a lack of memory. */
	return store_is_refused(r) || !cause.text[0] ? MIN(r, 0) : 0;
}

struct reconfiguration {
	struct store_settings settings; /* run_reconfigure() takes over its `require_mount` */
	struct uplink_account uplinks[UPLINKS_MAX];
	size_t uplink_count;
	int64_t last_id;
};

/* The index and the checkpoint learn of the uplinks when the index is opened, so it is closed. */
static void run_reconfigure(struct store *store, void *in)
{
	const struct reconfiguration *new = in;
	struct store_settings *settings = &store->settings;

	disk_close_index(&store->disk, new->last_id);
	free(settings->require_mount);
	settings->require_mount = new->settings.require_mount;
	settings->max_age = new->settings.max_age;
	settings->max_size = new->settings.max_size;
	settings->min_free = new->settings.min_free;
	settings->when_full = new->settings.when_full;
	settings->film_count = new->settings.film_count;
	memcpy(settings->films, new->settings.films, sizeof(settings->films));
	disk_set_uplinks(&store->disk, new->uplinks, new->uplink_count);
}

int store_reconfigure(struct store *store, const struct store_settings *settings,
		      const struct uplink_account *uplink_accounts, size_t count)
{
	struct reconfiguration new = { *settings, .uplink_count = count,
				       .last_id = store->last_id };
	const struct call_spec spec = { disk_maintain, run_reconfigure, IN(&new) };
	CLEANUP(store_call_unrefp) struct store_call *call = NULL;
	CLEANUP(freep) char *mount = NULL;

	if (settings->require_mount && !(mount = strdup(settings->require_mount)))
		return -ENOMEM;
	new.settings.require_mount = mount;
	memcpy(new.uplinks, uplink_accounts, count * sizeof(*uplink_accounts));
	TRY(call_begin(store, &spec, &call, &(struct error){ 0 }));
	mount = NULL; /* now the call's */
	return 0;
}

int store_refresh(struct store *store, struct error *error)
{
	return CALL(store, error, disk_maintain);
}

static int run_probe(struct disk *disk, struct disk_args *args)
{
	return disk_maintain(disk, args) ?: files_probe(&disk->files, &disk->failed_picture);
}

int store_probe(struct store *store, struct error *error)
{
	return CALL(store, error, run_probe);
}

/* Returns 1 if the search needs another step. */
static int run_search_missing(struct disk *disk, struct disk_args *args)
{
	const bool *is_first = args->in;

	if (*is_first) {
		missing_begin_search(&disk->missing);
		disk->film_scan.due = 0;
	}
	TRY(disk_catch_up_on_films(disk));
	return disk_search_missing(disk) ?: disk->missing.is_searching;
}

int store_find_missing(struct store *store, struct error *error)
{
	int r = store->ledger.has_missing || store->ledger.has_films;

	for (bool is_first = true; r > 0; is_first = false)
		r = CALL(store, error, run_search_missing, IN(&is_first));
	return r;
}

static int run_forecast(struct disk *disk, struct disk_args *args)
{
	return forecast_make(&disk->index, &disk->volume, age_now(&disk->clock), args->in,
			     args->out);
}

int store_forecast(struct store *store, const struct proposal *proposal, struct forecast *ret,
		   struct error *error)
{
	struct proposal copy = *proposal;

	/* The call may outlive the caller's strings. */
	copy.settings.directory = copy.settings.require_mount = NULL;
	return CALL(store, error, run_forecast, IN(&copy), OUT(ret));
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

int store_await_rebuild(struct store *store)
{
	while (store->is_open && store->ledger.rebuild.is_under_way)
		TRY(task_event_wait(&store->changed, "the index to be rebuilt"));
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

static void run_note_picture(struct store *store, void *in)
{
	const struct picture *picture = in;

	ending_note_picture(&store->disk.ending, picture->motion.event);
}

int store_put(struct store *store, const struct picture *picture, struct blob *jpeg,
	      struct error *error)
{
	return CALL(store, error, disk_put, run_note_picture, IN(picture), .jpeg_in = jpeg);
}

static void run_note_end(struct store *store, void *in)
{
	ending_note_end(&store->disk.ending, *(const int64_t *)in);
}

int store_end_event(struct store *store, int64_t event, struct picture *ret_best,
		    struct error *error)
{
	struct picture best;

	int found = CALL(store, error, disk_end_event, run_note_end, IN(&event), OUT(&best),
			 .outlives_cancel = true);
	if (found <= 0)
		return found ?: -ENODATA;
	if (ret_best)
		*ret_best = best;
	return 0;
}

const char *store_directory(const struct store *store)
{
	return store->settings.directory;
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

bool store_has_room_to_spare(const struct store *store)
{
	return store->ledger.has_room_to_spare;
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
	return problem_is_present(&store->stuck);
}

const char *store_problem(const struct store *store)
{
	if (store_is_stuck(store))
		return store->stuck.cause.text;
	return problem_is_present(&store->fault) ? store->fault.cause.text : NULL;
}
