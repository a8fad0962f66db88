/* Tells a press, a double press and a hold apart. All its times are the kernel's stamps, so it
 * makes no difference how late it is told. */
#pragma once

#include "base/clock.h"

enum gesture {
	GESTURE_NONE,
	GESTURE_PRESS,
	GESTURE_DOUBLE,
	GESTURE_HOLD,
	GESTURE_COUNT,
};

/* Zero it, and set the first three fields. */
struct gestures {
	nsec_t double_time; /* 0 if there are no double presses */
	nsec_t hold_time;   /* 0 if there are no holds */
	nsec_t cooldown;

	enum {
		PHASE_IDLE, /* or in a press that has had its effect */
		PHASE_DOWN,
		PHASE_BETWEEN,
	} phase;
	nsec_t since;
	nsec_t cool_at[GESTURE_COUNT];
};

/* When a gesture will be complete if the button stays as it is, or FOREVER. */
nsec_t gestures_deadline(const struct gestures *gestures);

/* The button has stayed as it is until then. */
enum gesture gestures_advance(struct gestures *gestures, nsec_t time);

/* The button has changed. Call gestures_advance() with that time first. */
enum gesture gestures_change(struct gestures *gestures, bool is_down, nsec_t time);
