#include "jobs/profile.h"

#include <strings.h>

#include "base/clock-watch.h"

/* Returns when the next profile should take over, or earlier if the clock was set. A picture
 * belongs to the profile in whose hours it is due, so the switch waits for the last such picture.
 */
static int await_switch(const struct profile_handles *handles, int clock_watch)
{
	struct profile_switch *switcher = handles->switcher;
	msec_t until = switcher->choice.until;
	msec_t earliest = MAX(until - switcher->lead, switcher->began);

	/* Even with no change in sight, one may come into sight. */
	int r = WAIT_FOR_MS(MIN(earliest - clock_wall(), DAY),
			    task_wait_fd(clock_watch, TASK_READABLE, "the next profile's time"));
	if (r >= 0)
		switcher->began = 0;
	if (r != -ETIME || clock_wall() < earliest)
		return r;
	TRY(capture_await_gap(handles->capture, until));
	if (clock_wall() >= earliest)
		switcher->began = until;
	return 0;
}

static int run_profile(struct job *job, void *handles, struct error *error)
{
	struct profile_switch *switcher = ((struct profile_handles *)handles)->switcher;
	CLEANUP(closep) int clock_watch = clock_watch_open();

	TRY(error_about(error, clock_watch, "Profiles cannot watch the clock"));
	for (;;) {
		clock_watch_clear(clock_watch);
		TRY(error_about(error, switcher->apply(switcher->arg),
				"Cannot switch the profile"));
		job_ready(job);
		ignore_result(WAIT_UNLESS(job_reloaded(job), await_switch(handles, clock_watch)));
		if (task_is_unwinding())
			return -ECANCELED;
	}
}

static int check_profile(const void *handles, struct error *words)
{
	char choice[128];

	profile_describe(&((const struct profile_handles *)handles)->switcher->choice, choice,
			 sizeof(choice));
	return FAIL(words, 0, "In force is %s.", choice);
}

const struct job_type profile_job = { run_profile, check_profile, .follows_reloads = true };

struct profile_choice profile_switch_choose(const struct profile_switch *switcher,
					    const struct profiles *profiles)
{
	return profile_choose(profiles, switcher->forced, MAX(clock_wall(), switcher->began));
}

int profile_force(struct profile_switch *switcher, const char *name, struct error *error)
{
	const struct profiles *profiles = switcher->profiles;
	struct profile_switch before = *switcher;

	if (profiles->count == 0)
		return FAIL(error, -ENOENT,
			    "There are no profiles. camd-profiles(7) says how to add one.");
	if (!profile_find(profiles, name) && strcasecmp(name, PROFILE_AUTO) != 0 &&
	    strcasecmp(name, PROFILE_NONE) != 0) {
		FAIL(error, 0, "There is no profile \"%.64s\". Choose from ", name);
		for (size_t i = 0; i < profiles->count; i++)
			text_append(error->text, sizeof(error->text), "%s, ",
				    profiles->items[i].name);
		text_append(error->text, sizeof(error->text),
			    PROFILE_NONE " and " PROFILE_AUTO ".");
		return -ENOENT;
	}
	text_copy(switcher->forced, sizeof(switcher->forced), name);
	switcher->began = 0;
	int r = switcher->apply(switcher->arg);
	if (r < 0)
		*switcher = before;
	return r;
}
