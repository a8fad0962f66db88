/* A long-lived task. If it fails it is run again after a pause; if a user cancels it, it stays
 * cancelled until it is started. */
#pragma once

#include "base/backoff.h"
#include "base/problem.h"
#include "base/tasks.h"

struct unit {
	char name[TASK_NAME_SIZE];
	int (*run)(void *arg, struct error *error);
	void *arg;
	struct task_event *news; /* pulsed when its state changes */
	bool says_when_ready;	 /* with unit_ready(); otherwise it is ready as it begins */

	struct task_group *home; /* that its task is spawned into, unless it is a member */
	struct unit *group;	 /* whose task is this one's parent, or NULL */
	struct unit *members;
	size_t member_count;
	struct task_event members_changed;

	bool wanted;
	bool is_paused;
	bool is_ready;
	uint64_t failures;	   /* of all that have had this place */
	struct task_event try_now; /* pulsed to end the pause after a failure */
	struct task *task;
	struct problem failure;
	struct backoff backoff;
	struct task_timer recovered;
};

/* `run` should return only with an error or when cancelled. The unit is wanted, and paused. */
void unit_init(struct unit *unit, const char *name, int (*run)(void *arg, struct error *error),
	       void *arg, struct task_event *news);

/* A unit whose task runs the members as its children. They come and go: one that is not in use has
 * no `run`. */
void unit_init_group(struct unit *group, const char *name, struct unit *members, size_t count,
		     struct task_event *news);

/* Puts the unit out of use. Its task must have ended. */
void unit_clear(struct unit *unit);

/* For a reload: ends the task without waiting, and keeps it from starting, but leaves alone whether
 * the unit is wanted. */
void unit_pause(struct unit *unit);
MUST_CHECK int unit_resume(struct unit *unit);

/* Has a unit that failed try again now. Waits until it is ready, fails or is cancelled. */
MUST_CHECK int unit_try_now(struct unit *unit);

/* Lends a task of the unit or of its group that is still cleaning up after a cancel, or NULL. */
struct task *unit_find_cleanup(const struct unit *unit);

/* Starts the unit with its members, or a member with its group. There must be no such cleanup. */
MUST_CHECK int unit_start(struct unit *unit);

/* For its task to call once it has what it needs. Until then an earlier failure stands, however
 * long the try takes. */
void unit_ready(struct unit *unit);

/* Does not wait, and never cuts a cleanup short. */
void unit_cancel(struct unit *unit);

enum task_state unit_state(const struct unit *unit);

/* The problem that a cancelled unit is, with its remedy. */
void unit_describe_cancel(const struct unit *unit, struct error *ret);
