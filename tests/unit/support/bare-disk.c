#include "bare-disk.h"

struct arguments {
	const struct picture *picture;
	const struct blob *jpeg;
};

int bare_run(struct bare_disk *bare, disk_work_fn *work, void *arg)
{
	int r = disk_run(&bare->disk, work, arg, &bare->report, &bare->error);

	if (bare->report.is_open)
		bare->last_id = MAX(bare->last_id, bare->report.ledger.totals.highest_id);
	return r;
}

static int run_nothing(struct disk *disk, void *arg, struct error *error)
{
	(void)disk;
	(void)arg;
	(void)error;
	return 0;
}

int bare_open(struct bare_disk *bare, const char *name,
	      const struct uplink_account *uplink_accounts, size_t count)
{
	bare->directory = scratch_path(name);
	bare->settings.directory = bare->directory.text;
	bare->last_id = 0;
	disk_init(&bare->disk, &bare->settings);
	disk_set_uplink_accounts(&bare->disk, uplink_accounts, count);
	return bare_run(bare, run_nothing, NULL);
}

void bare_close(struct bare_disk *bare)
{
	if (bare->disk.settings)
		disk_close(&bare->disk, bare->last_id);
}

static int run_put(struct disk *disk, void *arg, struct error *error)
{
	const struct arguments *arguments = arg;

	return work_put(disk, arguments->picture, arguments->jpeg, error);
}

int bare_put(struct bare_disk *bare, const struct picture *picture, const struct blob *jpeg)
{
	bare->last_id = MAX(bare->last_id, picture->id);
	return bare_run(bare, run_put, &(struct arguments){ .picture = picture, .jpeg = jpeg });
}

static int run_mark_delivered(struct disk *disk, void *arg, struct error *error)
{
	(void)error;
	return work_mark_delivered(disk, arg, 1);
}

int bare_mark_delivered(struct bare_disk *bare, const char *uplink, int64_t id)
{
	struct mark mark = { .id = id };

	text_copy(mark.uplink, sizeof(mark.uplink), uplink);
	return bare_run(bare, run_mark_delivered, &mark);
}
