/* What happens, as it happens. */
#pragma once

#include "status/health.h"

enum event_kind {
	EVENT_WATCHING, /* the first; nothing after it is missed without an EVENT_GAP */
	EVENT_STORED, /* `id`; the subject is the trigger, and the text the path below the store */
	EVENT_FAILED, /* picture `id` was not stored; the text says why */
	EVENT_DELIVERED,  /* `id`; the subject is the uplink, and the text as for EVENT_STORED */
	EVENT_PROBLEM,	  /* the text is a problem that has begun */
	EVENT_RESOLVED,	  /* the text is a problem that has ended */
	EVENT_TASK,	  /* the subject is a job, and the text its new state */
	EVENT_BUTTON,	  /* the subject is the gesture */
	EVENT_PROFILE,	  /* the subject is the one now in force */
	EVENT_MOTION,	  /* `event_id` has begun; the text has its zones, with commas between */
	EVENT_MOTION_END, /* likewise; `id` is its best picture, or 0 */
	EVENT_SERIES, /* number `id`; the subject is started or stopped, and the text its name */
	EVENT_FILM, /* `id` is stored; the subject is its name, and the text as for EVENT_STORED */
	EVENT_RELOADED,
	EVENT_STOPPING, /* the text says why */
	EVENT_GAP,	/* the watcher was too slow, and has missed `id` events */
};

#define EVENT_KINDS (EVENT_GAP + 1)

struct event {
	enum event_kind kind;
	struct date time;
	int64_t id;
	int64_t event_id; /* of the motion event that it is about, or its picture is of; or 0 */
	char subject[TASK_NAME_SIZE];
	char text[sizeof(struct error) + 128];
};

/* "stored", "failed" and so on. */
const char *event_name(enum event_kind kind);

/* An event that happens now. `subject` and `text` may be NULL. */
struct event event_make(enum event_kind kind, int64_t id, const char *subject, const char *text);

struct events {
	struct list subscriptions;
};

/* Tells the watchers, and does not wait. `subject` and `text` may be NULL. */
void events_post(struct events *events, enum event_kind kind, int64_t id, const char *subject,
		 const char *text);

/* The same for EVENT_STORED, EVENT_FILM and EVENT_DELIVERED. */
void events_post_picture(struct events *events, enum event_kind kind, const struct picture *picture,
			 const char *subject);

/* The same for EVENT_MOTION and EVENT_MOTION_END. `best` may be NULL. */
void events_post_motion(struct events *events, enum event_kind kind, int64_t event_id,
			const char *zones, const struct picture *best);

/* Visits each event from now on, until `visit` fails or camd has stopped, which is a success.
 * `visit` may wait, and holds up nobody else. */
MUST_CHECK int events_watch(struct events *events, const struct health *health,
			    int (*visit)(const struct event *event, void *arg), void *arg);

/* For a watcher that keeps a queue of its own. Neither function may wait. */
struct subscriber {
	/* `picture` is lent for the call, and NULL unless the event is about a stored one. */
	void (*hear)(const struct event *event, const struct picture *picture, void *arg);
	/* Optional: whether a problem is to be treated as if it were not there. */
	bool (*ignores)(const char *problem, void *arg);
	void *arg;
};

struct subscription;

/* The subscriber hears what is posted from now on, until the caller frees *ret. */
MUST_CHECK int events_subscribe(struct events *events, struct subscriber subscriber,
				struct subscription **ret);
void subscription_free(struct subscription *subscription);

/* Problems and the states of jobs are not posted. This tells the subscriber how they have changed
 * since the last call. Call it after each health_await_change(). */
void subscription_compare(struct subscription *subscription, const struct health *health);
