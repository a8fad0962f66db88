/* Evidence that the wall clock is wrong. Any thread may ask, and nothing here blocks. */
#pragma once

#include <stdlib.h>

#include "base/clock.h"

/* 2026-01-01. camd is no older, so a clock that reads less is wrong. */
#define EARLIEST_TIME (1767225600 * SECOND)

/* A smaller step does not count as setting the clock. */
#define CLOCK_STEP_MIN (2 * SECOND)

struct wall_clock {
	msec_t began; /* wall_clock_boot_time(), when last read */
	msec_t floor; /* a time that the clock showed while synchronized, or 0 */
	/* The clock was found to be behind. Running past `floor` does not make it right. */
	bool is_behind;
};

/* When the board booted, by the wall clock. Only setting the wall clock changes the result. */
static inline msec_t wall_clock_boot_time(void)
{
	return clock_wall() - clock_since_boot();
}

static inline bool wall_clock_was_set(const struct wall_clock *clock)
{
	return llabs(wall_clock_boot_time() - clock->began) > CLOCK_STEP_MIN;
}

static inline bool wall_clock_is_wrong(const struct wall_clock *clock)
{
	msec_t now = clock_wall();
	bool is_behind =
		now < clock->floor - MINUTE || (clock->is_behind && !wall_clock_was_set(clock));

	return now < EARLIEST_TIME || (is_behind && !clock_is_synchronized());
}
