/* The clock by which pictures age. The wall clock will not do: a board boots in 1970 and then jumps
 * by decades, or is set a year ahead by mistake. This one counts only time that is known to have
 * passed, so a jump can neither wipe the store nor keep it from ageing.
 *
 * Within a boot that is the time since boot, whether or not camd ran. The time between boots counts
 * only if the kernel had the wall clock synchronized both before and after. All calls block. */
#pragma once

#include "base/clock.h"
#include "store/index/sql.h"

struct age_clock {
	char boot[40];	/* the kernel's id for the boot in which `base` holds */
	msec_t base;	/* the reading, less the time since boot */
	msec_t reading; /* when it was last saved */

	/* A moment at which the wall clock was synchronized. `wall` is 0 if there has been none. */
	struct {
		msec_t wall;
		msec_t reading;
		int64_t highest_id;
	} anchor;
	bool rebooted; /* since the anchor */
};

/* These two load and save the clock, as part of the caller's transaction. */
MUST_CHECK int age_open(struct age_clock *clock, struct sql *sql);
MUST_CHECK int age_save(struct age_clock *clock, struct sql *sql);

msec_t age_now(const struct age_clock *clock);

/* What the clock would read once opened. This writes nothing. */
MUST_CHECK int age_peek(struct sql *sql, msec_t *ret);

/* Catches up on the time between boots, and saves the clock now and then. One gap counts for
 * `longest_gap` at most, since a time server can be wrong too. Call it outside a transaction. */
MUST_CHECK int age_tick(struct age_clock *clock, struct sql *sql, msec_t longest_gap);

/* In SQL: the clock's reading, as it was last saved. */
#define AGE_NOW "(SELECT reading FROM clock)"
