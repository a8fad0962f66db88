/* When the next picture is due. Times are milliseconds since 1970, and the interval must not be
 * off. */
#pragma once

#include "schedule/calendar.h"

#define INTERVAL_OFF 0

struct schedule_settings {
	msec_t interval;
	struct calendar calendar;
};

/* The first time after `now`, and in a window, at which the local clock shows a multiple of the
 * interval; or FOREVER. A window that holds no multiple is due as it opens, if a multiple has
 * passed since the window before. `previous` is the last time that this function gave, or 0: waking
 * a little before it does not make it due twice. */
msec_t schedule_next(const struct schedule_settings *settings, msec_t now, msec_t previous);

/* About how many days from `now` it takes to make that many pictures. The result may be
 * infinite. */
double schedule_days_for(const struct schedule_settings *settings, msec_t now, double pictures);
