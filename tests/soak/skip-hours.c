/* Preloaded into camd, this gives it a calendar that the soak turns. The wall clock begins at a
 * noon, and each SIGRTMIN steps it to the next midnight or noon, as NTP would. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/timerfd.h>
#include <sys/timex.h>
#include <time.h>

#define FIRST_NOON 1906545600 /* of 1 June 2030, UTC */
#define HALF_DAY (12L * 60 * 60)
#define DESCRIPTORS 256

static int (*read_real_clock)(clockid_t clock, struct timespec *ret);
static atomic_long shift;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the headers' are reserved */
int clock_gettime(clockid_t clock, struct timespec *ret)
{
	/* Another library's constructor may come before ours. */
	if (!read_real_clock)
		read_real_clock = dlsym(RTLD_NEXT, "clock_gettime");

	int r = read_real_clock(clock, ret);

	if (clock == CLOCK_REALTIME)
		ret->tv_sec += shift;
	return r;
}

int adjtimex(struct timex *state)
{
	state->maxerror = 0;
	return TIME_OK;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static time_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return time.tv_sec;
}

/* The kernel tells of a step through timerfds, and camd has those for nothing else. */
static void step(int signal)
{
	int saved = errno;

	(void)signal;
	shift += HALF_DAY - now() % HALF_DAY;
	for (int fd = 0; fd < DESCRIPTORS; fd++)
		timerfd_settime(fd, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL);
	errno = saved;
}

__attribute__((constructor)) static void begin(void)
{
	shift = FIRST_NOON - now();
	sigaction(SIGRTMIN, &(struct sigaction){ .sa_handler = step, .sa_flags = SA_RESTART },
		  NULL);
}
