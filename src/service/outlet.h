/* An uplink's place in the service, which outlasts a reload that replaces the uplink. */
#pragma once

#include "service/settings.h"
#include "service/unit.h"

struct outlet {
	struct uplink *uplink;			 /* NULL while the place is free */
	const struct service_settings *settings; /* a reference, for the uplink */
	struct unit *unit;
	struct list claims;
};

struct outlets {
	struct outlet places[UPLINKS_MAX]; /* in no order */
};

#define FOR_EACH_OUTLET(item, outlets)                                                          \
	for (struct outlet *item = (outlets)->places; (item) < (outlets)->places + UPLINKS_MAX; \
	     (item)++)                                                                          \
		if ((item)->uplink)

/* The group has a member for each place, and must outlive them. */
void outlets_init(struct outlets *outlets, struct unit *group);

/* NULL if no such uplink is configured. */
struct outlet *outlets_find(struct outlets *outlets, const char *name);

/* Takes over an uplink that was made from those settings, in place of any that has its name. That
 * one must be quiet. */
void outlets_install(struct outlets *outlets, struct uplink *uplink,
		     const struct service_settings *settings);

/* As uplink_retry(), for one uplink or, without a name, for all. */
MUST_CHECK int outlets_retry(struct outlets *outlets, const char *name, struct error *error);

/* The same, and a transfer that has stalled begins anew. */
MUST_CHECK int outlets_flush(struct outlets *outlets, const char *name, struct error *error);

/* Interrupts the claims' transfers, which go on once the unit is resumed. The unit must be paused.
 * Waits until nothing runs in the uplink. */
MUST_CHECK int outlet_quiet(struct outlet *outlet);

/* Frees the place, which must be quiet. Its claims come to nothing. */
void outlet_remove(struct outlet *outlet);

/* A commit's hold on the queue of an uplink, and on that of any successor. */
struct claim {
	char name[UPLINK_NAME_MAX + 1];
	struct list link;
	struct outlet *outlet; /* NULL unless it is held */
	bool is_delivering;
	struct task_event paused; /* pulsed to interrupt that */
};

/* Neither waits, and a claim may be ended twice. */
void claim_begin(struct claim *claim, struct outlet *outlet);
void claim_end(struct claim *claim);

/* As uplink_deliver(). If the uplink is replaced meanwhile, the new one gets the attempt. */
MUST_CHECK int claim_deliver(struct claim *claim, const struct picture *picture,
			     const struct blob *jpeg, struct error *error);
