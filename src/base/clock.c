#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/timex.h>

static nsec_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

nsec_t clock_monotonic(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

msec_t clock_wall(void)
{
	return read_clock(CLOCK_REALTIME) / NSEC_PER_MSEC;
}

msec_t clock_since_boot(void)
{
	return read_clock(CLOCK_BOOTTIME) / NSEC_PER_MSEC;
}

bool clock_is_synchronized(void)
{
	struct timex state = { 0 };

	/* maxerror is 16 s once the clock is set, and grows to 16 s without NTP updates. */
	return adjtimex(&state) >= 0 && state.maxerror < 16000000;
}

struct date date_from_unix(msec_t unix_ms)
{
	time_t seconds = (time_t)(unix_ms / SECOND);
	struct tm local = { 0 };

	localtime_r(&seconds, &local);
	return (struct date){ .unix_ms = unix_ms, .utc_offset = (int32_t)local.tm_gmtoff };
}

int64_t local_day_of(msec_t unix_ms)
{
	msec_t shown = unix_ms + utc_offset_at(unix_ms);

	return shown / DAY - (shown % DAY < 0);
}

/* mktime() goes either way where the clocks change, and takes up a changed time zone. */
msec_t unix_from_local(msec_t shown)
{
	msec_t before = utc_offset_at(shown - DAY);
	msec_t after = utc_offset_at(shown + DAY);
	bool has_changed = before != after && utc_offset_at(shown - before) == after &&
			   utc_offset_at(shown - after) == after;

	return shown - (has_changed ? after : before);
}

struct tm date_local(struct date date)
{
	time_t seconds = (time_t)(date.unix_ms / SECOND + date.utc_offset);
	struct tm local = { 0 };

	gmtime_r(&seconds, &local);
	return local;
}

struct date_text date_rfc3339(struct date date)
{
	struct date_text out;
	struct tm local = date_local(date);
	size_t length = strftime(out.text, sizeof(out.text), "%Y-%m-%dT%H:%M:%S", &local);
	int minutes = abs(date.utc_offset) / 60;

	snprintf(out.text + length, sizeof(out.text) - length, ".%03d%c%02d:%02d",
		 (int)(date.unix_ms % SECOND), date.utc_offset < 0 ? '-' : '+', minutes / 60,
		 minutes % 60);
	return out;
}
