#include "web/throttle.h"

#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "web/address.h"

/* FNV-1a */
static uint64_t hash(const void *data, size_t size)
{
	uint64_t value = UINT64_C(0xcbf29ce484222325);

	for (const uint8_t *byte = data; size-- > 0; byte++)
		value = (value ^ *byte) * UINT64_C(0x100000001b3);
	return value;
}

/* With IPv6, one machine can use every address of its network. */
static struct bucket *bucket_of(struct throttle *throttle, struct in6_addr host)
{
	size_t size = IN6_IS_ADDR_V4MAPPED(&host) ? sizeof(host) : sizeof(host) / 2;

	return &throttle->buckets[hash(&host, size) % THROTTLE_BUCKETS];
}

static void report(struct bucket *bucket, struct in6_addr host)
{
	if (!bucket->is_reported)
		log_warning("Web: %s keeps sending wrong tokens, and now gets one try every %s.",
			    host_format(host).text, duration_format(GUESS_INTERVAL).text);
	bucket->is_reported = true;
}

enum verdict throttle_judge(struct throttle *throttle, struct in6_addr host, const char *guess,
			    bool is_right, msec_t now)
{
	struct bucket *bucket = bucket_of(throttle, host);
	uint64_t guess_hash = hash(guess, strlen(guess));

	/* The check for a repeat comes first, or guesses that are made to collide would be tried
	 * for free. */
	if (guess_hash == bucket->last_wrong)
		return GUESS_WRONG;
	if (bucket->penalty_until - now > (GUESSES_FREE - 1) * GUESS_INTERVAL) {
		report(bucket, host);
		return GUESS_THROTTLED;
	}
	if (is_right)
		return GUESS_RIGHT;

	bucket->is_reported &= bucket->penalty_until > now;
	bucket->penalty_until = MAX(bucket->penalty_until, now) + GUESS_INTERVAL;
	bucket->last_wrong = guess_hash;
	return GUESS_WRONG;
}
