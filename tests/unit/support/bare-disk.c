#include "bare-disk.h"

static int bare_run(struct bare_disk *bare, disk_fn *run, void *in, struct blob *jpeg)
{
	struct disk_args args = { .in = in, .jpeg = jpeg };
	int r = disk_run(&bare->disk, run, &args, &bare->report);

	bare->error = args.error;
	if (bare->report.is_open)
		bare->last_id = MAX(bare->last_id, bare->report.ledger.totals.highest_id);
	return r;
}

static int run_nothing(struct disk *disk, struct disk_args *args)
{
	(void)disk;
	(void)args;
	return 0;
}

int bare_open(struct bare_disk *bare, const char *name,
	      const struct uplink_account *uplink_accounts, size_t count)
{
	bare->directory = scratch_path(name);
	bare->settings.directory = bare->directory.text;
	bare->last_id = 0;
	disk_init(&bare->disk, &bare->settings);
	disk_set_uplinks(&bare->disk, uplink_accounts, count);
	return bare_run(bare, run_nothing, NULL, NULL);
}

void bare_close(struct bare_disk *bare)
{
	if (bare->disk.settings)
		disk_close(&bare->disk, bare->last_id);
}

int bare_put(struct bare_disk *bare, struct picture *picture, struct blob *jpeg)
{
	bare->last_id = MAX(bare->last_id, picture->id);
	return bare_run(bare, disk_put, picture, jpeg);
}

int bare_mark_delivered(struct bare_disk *bare, const char *uplink, int64_t id)
{
	struct marks marks = { .count = 1, .list[0].debt.id = id };

	text_copy(marks.list[0].debt.uplink, sizeof(marks.list[0].debt.uplink), uplink);
	return bare_run(bare, disk_mark_delivered, &marks, NULL);
}
