#include "schedule/schedule.h"

#include <math.h>

#include "base/macros.h"

/* In an estimate, one day stands for this many days. */
#define STRIDE 14
#define STRIDES_PER_YEAR 26

static msec_t multiple_after(msec_t time, msec_t offset, msec_t interval)
{
	msec_t past = ((time + offset) % interval + interval) % interval;

	return time - past + interval;
}

static msec_t next_multiple(msec_t now, msec_t interval)
{
	msec_t offset = utc_offset_at(now);
	msec_t next = multiple_after(now, offset, interval);
	msec_t new_offset = utc_offset_at(next);
	if (new_offset == offset)
		return next;

	/* Daylight saving begins or ends first: take the first multiple by the new clock. */
	next = multiple_after(now, new_offset, interval);
	return utc_offset_at(next) == new_offset ? next : next + interval;
}

static msec_t last_multiple(msec_t now, msec_t interval)
{
	msec_t last = multiple_after(now, utc_offset_at(now), interval) - interval;

	return MIN(now, last + utc_offset_at(now) - utc_offset_at(last));
}

/* When the picture of that multiple is taken: then, or in the next window. */
static msec_t due_for(const struct schedule_settings *settings, msec_t multiple)
{
	struct window window = calendar_window(&settings->calendar, multiple);

	if (window.opens <= multiple)
		return multiple;
	if (window.opens == FOREVER)
		return FOREVER;

	msec_t first = next_multiple(window.opens - 1, settings->interval);
	return first < window.closes ? first : window.opens;
}

msec_t schedule_next(const struct schedule_settings *settings, msec_t now, msec_t previous)
{
	if (previous > now && previous - now < settings->interval)
		now = previous;

	msec_t postponed = due_for(settings, last_multiple(now, settings->interval));
	return postponed > now ? postponed
			       : due_for(settings, next_multiple(now, settings->interval));
}

/* The daily average for a week whose days all have the hours of the day of `time`. */
static double pictures_per_day(const struct schedule_settings *settings, msec_t time)
{
	struct window windows[SPANS_MAX];
	size_t count = calendar_day(&settings->calendar, time, windows);
	int days_on = 7 - __builtin_popcount(settings->calendar.days_off);
	double interval = (double)settings->interval;
	double pictures = 0;

	for (size_t i = 0; i < count; i++)
		pictures += MAX((double)(windows[i].closes - windows[i].opens) / interval, 1);
	return MIN(pictures * days_on / 7, DAY / interval);
}

double schedule_days_for(const struct schedule_settings *settings, msec_t now, double pictures)
{
	double made = 0;

	for (int day = 0; day < STRIDES_PER_YEAR * STRIDE; day += STRIDE) {
		double daily = pictures_per_day(settings, now + day * DAY);

		if (made + daily * STRIDE > pictures)
			return day + (pictures - made) / daily;
		made += daily * STRIDE;
	}
	return made > 0 ? pictures / made * STRIDES_PER_YEAR * STRIDE : INFINITY;
}
