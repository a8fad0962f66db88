/* The job "profile": switches between profiles by the clock. */
#pragma once

#include "capture/capture.h"
#include "schedule/profile.h"
#include "supervise/job.h"

/* Fill in the first two fields, and zero the rest. */
struct profile_switch {
	/* Gives the parts the settings of profile_switch_choose(). It does not wait, and a failure
	 * leaves all as it was. */
	int (*apply)(void *arg);
	void *arg;

	char forced[SECTION_NAME_MAX + 1]; /* see profile_choose() */
	/* Of the settings that the parts have. */
	const struct profiles *profiles;
	struct profile_choice choice;
	/* The next profile is switched to this long before its time, so that the camera and the
	 * light are ready for a picture that is due just then. */
	msec_t lead;
	msec_t began; /* the time of the last such switch, which may thus lie ahead; or 0 */
};

/* What is to be in force now. */
struct profile_choice profile_switch_choose(const struct profile_switch *switcher,
					    const struct profiles *profiles);

/* `name` is a profile's, PROFILE_NONE or PROFILE_AUTO. -ENOENT for any other. */
MUST_CHECK int profile_force(struct profile_switch *switcher, const char *name,
			     struct error *error);

struct profile_handles {
	struct profile_switch *switcher;
	struct capture *capture;
};

extern const struct job_type profile_job;
