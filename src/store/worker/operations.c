#include "store/worker/operations.h"

#include "base/units.h"
#include "store/index/debts.h"
#include "store/index/events.h"
#include "store/index/review.h"
#include "store/index/series.h"
#include "store/worker/full.h"

/* Pictures, or deliveries, between checkpoints. After a crash, ids skip up to this many. */
#define CHECKPOINT_PERIOD 100

static int make_room(struct disk *disk, int64_t incoming, struct error *error)
{
	struct retention *retention = &disk->retention;
	int64_t max_size = disk->settings->max_size;

	if (max_size > 0 && incoming > max_size)
		return FAIL(error, -ENOSPC, "a picture is larger than max_size, %s. Raise that.",
			    size_format((uint64_t)max_size).text);
	/* The disk may be too full to save the clock, and only retention can change that. */
	ignore_result(age_tick(&disk->clock, &disk->index, disk->settings->max_age / 2));
	disk->retime.clock.floor = disk->clock.anchor.wall;
	TRY(film_room_yield(&disk->film_room, incoming));
	int r = retention_apply(retention, age_now(&disk->clock), incoming);

	/* Somebody may have made room by hand. */
	if (r == -ENOSPC && retention->shortage.of == SHORT_OF_SIZE &&
	    audit_step(&disk->audit, &disk->missing, true) > 0)
		r = retention_apply(retention, age_now(&disk->clock), incoming);
	if (r == -ENOSPC && retention->shortage.of != SHORT_OF_NOTHING)
		return full_explain(disk, error);
	TRY(r);
	return incoming > 0 && !retention->is_behind ? volume_make_reserve(&disk->volume) : 0;
}

static int add_rows(struct disk *disk, const struct picture *picture)
{
	int added = index_add(&disk->index, picture);

	if (added <= 0)
		return added ?: -EEXIST;
	TRY(events_add_picture(&disk->index, picture, EVENT_OPEN));
	TRY(series_add_picture(&disk->index, picture));
	return debts_add(&disk->index, picture->id) ?: retime_add(&disk->retime, picture);
}

/* The debts come first: a file without them would never be delivered, whereas debts without a
 * file are found and dropped. So once the file is written, the index may lag behind. */
int disk_put(struct disk *disk, struct disk_args *args)
{
	const struct picture *picture = args->in;
	struct picture stamped = disk->failed_picture = *picture;

	/* Thinning needs some weights to choose by. On a full disk it has to do with what it has.
	 */
	if (disk->is_weighing)
		ignore_result(disk_weigh(disk));
	TRY(make_room(disk, picture->bytes, &args->error));
	TRY(disk_end_past_events(disk));
	TRY(disk_save_series(disk));
	if (picture->id > disk->checkpoint.ceiling)
		TRY(disk_set_ceiling(disk, picture->id + CHECKPOINT_PERIOD - 1));
	stamped.stamp = age_now(&disk->clock);
	TRY(SQL_TRANSACTION(&disk->index, SQL_DURABLE, add_rows(disk, &stamped)));

	disk->has_unsettled = true;
	/* Ids skip ahead when the disk comes back. So the checkpoint may already count this id as
	 * settled, if its picture was still waiting for the camera then. */
	bool is_late = picture->id <= disk->checkpoint.highest_id;
	int r = is_late ? disk_checkpoint(disk) : 0;
	r = r ?: files_write(&disk->files, picture, args->jpeg);
	if (r < 0) {
		ignore_result(disk_settle_all(disk));
		/* The fault is the file's, and no reason to repair the index and try again. */
		disk->index.failure = 0;
		return r;
	}

	/* Settling needs no transaction of its own, because a start finds the file of an unsettled
	 * picture, or learns from latest.jpg that it was whole. But FAT has no links, the
	 * link may pass over a frame from before an event and does so over an import, and a
	 * `latest` uplink must stop being owed the earlier pictures at once. */
	bool can_wait = disk->files.has_made_link && !picture->motion.event &&
			picture->trigger != TRIGGER_IMPORT && !disk->has_latest_uplink;
	disk->has_unsettled = !can_wait && disk_settle_picture(disk, picture->id, true) < 0;
	if (can_wait)
		index_settle_later(&disk->index, picture->id);
	disk->has_failed = false;
	disk->failed_picture = (struct picture){ 0 };
	return 0;
}

int disk_maintain(struct disk *disk, struct disk_args *args)
{
	struct error why = { "" };

	/* An empty transaction settles the newest picture. */
	if (disk->index.deferred.text)
		TRY(SQL_TRANSACTION(&disk->index, SQL_LAZY, 0));
	TRY(disk_scan(disk));
	TRY(review_step(&disk->index, &disk->ledger.totals));
	TRY(disk_search_missing(disk));
	/* A store that is full still needs the rest of its maintenance. */
	int weighed = disk_weigh(disk);
	if (weighed != -ENOSPC)
		TRY(weighed);
	int room = make_room(disk, disk->failed_picture.bytes, &why);
	if (room != -ENOSPC)
		TRY(room);
	TRY(disk_save_series(disk));
	TRY(disk_end_past_events(disk));
	TRY(disk_catch_up_on_films(disk));
	TRY(film_room_apply_limits(&disk->film_room, age_now(&disk->clock)));
	TRY(audit_step(&disk->audit, &disk->missing, false));
	TRY(retime_step(&disk->retime));
	losses_log(&disk->retention.losses, disk->settings->directory, false);
	if (disk_needs_maintenance(disk))
		return 0;

	int saved = disk_checkpoint(disk);
	args->error = why;
	TRY(room ?: saved);
	if (disk->has_failed)
		TRY(files_probe(&disk->files, &disk->failed_picture));
	disk->has_failed = false;
	disk->failed_picture = (struct picture){ 0 };
	return 0;
}

static int apply_marks(struct sql *index, const struct marks *marks)
{
	for (const struct mark *mark = marks->list; mark < marks->list + marks->count; mark++)
		TRY(debts_mark_delivered(index, mark->debt.uplink, mark->debt.id,
					 mark->was_shrunk));
	return 0;
}

/* Losing a mark to a power cut means only one more delivery under the same name. */
int disk_mark_delivered(struct disk *disk, struct disk_args *args)
{
	const struct marks *marks = args->in;

	TRY(SQL_TRANSACTION(&disk->index, SQL_LAZY, apply_marks(&disk->index, marks)));
	disk->deliveries += marks->count;
	if (disk->deliveries >= CHECKPOINT_PERIOD) {
		disk->deliveries = 0;
		ignore_result(disk_checkpoint(disk));
	}
	return 0;
}

int disk_find_record(struct disk *disk, int64_t id, struct record *ret)
{
	struct picture *picture = &ret->picture;
	int present = 0;

	while (!present) {
		int found = id ? index_find(&disk->index, id, picture)
			       : index_find_newest(&disk->index, picture);

		if (found <= 0)
			return found;
		TRY(retime_picture(&disk->retime, picture));
		present = disk_check_file(disk, picture);
		TRY(present);
	}
	return debts_read_receipts(&disk->index, picture->id, &ret->receipts) ?: 1;
}
