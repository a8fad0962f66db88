/* When the next picture is due, through jumps of the clock.
 *
 * What is due goes by the wall clock, which may jump. The spacing of pictures goes by a steady
 * clock, which cannot. */
#pragma once

#include "schedule/schedule.h"

struct clocks {
	msec_t wall;
	msec_t steady;
};

/* Zero it first. */
struct plan {
	struct schedule_settings schedule;
	msec_t due;  /* by the wall clock; FOREVER if no picture is */
	msec_t skew; /* between the two clocks, when `due` was last known to be right */
	bool has_picture;
	msec_t last_began; /* by the steady clock */
};

/* Plans by `schedule` as if camd had just started, but for a picture that was taken a short while
 * ago. */
void plan_afresh(struct plan *plan, struct clocks now);

/* The same for a new schedule, at a reload or a switch of profile. It neither loses a picture that
 * is due, nor takes one just before the next is. If `begins` lies ahead, none is due before that.
 */
void plan_change_schedule(struct plan *plan, const struct schedule_settings *schedule,
			  msec_t begins, struct clocks now);

/* For when the wall clock has been set. Returns the clock's step if it forced a fresh plan, or else
 * 0. */
msec_t plan_follow_clock(struct plan *plan, struct clocks now);

void plan_begin_picture(struct plan *plan, struct clocks now);

/* Plans the next picture. Times that have passed during the last picture are skipped rather than
 * made up for in a burst, and the result is how many. */
uint64_t plan_end_picture(struct plan *plan, struct clocks now);
