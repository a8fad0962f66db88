/* What still fits into the store, worked out from its totals and the disk's space. */
#pragma once

#include "store/files/volume.h"

/* Motion pictures push out no others once they have this much of a store that is full. */
static inline int64_t motion_share(int64_t capacity)
{
	return capacity / 2;
}

/* How many more bytes would fit without overwriting, if no picture were delivered or expired. */
int64_t capacity_left(const struct store_settings *settings, const struct totals *totals,
		      struct space space);

/* See store_has_room_to_spare(). */
bool capacity_has_room_to_spare(const struct store_settings *settings, const struct totals *totals,
				struct space space);

/* Whether an import of that size fits with nothing deleted for it, and leaves room to spare. */
bool capacity_has_room_for_import(const struct store_settings *settings, struct totals totals,
				  struct space space, int64_t bytes);
