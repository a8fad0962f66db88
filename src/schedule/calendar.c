/* A `day` here is a local date, counted from 1 January 1970. */
#include "schedule/calendar.h"

#include "base/macros.h"

/* A window may close on the next day, and the sun and an offset can move it past one more. */
#define DAYS_BACK 3

/* They can also make a window open before its day. */
#define DAYS_EARLY 2

/* Long enough for a polar night to end. */
#define DAYS_AHEAD 380

static msec_t time_of(const struct calendar *calendar, struct mark mark, int64_t day)
{
	if (mark.anchor == ANCHOR_CLOCK)
		return unix_from_local(day * DAY + mark.offset);

	msec_t midday = unix_from_local(day * DAY + 12 * HOUR);
	return mark.offset + (mark.anchor == ANCHOR_SUNRISE ? sun_rise(calendar->location, midday)
							    : sun_set(calendar->location, midday));
}

static size_t list_windows(const struct calendar *calendar, int64_t day, struct window *ret)
{
	static const struct hours all_day = { 1, { { .ends_next_day = true } } };
	const struct hours *hours = calendar->hours.count > 0 ? &calendar->hours : &all_day;
	size_t count = 0;

	for (const struct span *span = hours->spans; span < hours->spans + hours->count; span++) {
		struct window window = {
			.opens = time_of(calendar, span->from, day),
			.closes = time_of(calendar, span->until, day + span->ends_next_day),
		};

		if (window.opens < window.closes)
			ret[count++] = window;
	}
	return count;
}

static bool is_day_off(const struct calendar *calendar, int64_t day)
{
	/* Day 0 was a Thursday. */
	return calendar->days_off >> (day % 7 + 7 + 3) % 7 & 1;
}

bool hours_follow_sun(const struct hours *hours)
{
	for (const struct span *span = hours->spans; span < hours->spans + hours->count; span++)
		if (span->from.anchor != ANCHOR_CLOCK || span->until.anchor != ANCHOR_CLOCK)
			return true;
	return false;
}

static struct window find_window(const struct calendar *calendar, msec_t time, int days_ahead)
{
	if (calendar_is_always_open(calendar))
		return (struct window){ -FOREVER, FOREVER };

	struct window first = { FOREVER, FOREVER };
	int64_t today = local_day_of(time);
	int64_t last_day = today + days_ahead;

	for (int64_t day = today - DAYS_BACK; day <= last_day && first.opens > time; day++) {
		struct window windows[SPANS_MAX];
		size_t count = is_day_off(calendar, day) ? 0 : list_windows(calendar, day, windows);

		for (size_t i = 0; i < count; i++)
			if (windows[i].closes > time && windows[i].opens < first.opens) {
				first = windows[i];
				/* A window of the next day may open on the evening before. */
				last_day = day + 1;
			}
	}
	return first;
}

struct window calendar_window(const struct calendar *calendar, msec_t time)
{
	return find_window(calendar, time, DAYS_AHEAD);
}

bool calendar_is_open(const struct calendar *calendar, msec_t time)
{
	return find_window(calendar, time, DAYS_EARLY).opens <= time;
}

bool calendar_follow(const struct calendar *calendar, msec_t time, struct window *window)
{
	if (window->closes <= time)
		*window = calendar_window(calendar, time);
	return window->opens <= time;
}

msec_t calendar_last_open(const struct calendar *calendar, msec_t from, msec_t until)
{
	if (calendar_is_always_open(calendar))
		return until;

	msec_t last = from;
	for (int64_t day = local_day_of(until) + DAYS_EARLY; day >= local_day_of(last) - DAYS_BACK;
	     day--) {
		struct window windows[SPANS_MAX];
		size_t count = is_day_off(calendar, day) ? 0 : list_windows(calendar, day, windows);

		for (size_t i = 0; i < count; i++)
			if (windows[i].opens < until)
				last = MAX(last, MIN(windows[i].closes, until));
	}
	return last;
}

msec_t calendar_open_time(const struct calendar *calendar, msec_t from, msec_t until)
{
	msec_t total = 0;

	while (from < until) {
		struct window window = calendar_window(calendar, from);

		if (window.opens < until)
			total += MIN(window.closes, until) - MAX(window.opens, from);
		from = window.closes;
	}
	return total;
}

size_t calendar_day(const struct calendar *calendar, msec_t time, struct window ret[SPANS_MAX])
{
	return list_windows(calendar, local_day_of(time), ret);
}
