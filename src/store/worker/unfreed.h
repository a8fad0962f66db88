/* Pictures that were deleted for space, and whose space has not yet been seen to be free. It never
 * is while a file system's snapshot holds the files, or a program has them open, and the store
 * would then be emptied for nothing. */
#pragma once

#include <stdbool.h>

#include "base/backoff.h"

struct unfreed {
	unsigned pictures;
	int64_t bytes;
	int64_t free; /* the disk's free bytes, as last measured */
	struct backoff pause;
	msec_t retry_at; /* by clock_since_boot(); 0 unless deleting has been given up */
};

#define UNFREED_NONE ((struct unfreed){ .pause = { .first = MINUTE, .cap = DAY } })

void unfreed_add(struct unfreed *unfreed, int64_t bytes);

/* After each measurement. A gain of half of what was deleted ends the doubt. */
void unfreed_note_free(struct unfreed *unfreed, int64_t free_bytes);

/* Whether more have been deleted than a lag in the disk's count explains. */
bool unfreed_is_too_many(const struct unfreed *unfreed);

/* Gives up deleting, but returns true now and then, when one more deletion is to show whether it
 * frees space again. */
bool unfreed_may_retry(struct unfreed *unfreed);
