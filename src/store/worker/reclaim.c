#include "store/worker/reclaim.h"

/* So many may go on trust, since a disk's count can lag, or be offset by others' writes. */
#define ON_TRUST 8

void yield_observe(struct yield *yield, int64_t free)
{
	if (free - yield->free > yield->bytes / 2)
		*yield = YIELD_INIT;
	yield->free = free;
}

void yield_note_deletion(struct yield *yield, int64_t bytes)
{
	yield->pictures++;
	yield->bytes += bytes;
}

static int look(struct yield *yield, const struct volume *volume)
{
	struct space space;

	TRY(volume_measure(volume, (struct margin){ 0 }, &space));
	yield_observe(yield, space.free);
	return 0;
}

int yield_allows_deletion(struct yield *yield, const struct volume *volume)
{
	msec_t now = clock_since_boot();

	if (yield->pictures >= ON_TRUST)
		TRY(look(yield, volume));
	if (yield->pictures >= ON_TRUST && !yield->retry_at) {
		volume_await_deletions(volume);
		TRY(look(yield, volume));
	}
	if (yield->pictures < ON_TRUST)
		return true;

	/* Now and then, one more shows whether that has changed. */
	bool may_retry = yield->retry_at && now >= yield->retry_at;
	if (may_retry || !yield->retry_at)
		yield->retry_at = now + backoff_next(&yield->pause);
	if (may_retry)
		yield->bytes = 0;
	return may_retry;
}
