#include "store/worker/disk.h"

#include "base/log.h"
#include "base/path.h"
#include "store/index/accounts.h"
#include "store/index/debts.h"
#include "store/index/events.h"
#include "store/index/film-accounts.h"
#include "store/index/film-rows.h"
#include "store/index/schema.h"
#include "store/index/series.h"
#include "store/index/weight.h"
#include "store/worker/capacity.h"
#include "store/worker/deletion.h"

/* One attempt finds the index damaged, one makes sure, and one has a new index. */
#define ATTEMPTS 3

void disk_init(struct disk *disk, const struct store_settings *settings)
{
	*disk = (struct disk){ .settings = settings, .volume = VOLUME_CLOSED };
	disk->retention = (struct retention){
		.settings = settings,
		.volume = &disk->volume,
		.files = &disk->files,
		.index = &disk->index,
		.missing = &disk->missing,
		.film_room = &disk->film_room,
		.unfreed = UNFREED_NONE,
	};
	disk->missing = (struct missing){ .files = &disk->files, .index = &disk->index };
	disk->retime = (struct retime){ .files = &disk->files, .index = &disk->index };
	disk->film_scan = (struct film_scan){ settings, .index = &disk->index };
	disk->film_room = (struct film_room){ settings, &disk->volume, .index = &disk->index };
	disk->audit.due = clock_since_boot() + AUDIT_PERIOD;
}

void disk_set_uplinks(struct disk *disk, const struct uplink_account *uplinks, size_t count)
{
	disk->uplink_count = MIN(count, UPLINKS_MAX);
	disk->has_latest_uplink = false;
	for (size_t i = 0; i < disk->uplink_count; i++) {
		disk->uplinks[i] = uplinks[i];
		disk->has_latest_uplink |= uplinks[i].wants_latest_only;
	}
}

int disk_settle_picture(struct disk *disk, int64_t id, bool is_whole)
{
	struct sql *index = &disk->index;

	if (!is_whole)
		return SQL_TRANSACTION(index, SQL_LAZY,
				       events_note_failure(index, id) ?: index_remove(index, id));
	return SQL_TRANSACTION(index, SQL_LAZY,
			       index_settle(index, id) ?: debts_supersede(index, id));
}

static int set_aside(struct disk *disk, const struct picture *picture)
{
	return SQL_TRANSACTION(&disk->index, SQL_LAZY,
			       missing_add(&disk->missing, picture)
				       ?: files_end_removals(&disk->files));
}

int disk_check_file(struct disk *disk, const struct picture *picture)
{
	return files_have(&disk->files, picture) ?: set_aside(disk, picture);
}

int disk_settle_all(struct disk *disk)
{
	struct picture picture;
	int found;

	while ((found = index_find_unsettled(&disk->index, &picture)) > 0) {
		/* After a crash the file may be whole, in a folder that is away. An import is
		 * owed to nobody, and can be repeated. */
		int has_folder = disk->is_open || picture.trigger == TRIGGER_IMPORT
					 ? 1
					 : files_have_folder(&disk->files, &picture);
		TRY(has_folder);
		int present = files_recover(&disk->files, &picture);
		TRY(present);
		log_debug("%s was unfinished, and is %s.", picture.path,
			  present ? "whole" : "gone");
		/* A picture that latest.jpg led to was whole, so somebody has moved its file. */
		bool was_moved = !present && text_equal(picture.path, disk->files.linked_path);
		if (!has_folder && !was_moved)
			TRY(SQL_TRANSACTION(&disk->index, SQL_LAZY,
					    events_note_failure(&disk->index, picture.id)));
		TRY(has_folder && !was_moved ? disk_settle_picture(disk, picture.id, present)
					     : set_aside(disk, &picture));
	}
	TRY(found);
	disk->has_unsettled = false;
	return 0;
}

int disk_set_ceiling(struct disk *disk, int64_t ceiling)
{
	struct checkpoint checkpoint = { 0 };
	struct totals totals;

	TRY(index_read_totals(&disk->index, &totals));
	TRY(accounts_summarize(&disk->index, &checkpoint));
	TRY(series_find_open(&disk->index, &checkpoint.series));
	TRY(film_accounts_summarize(&disk->index, &checkpoint));
	checkpoint.highest_id = totals.highest_id;
	checkpoint.ceiling = MAX(ceiling, totals.highest_id);
	TRY(checkpoint_write(disk->volume.root, &checkpoint, &disk->checkpoint));
	disk->deliveries = 0;
	return 0;
}

int disk_checkpoint(struct disk *disk)
{
	return disk_set_ceiling(disk, disk->checkpoint.ceiling);
}

/* The index may be new, an old copy, or short of its last changes. The checkpoint tells. */
static int reconcile(struct disk *disk, bool has_checkpoint)
{
	const struct checkpoint *checkpoint = &disk->checkpoint;
	struct sql *index = &disk->index;
	struct picture newest = { 0 };
	struct totals totals;

	TRY(index_read_totals(index, &totals));
	TRY(index_find_newest(index, &newest));
	bool is_behind = totals.highest_id < checkpoint->highest_id;
	bool was_cut_off = totals.highest_id < checkpoint->ceiling;
	int64_t after = totals.scan_after >= 0 ? totals.scan_after : totals.highest_id;

	if (totals.scan_after >= 0 || is_behind || !has_checkpoint)
		scan_begin(&disk->scan, after, NULL);
	else if (was_cut_off)
		scan_begin(&disk->scan, after, &newest);
	if (disk->scan.progress.is_under_way)
		TRY(index_set_scan_after(index, after));
	if (is_behind || totals.highest_id == 0)
		TRY(accounts_restore(index, checkpoint)
			    ?: film_accounts_restore(index, checkpoint));

	TRY(index_retire_ids(index, checkpoint->ceiling));
	TRY(disk_restore_series(disk));
	/* With neither index nor checkpoint, no uplink counts as new, and each is owed all. */
	TRY(accounts_configure(index, disk->uplinks, disk->uplink_count,
			       MAX(totals.highest_id, checkpoint->ceiling)));
	TRY(weights_configure(index, disk->settings, disk->uplinks, disk->uplink_count));
	TRY(film_accounts_configure(index, disk->settings));
	TRY(age_open(&disk->clock, index));
	return is_behind ? scan_expect(index, checkpoint->highest_id) : 0;
}

int disk_scan(struct disk *disk)
{
	if (!disk->scan.progress.is_under_way)
		return 0;
	TRY(scan_step(&disk->scan, disk->volume.root, &disk->index, age_now(&disk->clock),
		      disk->ending.running));
	return disk->scan.progress.is_under_way ? 0 : missing_open(&disk->missing);
}

int disk_search_missing(struct disk *disk)
{
	int has_found = missing_search_step(&disk->missing);

	disk->ending.is_due |= has_found > 0;
	return has_found > 0 ? retime_resume(&disk->retime) : has_found;
}

int disk_weigh(struct disk *disk)
{
	msec_t now = age_now(&disk->clock);
	int64_t filmed = INT64_MAX;
	int has_ripe = 0;

	disk->is_weighing = false;
	if (disk->settings->when_full == WHEN_FULL_THIN) {
		TRY(film_accounts_find_hold(&disk->index, disk->settings, &filmed));
		has_ripe = weights_ripen(&disk->index, now, filmed);
		TRY(has_ripe);
	}
	int has_unweighed = weights_catch_up(&disk->index, now, filmed);
	TRY(has_unweighed);
	disk->is_weighing = has_ripe || has_unweighed;
	return 0;
}

static int finish_deleting(struct disk *disk)
{
	TRY(deletion_finish(&disk->index, &disk->files, &(struct deleted){ 0 }));
	disk->is_deleting = false;
	return 0;
}

int disk_catch_up_on_films(struct disk *disk)
{
	if (disk->has_new_film_accounts && !disk->scan.progress.is_under_way) {
		TRY(SQL_TRANSACTION(&disk->index, SQL_DURABLE,
				    film_accounts_begin(&disk->index, disk->settings)));
		disk->has_new_film_accounts = false;
	}
	if (clock_since_boot() < disk->film_scan.due)
		return 0;
	return film_scan_run(&disk->film_scan, disk->volume.root, age_now(&disk->clock));
}

static int open_index(struct disk *disk, struct error *error)
{
	CLEANUP(freep) char *path = path_join(disk->settings->directory, INDEX_FILE);
	struct totals totals;

	if (!path)
		return -ENOMEM;
	int has_checkpoint = checkpoint_read(disk->volume.root, &disk->checkpoint);
	TRY(has_checkpoint);
	TRY(schema_open(&disk->index, path, error));
	TRY(volume_remember_index(&disk->volume));
	volume_preallocate_log(&disk->volume);

	files_open(&disk->files, disk->volume.root);
	disk->ledger_changes = -1;
	TRY(finish_deleting(disk));
	TRY(disk_settle_all(disk));
	TRY(retime_settle(&disk->retime));
	TRY(SQL_TRANSACTION(&disk->index, SQL_DURABLE, reconcile(disk, has_checkpoint)));
	TRY(missing_open(&disk->missing));
	/* For all but a large store, one step is the whole scan. */
	TRY(disk_scan(disk));
	disk->has_new_film_accounts = disk->settings->film_count > 0;
	disk->film_scan.due = 0;
	TRY(disk_catch_up_on_films(disk));
	TRY(retime_open(&disk->retime, &disk->clock));
	disk->ending.is_due = true;
	TRY(index_read_totals(&disk->index, &totals));
	disk->is_weighing = totals.weigh_after >= 0;
	disk->is_open = true;
	return 0;
}

/* This writes nothing: the disk may be failing, and the files may be another store's by now. */
static void abandon_index(struct disk *disk)
{
	sql_abandon(&disk->index);
	scan_clear(&disk->scan);
	missing_end_walk(&disk->missing);
	disk->is_open = false;
}

static void abandon(struct disk *disk)
{
	abandon_index(disk);
	volume_close(&disk->volume);
}

static int open_and_run(struct disk *disk, disk_fn *run, struct disk_args *args)
{
	struct error *error = &args->error;

	error->text[0] = '\0';
	disk->index.failure = 0;
	if (disk->volume.root < 0)
		TRY(volume_open(&disk->volume, disk->settings, error));
	if (!disk->is_open)
		TRY(open_index(disk, error));
	if (disk->is_deleting)
		TRY(finish_deleting(disk));
	if (disk->has_unsettled)
		TRY(disk_settle_all(disk));
	if (disk->retime.has_open_move)
		TRY(retime_settle(&disk->retime));
	retime_observe(&disk->retime);
	return run(disk, args);
}

/* Returns 0 if there is hope for another attempt, and otherwise the fault to report. */
static int repair_index(struct disk *disk, int fault, unsigned attempts)
{
	if (disk->index.failure == -ENOSPC) {
		volume_release_reserve(&disk->volume);
		if (disk->is_open)
			sql_rewind_log(&disk->index);
		else
			abandon_index(disk);
		volume_preallocate_log(&disk->volume);
		return 0;
	}
	if (disk->index.failure != -EUCLEAN)
		return fault;

	/* SQLite reports a read that fails as damage too, and that may pass. */
	abandon_index(disk);
	if (attempts == 1)
		return 0;
	TRY(volume_set_index_aside(&disk->volume));
	log_warning("Store %s: its index is damaged, and is now " INDEX_FILE ".damaged.",
		    disk->settings->directory);
	return 0;
}

static int run_with_repairs(struct disk *disk, disk_fn *run, struct disk_args *args)
{
	for (unsigned attempts = 1;; attempts++) {
		int r = open_and_run(disk, run, args);

		/* What passes for damage even now is a disk that cannot be read. */
		if (r >= 0 || attempts == ATTEMPTS)
			return r == -EUCLEAN ? -EIO : r;
		TRY(repair_index(disk, r, attempts));
	}
}

static int describe_fault(int code, const char *directory, struct error *error)
{
	switch (-code) {
	case ENOSPC:
	case EDQUOT:
		return FAIL(error, -ENOSPC,
			    "the disk is full. Make room, or raise min_free in [store].");
	case EROFS:
		return FAIL(
			error, -EIO,
			"the disk is read-only. Check it. Outside its own folders, /mnt and "
			"/media, the systemd service needs ReadWritePaths; see camd-service(7).");
	case EACCES:
	case EPERM:
		return FAIL(error, -EIO,
			    "permission denied. Let camd's user write there, or set directory in "
			    "[store]. For the service, run: sudo install -d -o camd -g camd '%s'",
			    strchr(directory, '\'') ? "DIRECTORY" : directory);
	case EEXIST:
	case EISDIR:
	case ENOTDIR:
		return FAIL(error, -EIO, "somebody else's file is in the way there. Move it.");
	case EAGAIN:
		return FAIL(error, -EIO, "another program has its index open. Close that.");
	case ENOMEM:
		return FAIL(error, -ENOMEM, "%s.", strerror(ENOMEM));
	default:
		return FAIL(error, -EIO, "the disk fails: %s. Check it.", strerror(-code));
	}
}

bool disk_needs_maintenance(const struct disk *disk)
{
	return disk->scan.progress.is_under_way || disk->retention.is_behind ||
	       disk->ledger.totals.review_after >= 0 || disk->missing.is_searching ||
	       disk->retime.is_due || disk->ending.is_due || disk->film_room.is_behind ||
	       disk->is_weighing || disk->audit.due <= clock_since_boot();
}

static msec_t maintenance_in(const struct disk *disk)
{
	msec_t max_age = disk->settings->max_age;
	msec_t period = max_age > 0 ? MIN(MAX(max_age / 10, 100), HOUR) : HOUR;

	if (disk->missing.has_any)
		period = MIN(period, disk->missing.pause);
	period = MIN(period, MAX(disk->film_scan.due - clock_since_boot(), 0));
	return disk_needs_maintenance(disk) ? 0 : MIN(period, disk->audit.due - clock_since_boot());
}

/* Reads only what the call can have changed. */
static int update_ledger(struct disk *disk)
{
	int64_t changes = sqlite3_total_changes64(disk->index.db);
	struct ledger *ledger = &disk->ledger;

	if (!disk->skips_measuring || disk->ledger_changes < 0)
		TRY(volume_measure(&disk->volume, disk->settings->min_free, &disk->space));
	if (changes != disk->ledger_changes) {
		ledger->newest = (struct picture){ 0 };
		TRY(index_read_totals(&disk->index, &ledger->totals));
		TRY(index_find_newest(&disk->index, &ledger->newest));
		TRY(series_find_open(&disk->index, &ledger->series));
		TRY(accounts_read(&disk->index, ledger));
		TRY(film_rows_read_stocks(&disk->index, ledger));
		disk->ledger_changes = changes;
	}

	struct space space = disk->space;
	space.usable += film_room_credit(&disk->volume, &ledger->totals, space);
	ledger->free_bytes = space.free;
	ledger->room = capacity_left(disk->settings, &ledger->totals, space);
	ledger->max_age = disk->settings->max_age;
	ledger->has_room_to_spare =
		capacity_has_room_to_spare(disk->settings, &ledger->totals, space);
	ledger->overwritten = disk->retention.losses.overwritten;
	ledger->only_copies_deleted = disk->retention.losses.only_copies;
	ledger->has_missing = disk->missing.has_any;
	ledger->clock = disk->retime.clock;
	ledger->rebuild = disk->scan.progress;
	files_link_latest(&disk->files, &ledger->newest);
	return 0;
}

int disk_run(struct disk *disk, disk_fn *run, struct disk_args *args, struct report *report)
{
	struct error *error = &args->error;

	if (disk->volume.root >= 0 && !volume_is_in_place(&disk->volume, disk->settings))
		abandon(disk);

	disk->skips_measuring = false;
	int r = run_with_repairs(disk, run, args);
	if (r < 0 && !error->text[0])
		r = describe_fault(r, disk->settings->directory, error);
	else if (r < 0 && r != -ENOSPC && r != -EBUSY && r != -ENOTSUP)
		r = -EIO;
	disk->has_failed |= r < 0;

	/* A full disk can still be delivered from. A failing one is let go, to be unmounted. */
	if (!disk->is_open || r == -EIO || update_ledger(disk) < 0)
		abandon(disk);
	report->ledger = disk->ledger;
	report->is_open = disk->is_open;
	report->has_failed = disk->has_failed;
	/* After a failure the loop backs off, however much there is to do. */
	report->maintenance_in = r < 0 ? HOUR : maintenance_in(disk);
	return r;
}

static int save_ids_and_clock(struct disk *disk, int64_t last_id)
{
	return index_retire_ids(&disk->index, last_id) ?: age_save(&disk->clock, &disk->index);
}

/* Whatever fails here, the next opening treats as a crash. */
void disk_close_index(struct disk *disk, int64_t last_id)
{
	if (disk->is_open && volume_is_in_place(&disk->volume, disk->settings) &&
	    SQL_TRANSACTION(&disk->index, SQL_DURABLE, save_ids_and_clock(disk, last_id)) >= 0) {
		ignore_result(disk_set_ceiling(disk, 0));
		sql_close(&disk->index);
		volume_restore_reserve(&disk->volume);
	}
	abandon_index(disk);
}

void disk_close(struct disk *disk, int64_t last_id)
{
	losses_log(&disk->retention.losses, disk->settings->directory, true);
	disk_close_index(disk, last_id);
	volume_close(&disk->volume);
}
