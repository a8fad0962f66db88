#include "store/worker/open-series.h"

#include "store/index/series.h"
#include "store/worker/disk.h"

/* A change goes into the index first. So the index is right if it knows of a later start than the
 * checkpoint can, or of the end of the checkpoint's series. Otherwise it may be new, or a copy. */
int disk_restore_series(struct disk *disk)
{
	struct series saved = disk->checkpoint.series;
	struct series known;

	TRY(series_find_open(&disk->index, &known));
	if (known.facts.number > disk->checkpoint.highest_id)
		return 0;
	TRY(series_find_next(&disk->index, saved.facts.number - 1, &known));
	if (!saved.facts.number ||
	    (known.facts.number == saved.facts.number && known.ended != FOREVER))
		saved = (struct series){ .began = clock_wall() };
	return series_set_open(&disk->index, &saved);
}

int disk_save_series(struct disk *disk)
{
	struct series_change *change = &disk->series_change;

	if (!change->is_due)
		return 0;
	TRY(SQL_TRANSACTION(&disk->index, SQL_DURABLE,
			    series_set_open(&disk->index, &change->open)));
	TRY(disk_checkpoint(disk));
	change->is_due = false;
	return 0;
}
