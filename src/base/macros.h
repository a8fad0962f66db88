/* The few idioms that all of camd is written in. */
#pragma once

#include <evtask.h> /* for TRY, CLEANUP and CONTAINER_OF, which need none of the library */
#include <stddef.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Drops a result on purpose. A cast to void does not satisfy gcc. */
static inline void ignore_result(long long result)
{
	(void)result;
}
