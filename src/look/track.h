/* Follows movers from frame to frame, to know how long each has moved. */
#pragma once

#include "base/clock.h"
#include "look/patch.h"

#define TRACKS_MAX 32

enum stop_state {
	STOP_UNSURE,
	STOP_RESTING,
	STOP_JUST_LEFT,
};

struct track {
	struct box box;
	size_t covered;
	msec_t seen, lasted;
	msec_t leap_time;	/* adds to `lasted` if the mover goes on at its speed */
	float speed_x, speed_y; /* in cells a millisecond */

	/* For a place where the mover may have come to rest. */
	enum stop_state stop;
	float level, offset; /* from the background; both are sums over the box */
};

/* Zero it to forget all movers. */
struct tracker {
	msec_t time, time_before;
	struct tracks {
		struct track list[TRACKS_MAX];
		size_t count;
	} now, before;
	struct tracks stops; /* where movers may have come to rest */
};

/* Comes before the movers of each frame. The comparison's maps have that size. */
void tracker_begin_frame(struct tracker *tracker, msec_t time, const struct comparison *comparison,
			 struct resolution size);

/* Returns how long the mover is known to have moved: 0 for a new one. */
msec_t tracker_add(struct tracker *tracker, const struct patch *patch);
