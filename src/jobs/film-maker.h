/* From a span of stored pictures to a stored film, on a schedule or on request. */
#pragma once

#include "jobs/film-selection.h"
#include "status/events.h"
#include "status/films.h"

struct film_order {
	struct film film; /* fill in its name and span; the rest is filled in once it is stored */
	struct film_style style;
	struct film_progress *progress;
	struct film_result result;
};

/* Fill in the handles, and `jobs` as an empty list. Zero the rest. */
struct film_maker {
	struct store *store;
	struct events *events;
	struct task_event *changed; /* is pulsed when the figures of a film change */
	const struct stop *stop;
	struct task_group *running; /* for films on request */
	const char *camera_name;    /* as it is spelt in the names of files */
	struct list jobs;	    /* of struct film_figures */

	struct task_lock turn; /* one encoder at a time is all that a small board has memory for */
	struct task_worker *worker;
	struct task_event try_now; /* is pulsed by film_maker_retry() */
	msec_t rests_until;	   /* by task_now_ms(): the jobs begin no film before then */
	int64_t earlier_failures;  /* in a row, before a board that sleeps was last off */

	struct film_request_figures request;
	/* These are the caller's of film_request(), or else `own_order` and the figures'. */
	struct film_order *order;
	struct error *error;
	struct film_order own_order;
};

/* All its tasks must have ended. */
void film_maker_clear(struct film_maker *maker);

/* Ends the jobs' pauses after failures. */
void film_maker_retry(struct film_maker *maker);

/* Waits for its turn, and until the film is stored. A failure or a cancel leaves nothing behind.
 * -ENODATA if the span has no usable picture, -ENOSPC, -ENOENT without ffmpeg. */
MUST_CHECK int film_make(struct film_maker *maker, struct film_order *order, struct error *error);

/* As film_make(), in the task "film:request", which a cancel of the caller reaches. `report` is
 * called a few times a second, and may wait. -EBUSY if there is such a task already. The order
 * needs no `progress`. */
MUST_CHECK int film_request(struct film_maker *maker, struct film_order *order,
			    int (*report)(const struct film_progress *progress, void *arg),
			    void *arg, struct error *error);

/* As film_request(), but it does not wait. The maker's `request` tells how it goes. */
MUST_CHECK int film_request_and_leave(struct film_maker *maker, const struct film_order *order,
				      struct error *error);
