/* Runs the real daemon on the virtual clock, against an HTTP server in the same process: each
 * scenario, with each fault, at each place where that can strike.
 *
 *	test-sweep                            a sample of the places
 *	test-sweep list                       the scenarios' names
 *	test-sweep SCENARIO [FAULT]           all the places in one scenario
 *	test-sweep SCENARIO FAULT N/STRIDE    the Nth place, and from there one in so many
 *	test-sweep SCENARIO FAULT N [SECOND]  one run, with its story
 *
 * Threads decide the order of some events, so a failure may move to a neighbouring N.
 *
 * At a wait, the task is cancelled (before or after it is woken), every client hangs up, or SIGTERM
 * comes; a cancel or a signal is then repeated at each later wait. An allocation fails once, for a
 * while or for good. Those of camd, jansson, SQLite and libcurl count, and stacks and threads; the
 * leaks of libev, libjpeg and the C library are left to AddressSanitizer.
 *
 * After each run:
 *   - a cancelled task has ended promptly, and none has outlived the service;
 *   - with the fault lifted, the queue drains by itself, and a commit and a flush succeed;
 *   - the exit status has a cause;
 *   - no memory, stack, thread, descriptor, socket or temporary file is left;
 *   - every file is a whole JPEG, files and index agree, and the server got the same bytes;
 *   - every answer was true;
 *   - if the scenario has a mask, nothing unmasked has reached the disk or a server.
 *
 * For new code, add a script as scenarios.h describes. It sets its scene, calls fault_arm(), and
 * says with EXPECT what happens when no fault strikes. An allocating function of the C library that
 * camd begins to use needs a wrapper in memory.c. */
#include <signal.h>

#include "../unit/support/scratch.h"
#include "instruments.h"
#include "memory.h"
#include "run.h"
#include "scenarios.h"
#include "verdict.h"

/* Of each fault in each scenario. A slow build may ask for less. */
#ifndef SWEEP_SAMPLE
#define SWEEP_SAMPLE 2
#endif

#define FAILURES_SHOWN 3
#define HANG_SECONDS 120

static struct {
	const char *scenario;
	const char *fault;
	unsigned nth;
	unsigned second;
	unsigned stride; /* if set, `nth` is only the first */
	bool is_sample;
} wanted;

static bool wants_one_run(void)
{
	return wanted.nth > 0 && wanted.stride == 0;
}

/* The arguments that repeat the run under way. */
static char current[128];

static void say_where(void)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): it only returns a pointer */
	const char *const parts[] = { "\n", verdict_story(), "Repeat with: test-sweep ", current,
				      "\n" };

	FOR_EACH_CASE (part, parts)
		ignore_result(write(STDERR_FILENO, *part, strlen(*part)));
}

static const int fatal_signals[] = { SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV };

static void on_fatal_signal(int number)
{
	say_where();
	signal(number, SIG_DFL);
	raise(number);
}

/* AddressSanitizer calls this before its report. */
void __asan_on_error(void);

void __asan_on_error(void)
{
	say_where();
}

static unsigned failures;

static struct strikes run(const struct scenario *scenario, struct point point)
{
	text_format(current, sizeof(current), "%s %s %u %u", scenario->name, point.fault->name,
		    point.nth, point.second);
	alarm(HANG_SECONDS);
	run_scenario(scenario, point);
	alarm(0);
	failures += !verdict_is_clean();
	if (wants_one_run() || (!verdict_is_clean() && failures <= FAILURES_SHOWN))
		say_where();
	return fault_strikes();
}

/* Returns how many second strikes there were. */
static unsigned sweep_second(const struct scenario *scenario, struct point point)
{
	/* A sample tries one, and a different one for each N. */
	point.second = wanted.is_sample ? 1 + point.nth % 3 : 1;
	if (wanted.is_sample)
		return run(scenario, point).second;
	while (run(scenario, point).second)
		point.second++;
	return point.second - 1;
}

/* `sites` is how many a run without the fault has reached. */
static void sweep_fault(const struct scenario *scenario, const struct fault *fault, unsigned sites)
{
	unsigned stride =
		wanted.is_sample ? sites / SWEEP_SAMPLE + 1 : wanted.stride ?: fault->stride ?: 1;
	unsigned firsts = 0;
	unsigned seconds = 0;

	assert_that(sites > 0, "no place for the fault %s was counted", fault->name);
	/* Starting apart, the samples of two faults fall on different sites. */
	struct point point = { fault,
			       .nth = wanted.nth ?: 1 + (unsigned)(fault - faults) * 37 % stride };
	/* The count varies a little, so the full sweep goes on for as long as the fault strikes. */
	for (bool struck = false; point.nth <= sites || (struck && !wanted.is_sample);
	     point.nth += stride) {
		struck = run(scenario, point).first;
		firsts += struck;
		if (struck && fault->strike_again)
			seconds += sweep_second(scenario, point);
	}
	print_message("%-16s %-18s %5u of about %5u points, and %5u second strikes\n",
		      scenario->name, fault->name, firsts, sites, seconds);
}

static void sweep_scenario(void **state)
{
	struct strikes counted = { 0 };
	unsigned swept = 0;

	/* cmocka would carry on after a crash, from inside a task and with threads still running.
	 */
	FOR_EACH_CASE (number, fatal_signals)
		signal(*number, on_fatal_signal);
	failures = 0;
	if (!wants_one_run())
		counted = run(*state, (struct point){ .fault = faults });
	for (const struct fault *fault = faults; fault->name; fault++) {
		if (wanted.fault && !text_equal(wanted.fault, fault->name))
			continue;
		swept++;
		if (wants_one_run())
			run(*state, (struct point){ fault, wanted.nth, wanted.second });
		else
			sweep_fault(*state, fault, counted.sites[fault->site]);
	}
	assert_that(swept > 0, "there is no fault %s", wanted.fault);
	assert_that(failures == 0, "%u runs failed", failures);
}

static void read_arguments(int count, char **arguments)
{
	const char *slash = count > 3 ? strchr(arguments[3], '/') : NULL;

	wanted.stride = slash ? (unsigned)strtoul(slash + 1, NULL, 10) : 0;
	wanted.is_sample = count < 2;
	wanted.scenario = count > 1 ? arguments[1] : NULL;
	wanted.fault = count > 2 ? arguments[2] : NULL;
	wanted.nth = count > 3 ? (unsigned)strtoul(arguments[3], NULL, 10) : 0;
	wanted.second = count > 4 ? (unsigned)strtoul(arguments[4], NULL, 10) : 0;
}

int main(int argc, char **argv)
{
	CLEANUP(freep) struct CMUnitTest *tests = calloc(scenario_count(), sizeof(*tests));
	size_t count = 0;

	if (argc == 2 && text_equal(argv[1], "list")) {
		for (size_t i = 0; i < scenario_count(); i++)
			puts(scenario_at(i)->name);
		return EXIT_SUCCESS;
	}
	read_arguments(argc, argv);
	for (size_t i = 0; i < scenario_count(); i++) {
		const struct scenario *each = scenario_at(i);

		if (text_equal(wanted.scenario ?: each->name, each->name))
			tests[count++] =
				(struct CMUnitTest){ each->name, sweep_scenario, scratch_enter,
						     scratch_leave, (void *)each };
	}
	if (count == 0) {
		fprintf(stderr, "There is no scenario %s.\n", wanted.scenario);
		return EXIT_FAILURE;
	}

	/* camd must talk to the sweep's own server and to nobody else. */
	setenv("no_proxy", "*", true);
	unsetenv("NOTIFY_SOCKET");
	setenv("PATH", ".:/usr/bin:/bin", true); /* for the stand-in for ffmpeg */
	memory_hook_libraries();
	if (!wants_one_run() && test_instruments() > 0)
		return EXIT_FAILURE;
	return _cmocka_run_group_tests("sweep", tests, count, NULL, NULL);
}
