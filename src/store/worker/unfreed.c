#include "store/worker/unfreed.h"

/* So many may be deleted with no gain in free space, since a disk's count can lag, or be offset by
 * others' writes. */
#define UNFREED_MAX 8

void unfreed_add(struct unfreed *unfreed, int64_t bytes)
{
	unfreed->pictures++;
	unfreed->bytes += bytes;
}

void unfreed_note_free(struct unfreed *unfreed, int64_t free_bytes)
{
	if (free_bytes - unfreed->free > unfreed->bytes / 2)
		*unfreed = UNFREED_NONE;
	unfreed->free = free_bytes;
}

bool unfreed_is_too_many(const struct unfreed *unfreed)
{
	return unfreed->pictures >= UNFREED_MAX;
}

bool unfreed_may_retry(struct unfreed *unfreed)
{
	msec_t now = clock_since_boot();
	bool may_retry = unfreed->retry_at && now >= unfreed->retry_at;

	if (may_retry || !unfreed->retry_at)
		unfreed->retry_at = now + backoff_next(&unfreed->pause);
	if (may_retry)
		unfreed->bytes = 0;
	return may_retry;
}
