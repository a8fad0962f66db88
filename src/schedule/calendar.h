/* The hours and days in which pictures are taken. Times are milliseconds since 1970. */
#pragma once

#include <stddef.h>

#include "schedule/sun.h"

#define SPANS_MAX 8

enum anchor {
	ANCHOR_CLOCK, /* the offset is what the local clock shows */
	ANCHOR_SUNRISE,
	ANCHOR_SUNSET,
};

struct mark {
	enum anchor anchor;
	msec_t offset;
};

/* A span belongs to the day on which it begins. */
struct span {
	struct mark from;
	struct mark until;
	bool ends_next_day;
};

struct hours {
	size_t count; /* 0 for all day */
	struct span spans[SPANS_MAX];
};

/* A zeroed calendar is always open. */
struct calendar {
	struct hours hours;
	uint8_t days_off;	  /* bit 0 is Monday */
	struct location location; /* NaN where it was not given */
};

/* A span on one day. `closes` is the first moment outside it. */
struct window {
	msec_t opens;
	msec_t closes;
};

bool hours_follow_sun(const struct hours *hours);

static inline bool calendar_is_always_open(const struct calendar *calendar)
{
	return calendar->hours.count == 0 && calendar->days_off == 0;
}

/* The window that holds `time`, or else the next. If there is none within a year, it opens and
 * closes at FOREVER. */
struct window calendar_window(const struct calendar *calendar, msec_t time);

bool calendar_is_open(const struct calendar *calendar, msec_t time);

/* The same for many times in their order. *window is zeroed at first, and then keeps the window
 * that holds the time or comes next, so that each is worked out once. */
bool calendar_follow(const struct calendar *calendar, msec_t time, struct window *window);

/* The end of the last open time between the two, or `from` if there is none. */
msec_t calendar_last_open(const struct calendar *calendar, msec_t from, msec_t until);

/* How much of the time from `from` to `until` lies in windows. */
msec_t calendar_open_time(const struct calendar *calendar, msec_t from, msec_t until);

/* Fills in the windows of the local day of `time`, even if it is a day off. Returns how many. */
size_t calendar_day(const struct calendar *calendar, msec_t time, struct window ret[SPANS_MAX]);
