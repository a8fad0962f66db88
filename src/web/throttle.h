/* Slows the guessing of tokens. A host that has guessed wrong too often is not listened to for a
 * while: merely delaying the "no" would not help, since a guesser need not wait for it. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

#include "base/clock.h"

#define GUESSES_FREE 10
#define GUESS_INTERVAL (6 * SECOND)

/* Hosts share these by a hash, so no number of addresses buys more guesses than all of them give.
 */
#define THROTTLE_BUCKETS 256

/* It starts zeroed. */
struct throttle {
	struct bucket {
		msec_t penalty_until; /* each wrong guess puts this off */
		uint64_t last_wrong;  /* a hash */
		bool is_reported;
	} buckets[THROTTLE_BUCKETS];
};

enum verdict {
	GUESS_RIGHT,
	GUESS_WRONG,
	GUESS_THROTTLED, /* the host must wait */
};

/* What to tell `host` of a guess. Repeating a wrong one, as a forgotten scraper does, costs
 * nothing. `now` is on a monotonic clock. */
enum verdict throttle_judge(struct throttle *throttle, struct in6_addr host, const char *guess,
			    bool is_right, msec_t now);
