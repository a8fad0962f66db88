/* The store as its worker thread sees it: the files and the index, kept in step. It opens when
 * needed and closes when it fails, so it follows a disk that comes and goes. All calls block. */
#pragma once

#include "store/files/checkpoint.h"
#include "store/index/age.h"
#include "store/recover/audit.h"
#include "store/recover/film-scan.h"
#include "store/recover/retime.h"
#include "store/recover/scan.h"
#include "store/worker/ending.h"
#include "store/worker/open-series.h"
#include "store/worker/retention.h"

struct disk {
	const struct store_settings *settings;
	struct uplink_account uplinks[UPLINKS_MAX];
	size_t uplink_count;
	bool has_latest_uplink;

	bool is_open;
	struct volume volume;
	struct files files;
	struct sql index;
	struct checkpoint checkpoint; /* as it is on disk */
	struct age_clock clock;
	struct retention retention;
	struct scan scan;
	struct audit audit;
	struct missing missing;
	struct retime retime;
	struct ending ending;
	struct series_change series_change;
	struct film_scan film_scan;
	struct film_room film_room;

	/* As of the last call. `ledger_changes` is SQLite's count of changed rows when the ledger
	 * was read, or -1 if it has not been read since the index was opened. */
	struct ledger ledger;
	int64_t ledger_changes;
	struct space space;
	bool skips_measuring; /* for a disk_fn that only reads to set */

	bool has_unsettled;
	bool is_weighing;	    /* disk_weigh() has more to do */
	bool is_deleting;	    /* a failure may have cut deletion_finish() short */
	bool has_new_film_accounts; /* perhaps */
	size_t deliveries;	    /* since the last try at a checkpoint */
	int64_t unreadable_id;	    /* the last picture whose read gave EIO */

	bool has_failed;	       /* from a failure until a write has worked again */
	struct picture failed_picture; /* the last picture that failed meanwhile */
};

/* How things stand after a disk_run(). */
struct report {
	bool is_open; /* if not, there is no ledger */
	bool has_failed;
	msec_t maintenance_in;
	struct ledger ledger;
};

/* The settings must outlive the disk. */
void disk_init(struct disk *disk, const struct store_settings *settings);
void disk_set_uplinks(struct disk *disk, const struct uplink_account *uplinks, size_t count);

/* What a disk_fn is given, and where it leaves its results. */
struct disk_args {
	void *in; /* the function does not change it */
	void *out;
	struct blob *jpeg; /* a picture's bytes, on their way in or out */
	struct error error;
};

/* A function for disk_run(), which may run it again after a failure. Any negative result counts as
 * a fault of the disk's. */
typedef int disk_fn(struct disk *disk, struct disk_args *args);

/* Runs the function on an open disk. Opening settles the writes that a crash cut off, and replaces
 * a damaged index; it never walks the files of a whole one. A fault is described in `args->error`,
 * always in the same words, and is -ENOSPC, -ENOMEM, -EBUSY if another camd has the store, -ENOTSUP
 * if a later one made it, or else -EIO. */
MUST_CHECK int disk_run(struct disk *disk, disk_fn *run, struct disk_args *args,
			struct report *report);

/* Ids up to `last_id` are not used again. */
void disk_close(struct disk *disk, int64_t last_id);

/* As disk_close(), but it keeps the lock, and the next disk_run() opens the index again. */
void disk_close_index(struct disk *disk, int64_t last_id);

/* The rest is for a disk_fn to call. */

/* Whether any of the jobs that go in steps, such as a rebuild, has a step due. */
bool disk_needs_maintenance(const struct disk *disk);

/* A step of the rebuild, and one of the search for missing pictures, if those are due. */
MUST_CHECK int disk_scan(struct disk *disk);
MUST_CHECK int disk_search_missing(struct disk *disk);

/* A step of the work on weights; see index/weight.h. */
MUST_CHECK int disk_weigh(struct disk *disk);

/* Scans the films' files, if that is due, and gives new film accounts their beginning. */
MUST_CHECK int disk_catch_up_on_films(struct disk *disk);

/* Settles a picture whose file is whole, or else removes its rows. */
MUST_CHECK int disk_settle_picture(struct disk *disk, int64_t id, bool is_whole);

/* Returns 1 if the picture's file is there. If not, it sets the picture aside as missing. */
MUST_CHECK int disk_check_file(struct disk *disk, const struct picture *picture);

/* Settles or removes each unsettled picture, by whether its file is there. */
MUST_CHECK int disk_settle_all(struct disk *disk);

/* Brings the checkpoint up to date. */
MUST_CHECK int disk_checkpoint(struct disk *disk);

/* The same, and from then on it allows ids up to `ceiling`, or the highest in use. */
MUST_CHECK int disk_set_ceiling(struct disk *disk, int64_t ceiling);
