/* What happens, as it happens. */
#pragma once

#include "status/health.h"

enum event_kind {
	EVENT_WATCHING, /* the first; nothing after it is missed without an EVENT_GAP */
	EVENT_STORED, /* `id`; the subject is the trigger, and the text the path below the store */
	EVENT_FAILED, /* picture `id` was not stored; the text says why */
	EVENT_DELIVERED, /* `id`; the subject is the uplink */
	EVENT_PROBLEM,	 /* the text is a problem that has begun */
	EVENT_RESOLVED,	 /* the text is a problem that has ended */
	EVENT_TASK,	 /* the subject is a job, and the text its new state */
	EVENT_BUTTON,	 /* the subject is the gesture */
	EVENT_PROFILE,	 /* the subject is the one now in force */
	EVENT_RELOADED,
	EVENT_STOPPING, /* the text says why */
	EVENT_GAP,	/* the watcher was too slow, and has missed `id` events */
};

struct event {
	enum event_kind kind;
	struct date time;
	int64_t id;
	char subject[TASK_NAME_SIZE];
	char text[sizeof(struct error) + 128];
};

/* "stored", "failed" and so on. */
const char *event_name(enum event_kind kind);

struct events {
	struct list watchers;
	struct task_event posted;
};

/* Tells the watchers, and does not wait. `subject` and `text` may be NULL. */
void events_post(struct events *events, enum event_kind kind, int64_t id, const char *subject,
		 const char *text);

/* Visits each event from now on, until `visit` fails or camd has stopped, which is a success.
 * `visit` may wait, and holds up nobody else. */
MUST_CHECK int events_watch(struct events *events, const struct health *health,
			    int (*visit)(const struct event *event, void *arg), void *arg);
