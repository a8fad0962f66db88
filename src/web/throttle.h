/* Slows the guessing of tokens. A host that has guessed wrong too often is not listened to for a
 * while: merely delaying the "no" would not help, since a guesser need not wait for it. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

#include "base/clock.h"

#define GUESSES_FREE 10
#define GUESS_INTERVAL (6 * SECOND)

/* Hosts share the buckets by a hash, which caps the guesses however many addresses are used. */
#define THROTTLE_BUCKETS 256

/* Zero it first. */
struct throttle {
	struct bucket {
		msec_t penalty_until; /* each wrong guess extends it */
		uint64_t last_wrong;  /* a hash */
		bool is_reported;
	} buckets[THROTTLE_BUCKETS];
};

enum verdict {
	GUESS_RIGHT,
	GUESS_WRONG,
	GUESS_THROTTLED, /* the host must wait */
};

/* Judges a guess by `host`. Repeating a wrong guess, as a forgotten scraper does, costs nothing.
 * `now` is on a monotonic clock. */
enum verdict throttle_judge(struct throttle *throttle, struct in6_addr host, const char *guess,
			    bool is_right, msec_t now);
