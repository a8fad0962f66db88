#include "store/worker/work.h"

#include "base/io.h"
#include "base/units.h"
#include "image/image.h"
#include "store/index/debts.h"
#include "store/index/review.h"
#include "store/worker/full.h"

/* Pictures, or deliveries, between checkpoints. After a crash, ids skip up to this many. */
#define CHECKPOINT_PERIOD 100

/* Pictures looked at for one page. */
#define PAGE_EFFORT 2000

static int make_room(struct disk *disk, int64_t incoming, struct error *error)
{
	struct retention *retention = &disk->retention;
	int64_t max_size = disk->settings->max_size;

	if (max_size > 0 && incoming > max_size)
		return FAIL(error, -ENOSPC, "a picture is larger than max_size, %s. Raise that.",
			    size_format((uint64_t)max_size).text);
	/* The disk may be too full to save the clock, and only what follows can change that. */
	ignore_result(age_tick(&disk->clock, &disk->index, disk->settings->max_age / 2));
	disk->retime.clock.floor = disk->clock.anchor.wall;
	int r = retention_apply(retention, age_now(&disk->clock), incoming);

	/* Somebody may have made room by hand. */
	if (r == -ENOSPC && retention->shortage.of == SHORT_OF_SIZE) {
		audit_hasten(&disk->audit);
		if (audit_step(&disk->audit, &disk->missing) > 0)
			r = retention_apply(retention, age_now(&disk->clock), incoming);
	}
	if (r == -ENOSPC && retention->shortage.of != SHORT_OF_NOTHING)
		return full_explain(disk, error);
	TRY(r);
	return incoming > 0 && !retention->is_behind ? volume_make_reserve(&disk->volume) : 0;
}

static int record(struct disk *disk, const struct picture *picture)
{
	int added = index_add(&disk->index, picture);

	if (added <= 0)
		return added ?: -EEXIST;
	return debts_add(&disk->index, picture->id) ?: retime_add(&disk->retime, picture);
}

/* Ids skip ahead when the disk comes back, so the checkpoint may call one settled that was still
 * waiting for the camera. */
static int cover_latecomer(struct disk *disk, int64_t id)
{
	return id <= disk->checkpoint.highest_id ? disk_checkpoint(disk, disk->checkpoint.ceiling)
						 : 0;
}

/* The debts come first: a file without them would never be delivered, whereas debts without a
 * file are found and dropped. So once the file's fate is known, the index may lag behind. */
int work_put(struct disk *disk, const struct picture *picture, const struct blob *jpeg,
	     struct error *error)
{
	struct picture stamped = disk->refused = *picture;

	TRY(make_room(disk, picture->bytes, error));
	if (picture->id > disk->checkpoint.ceiling)
		TRY(disk_checkpoint(disk, picture->id + CHECKPOINT_PERIOD - 1));
	stamped.stamp = age_now(&disk->clock);
	TRY(SQL_TRANSACTION(&disk->index, SQL_DURABLE, record(disk, &stamped)));

	disk->has_unsettled = true;
	int r = cover_latecomer(disk, picture->id) ?: files_write(&disk->files, picture, jpeg);
	if (r < 0) {
		ignore_result(disk_settle(disk));
		/* The fault is the file's, and no reason to run this again. */
		disk->index.failure = 0;
		return r;
	}
	disk->has_unsettled = disk_note_fate(disk, picture->id, true) < 0;
	disk->is_in_doubt = false;
	disk->refused = (struct picture){ 0 };
	return 0;
}

int work_chores(struct disk *disk, struct error *error)
{
	struct error why = { "" };

	TRY(disk_scan(disk));
	int is_reviewing = review_step(&disk->index);
	TRY(is_reviewing);
	disk->is_reviewing = is_reviewing;
	TRY(disk_search_missing(disk));
	/* A store that is full has all the other chores too. */
	int room = make_room(disk, disk->refused.bytes, &why);
	if (room != -ENOSPC)
		TRY(room);
	TRY(audit_step(&disk->audit, &disk->missing));
	TRY(retime_step(&disk->retime));
	retention_log_losses(&disk->retention, false);
	if (disk_has_chores(disk))
		return 0;

	int saved = disk_checkpoint(disk, disk->checkpoint.ceiling);
	*error = why;
	TRY(room ?: saved);
	if (disk->is_in_doubt)
		TRY(files_probe(&disk->files, &disk->refused));
	disk->is_in_doubt = false;
	disk->refused = (struct picture){ 0 };
	return 0;
}

/* Returns 1 if the picture's file is there. If not, the picture is set aside as missing. */
static int confirm(struct disk *disk, const struct picture *picture)
{
	return files_have(&disk->files, picture) ?: disk_set_aside(disk, picture);
}

int work_read_owed(struct disk *disk, const char *uplink, int64_t after, struct picture *picture,
		   struct blob **jpeg, struct error *why)
{
	int found = index_find_owed(&disk->index, uplink, after, picture);

	if (found == 0 && after <= OWED_OLDEST)
		TRY(debts_confirm_none(&disk->index, uplink));
	if (found <= 0)
		return found ?: OWED_NOTHING;
	TRY(retime_picture(&disk->retime, picture));
	int r = file_read(disk->files.root, picture->path, IMAGE_MAX_BYTES, jpeg);
	if (r >= 0)
		return OWED_READ;

	int present = confirm(disk, picture);
	if (present <= 0)
		return present ?: OWED_GONE;
	/* These say nothing about the file, and would befall any other too. */
	if (r == -ENOMEM || r == -EMFILE || r == -ENFILE)
		return r;
	/* The fault is the disk's, until it comes again for the same file. */
	if (r == -EIO && disk->unreadable_id != picture->id) {
		disk->unreadable_id = picture->id;
		return r;
	}
	return FAIL(why, OWED_UNREADABLE, "cannot read its file: %s.", strerror(-r));
}

static int apply_marks(struct sql *index, const struct mark *marks, size_t count)
{
	for (const struct mark *mark = marks; mark < marks + count; mark++)
		TRY(debts_mark_delivered(index, mark->uplink, mark->id, mark->was_shrunk));
	return 0;
}

/* Losing a mark to a power cut means only one more delivery under the same name. */
int work_mark_delivered(struct disk *disk, const struct mark *marks, size_t count)
{
	TRY(SQL_TRANSACTION(&disk->index, SQL_LAZY, apply_marks(&disk->index, marks, count)));
	disk->deliveries += count;
	if (disk->deliveries >= CHECKPOINT_PERIOD) {
		disk->deliveries = 0;
		ignore_result(disk_checkpoint(disk, disk->checkpoint.ceiling));
	}
	return 0;
}

int work_find(struct disk *disk, int64_t id, struct record *ret)
{
	struct picture *picture = &ret->picture;
	int present = 0;

	while (!present) {
		int found = id ? index_find(&disk->index, id, picture)
			       : index_find_newest(&disk->index, picture);

		if (found <= 0)
			return found;
		TRY(retime_picture(&disk->retime, picture));
		present = confirm(disk, picture);
		TRY(present);
	}
	return debts_read_receipts(&disk->index, picture->id, &ret->receipts) ?: 1;
}

static int find_next(struct sql *index, const struct query *query, int64_t after,
		     struct picture *ret)
{
	if (after == 0 && query->since != SINCE_EVER) {
		int found = index_find_since(index, query->since, ret);

		if (found <= 0)
			return found;
		after = ret->id - 1;
	}
	return query->held_only ? index_find_held(index, after, ret)
				: index_find_next(index, after, ret);
}

int work_list(struct disk *disk, const struct query *query, struct page *ret)
{
	ret->count = 0;
	ret->next = query->after;
	for (int i = 0; i < PAGE_EFFORT && ret->count < PAGE_MAX; i++) {
		struct record *record = &ret->records[ret->count];

		int found = find_next(&disk->index, query, ret->next, &record->picture);
		ret->next = found > 0 ? record->picture.id : 0;
		if (found <= 0)
			return found;
		if (record->picture.taken.unix_ms < query->since)
			continue;

		int present = confirm(disk, &record->picture);
		TRY(present);
		TRY(debts_read_receipts(&disk->index, record->picture.id, &record->receipts));
		ret->count += (size_t)present;
	}
	return 0;
}
