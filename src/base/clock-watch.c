#include "base/clock-watch.h"

#include <stdint.h>
#include <sys/timerfd.h>

#include "base/cleanup.h"
#include "base/error.h"

int clock_watch_open(void)
{
	/* The kernel cancels even a timer that is not running, and a stopped timer has no expiry to
	 * overflow in 2038. */
	static const struct itimerspec never;
	CLEANUP(closep) int fd = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);

	if (fd < 0 ||
	    timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL) < 0)
		return last_error();
	return take_fd(&fd);
}

void clock_watch_clear(int fd)
{
	uint64_t expirations;

	ignore_result(read(fd, &expirations, sizeof(expirations)));
}
