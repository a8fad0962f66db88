/* All of camd's parts, in their one owner. Only daemon.c, parts.c, jobs.c and reload.c see the
 * struct: each part is given the handles that it needs. */
#pragma once

#include "api/api.h"
#include "control/listener.h"
#include "daemon/notify.h"
#include "daemon/reread.h"
#include "daemon/signals.h"
#include "status/handles.h"

/* How long a start or a reload waits for a slow disk. camd has to answer even if it is stuck. */
#define DISK_TIMEOUT (2 * SECOND)

struct daemon {
	struct config *config;	     /* a reference to the present one */
	const struct config *active; /* the same, under the profile that is in force */
	struct rereader rereader;
	struct listener listener;
	struct notifier notifier;
	struct signals signals;
	struct control *control;
	struct error error;

	/* Every task but main's own few is in one of these, or in a group of such a task. */
	struct task_group running;  /* a stop cancels them */
	struct task_group promised; /* they are shielded, and get the grace */
	struct stop stop;
	struct task_timer cleanup_limit;

	struct store *store;
	struct capture *capture;
	struct budget *budget;
	struct uplinks *uplinks;
	struct supervisor *supervisor;
	struct picture_figures figures;
	struct pipeline pipeline;
	struct commits commits;
	struct motion motion;
	struct film_maker film_maker;
	struct power power;
	struct profile_switch profile_switch;
	struct events events;
	struct heartbeat_figures heartbeat;
	struct health health;
	struct hooks hooks;
	struct reloader reloader;
	struct api api;
};

/* daemon.c. Only the main task calls these. */

/* Opens the store and starts the jobs. -ESHUTDOWN if a stop was asked for first. */
MUST_CHECK int daemon_start(struct daemon *daemon);

/* Ends all tasks in order, and closes the store. Call it after a start that failed too. */
MUST_CHECK int daemon_stop(struct daemon *daemon);

/* parts.c */

/* Makes the parts, with the current task as their owner. Free them even if that fails. */
MUST_CHECK int parts_make(struct daemon *daemon, struct config *config);
void parts_free(struct daemon *daemon);

/* Settings reach the parts in two steps: at the start, at a reload, and at a switch of profile. The
 * first makes all that can fail, and changes nothing. The second takes that over, and cannot fail.
 * No wait may come between them. */
struct pending_settings {
	struct config *config;
	struct profile_choice choice;
	struct camera *camera; /* NULL if the present one stays */
};

MUST_CHECK int parts_prepare(struct daemon *daemon, struct config *config,
			     struct pending_settings *ret);
void parts_configure(struct daemon *daemon, const struct pending_settings *pending,
		     const struct changes *changes);

/* jobs.c: gives the supervisor the jobs of the present configuration. */
void jobs_configure(struct daemon *daemon);

/* reload.c: the reloader's `apply`. */
MUST_CHECK int reload_apply(void *arg, struct reloaded *outcome, struct error *error);
