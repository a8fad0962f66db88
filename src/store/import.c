#include "store/import.h"

#include "store/internal.h"
#include "store/worker/capacity.h"
#include "store/worker/operations.h"

enum search_result {
	SEARCH_NOTHING,
	SEARCH_FOUND,
	SEARCH_AGAIN, /* the index is being rebuilt, or what it had has proved to be missing */
};

static int run_search(struct disk *disk, struct disk_args *args)
{
	const struct picture *wanted = args->in;

	if (disk->scan.progress.is_under_way)
		return SEARCH_AGAIN;
	int found = index_find_import(&disk->index, wanted->source, args->out);
	if (found == 0)
		found = index_find_own(&disk->index, wanted->taken.unix_ms, wanted->bytes,
				       args->out);
	if (found <= 0)
		return found ?: SEARCH_NOTHING;

	int present = disk_check_file(disk, args->out);
	TRY(present);
	return present ? SEARCH_FOUND : SEARCH_AGAIN;
}

int store_find_import(struct store *store, const struct picture *wanted, struct picture *ret,
		      struct error *error)
{
	int r;

	while ((r = CALL(store, error, run_search, IN(wanted), OUT(ret))) == SEARCH_AGAIN)
		TRY(store_await_rebuild(store));
	return r < 0 ? r : r == SEARCH_FOUND;
}

/* Returns 1 if it has stored the picture, and 0 if there is too little room. */
static int run_put(struct disk *disk, struct disk_args *args)
{
	const struct picture *picture = args->in;
	struct totals totals;
	struct space space;

	TRY(index_read_totals(&disk->index, &totals));
	TRY(volume_measure(&disk->volume, disk->settings->min_free, &space));
	if (!capacity_has_room_for_import(disk->settings, totals, space, picture->bytes))
		return 0;
	return disk_put(disk, args) ?: 1;
}

int store_put_import(struct store *store, const struct picture *picture, struct blob *jpeg,
		     struct error *error)
{
	int is_stored = CALL(store, error, run_put, IN(picture), .jpeg_in = jpeg);

	if (is_stored != 0)
		return MIN(is_stored, 0);
	return FAIL(
		error, -ENOSPC,
		"The store has no room for more imports, since what is left is kept for the camera. "
		"Make room on its disk, delete pictures, or raise max_size in [store].");
}
