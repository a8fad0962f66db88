#include "fake-clock.h"

#include <stdatomic.h>

#include "wrap.h"

WRAP_LIBC(clock_gettime);

static _Atomic nsec_t now = 1000 * NSEC_PER_SEC;

int wrap_clock_gettime(clockid_t clock, struct timespec *ret)
{
	nsec_t time = now;

	if (clock == CLOCK_REALTIME)
		time += 1798200000 * NSEC_PER_SEC; /* so that camd does not take it for wrong */
	*ret = (struct timespec){ .tv_sec = (time_t)(time / NSEC_PER_SEC),
				  .tv_nsec = (long)(time % NSEC_PER_SEC) };
	return 0;
}

void fake_clock_advance(nsec_t duration)
{
	now += duration;
}
