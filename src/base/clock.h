/* Clocks. Settings and dates count milliseconds; the runtime and the kernel, nanoseconds. */
#pragma once

#include <evtask.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef int64_t msec_t;
typedef int64_t nsec_t;

/* SECOND and MINUTE are libevtask's, as is FOREVER, which serves for either unit. */
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

#define NSEC_PER_MSEC ((nsec_t)1000000)
#define NSEC_PER_SEC ((nsec_t)1000000000)

static inline nsec_t nsec_from_msec(msec_t ms)
{
	nsec_t ns;

	if (__builtin_mul_overflow(ms, NSEC_PER_MSEC, &ns))
		return ms < 0 ? -FOREVER : FOREVER;
	return ns;
}

/* A moment on the wall clock, with the offset from UTC that held then. */
struct date {
	msec_t unix_ms;
	int32_t utc_offset; /* seconds east */
};

struct date_text {
	char text[40];
};

nsec_t clock_monotonic(void);
msec_t clock_wall(void);

/* Unlike the monotonic clock, this clock runs on while the board is suspended. */
msec_t clock_since_boot(void);

/* Whether the kernel takes the wall clock to be kept right, as by NTP. False once the clock has
 * been set. */
bool clock_is_synchronized(void);

static inline msec_t msec_from_timespec(struct timespec time)
{
	return time.tv_sec * SECOND + time.tv_nsec / NSEC_PER_MSEC;
}

struct date date_from_unix(msec_t unix_ms);

/* How far the local clock is ahead of UTC at that moment. */
static inline msec_t utc_offset_at(msec_t unix_ms)
{
	return date_from_unix(unix_ms).utc_offset * SECOND;
}

/* The local date at that moment, in days since 1 January 1970. */
int64_t local_day_of(msec_t unix_ms);

/* When the local clock first shows that many milliseconds since 1970. A time that daylight saving
 * skips goes by the old clock. */
msec_t unix_from_local(msec_t shown);

/* The calendar and clock as they read at that moment. */
struct tm date_local(struct date date);

/* 2026-12-25T17:21:03.250+01:00 */
struct date_text date_rfc3339(struct date date);
