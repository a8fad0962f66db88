/* Whether deleting frees space. It does not while a file system's snapshot holds the files, or a
 * program has them open, and the store would then be emptied for nothing. These block. */
#pragma once

#include "base/backoff.h"
#include "store/files/volume.h"

struct yield {
	/* Deleted for space, and not yet seen to be free. */
	unsigned pictures;
	int64_t bytes;

	int64_t free; /* at the last look */
	struct backoff pause;
	msec_t retry_at; /* by clock_since_boot(); 0 unless deleting has been given up */
};

#define YIELD_INIT ((struct yield){ .pause = { .first = MINUTE, .cap = DAY } })

/* Takes note of the disk's free bytes. */
void yield_observe(struct yield *yield, int64_t free);

void yield_note_deletion(struct yield *yield, int64_t bytes);

/* Returns 1 if one more picture may be deleted for space, and otherwise 0. */
MUST_CHECK int yield_allows_deletion(struct yield *yield, const struct volume *volume);
