#include "store/worker/capacity.h"

/* An import leaves a quarter of the store empty, or this much of a large one. */
#define IMPORT_MARGIN_MAX ((int64_t)1024 * 1024 * 1024)

int64_t capacity_left(const struct store_settings *settings, const struct totals *totals,
		      struct space space)
{
	int64_t room = space.usable + totals->archived_bytes;

	if (settings->max_size > 0) {
		/* A store that can grow to its limit gives up its spare pictures from there on. */
		int64_t held = totals->bytes - totals->spare_bytes;

		if (totals->bytes + room >= settings->max_size)
			room = settings->max_size - held;
	}
	return MAX(room, 0);
}

/* The capacity leaves out whatever else is on the disk. The reserve has room for two pictures at
 * least, so that one more fits after the one that it lets in. */
bool capacity_has_room_to_spare(const struct store_settings *settings, const struct totals *totals,
				struct space space)
{
	int64_t capacity = MIN(totals->bytes + space.usable, settings->max_size ?: INT64_MAX);
	int64_t reserve = MAX(capacity / 4, 2 * totals->bytes / MAX(totals->pictures, 1));

	if (store_overwrites(settings))
		return capacity > reserve;
	return capacity_left(settings, totals, space) > reserve;
}

bool capacity_has_room_for_import(const struct store_settings *settings, struct totals totals,
				  struct space space, int64_t bytes)
{
	int64_t capacity = MIN(totals.bytes + space.usable, settings->max_size ?: INT64_MAX);

	totals.pictures++;
	totals.bytes += bytes;
	totals.spare_bytes += bytes;
	space.usable -= bytes;
	return capacity - totals.bytes > MIN(capacity / 4, IMPORT_MARGIN_MAX) &&
	       capacity_has_room_to_spare(settings, &totals, space);
}
