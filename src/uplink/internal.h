/* What the parts of an uplink share. Begin with sender.c. */
#pragma once

#include "base/backoff.h"
#include "base/problem.h"
#include "uplink/copy.h"
#include "uplink/transports/transport.h"
#include "uplink/uplink.h"

/* A server that refuses more pictures than this in a row is at fault itself. */
#define REFUSALS_MAX 3

/* With timeout = auto, a transfer has this long, and the time that its bytes take at this rate. */
#define BASE_TIMEOUT (2 * MINUTE)
#define SLOWEST_BYTES_A_SECOND 2000

/* What an uplink that is held back says to any request. */
#define HELD_BACK "it is held back by a mistake in the configuration. Run: camd --check"

struct uplinks {
	struct store *store;
	struct budget *budget;
	delivered_fn *delivered;
	void *arg;
	struct task_event changed;
	struct unstored unstored;
	struct uplink *configured[UPLINKS_MAX + 1];
	struct uplink *prepared[UPLINKS_MAX]; /* for the new names among the next settings */
};

/* When the server may be sent to. New settings zero it. */
struct pauses {
	struct backoff backoff;
	msec_t retry_at;  /* after a failure; 0 if the last attempt succeeded */
	msec_t rested_at; /* when min_interval has passed */
	msec_t paced_at;  /* when the last transfer would have ended at `rate` */
	/* Since the last delivery. */
	unsigned refused_logins;
	unsigned wasted;	  /* attempts that failed after all of the picture was sent */
	unsigned wasted_pictures; /* attempts that failed after half of it was */
};

/* With order = spread: the counts of deliveries from which the newest may go first again. */
struct news_turns {
	uint64_t any;
	uint64_t urgent; /* for those that overtake the backlog */
};

/* How the last attempts went. New settings zero it. */
struct recent {
	struct problem failure;
	struct error rejection;
	unsigned refusals;  /* in a row */
	int64_t requeued;   /* how many of the next pictures have been rejected before */
	unsigned stalls;    /* that flushes have broken off, since the last delivery */
	bool is_skipping;   /* the last picture's file was gone */
	bool has_renamed;   /* a picture, and said so */
	bool is_expiring;   /* pictures have expired, and the sender has not caught up since */
	bool is_behind;	    /* as in struct uplink_status */
	bool ignores_hours; /* from a flush until all is sent, or an attempt is in vain */
	struct typical_picture typical;
	unsigned cost_count;
	msec_t expiry_at;
	struct news_turns news;
	bool has_sent_unstored;
	int64_t sent_unstored_id;
	int64_t sent_unstored_event; /* the last of which a picture was sent from memory */
};

/* See film-sender.c. */
struct film_lane {
	struct task_group *group; /* the sender's, while that runs */
	bool is_running;
	bool is_sending;
	struct pauses pauses; /* its `rested_at` and `paced_at` are not used */
	msec_t paced_at;      /* apart from `pauses`, because a delivery zeroes those */
	struct claim claim;
	struct problem failure;
};

/* Its settings can change at any wait, so no pointer to them is kept across one. */
struct uplink {
	/* One reference while it is configured, and one for each delivery or flush. */
	struct refcount refcount;
	struct uplinks *all;
	struct store *store;
	char task_name[TASK_NAME_SIZE];
	const struct uplink_settings *settings;
	struct refcount *config; /* that holds the settings */
	bool is_removed;
	struct task_event reconfigured;

	/* The attempt that has passed the gate has the transport to itself. */
	struct list deliveries; /* of commits, oldest first */
	bool is_gate_taken;
	struct transport transport;
	struct refcount *transport_config; /* lags behind `config` while the gate is taken */
	struct task_event give_way;	   /* pulsed to interrupt the sender */

	unsigned flushes; /* that are waiting for it */
	bool is_transferring;
	struct task_timer stall_watch; /* from a flush to the end of the transfer */
	struct task_event stalled;

	/* See uplinks_offer(). */
	struct item *just_stored; /* the sender's, to be filled in; NULL unless it has just woken */
	struct item unstored;
	msec_t unstored_since;

	struct pauses pauses;
	struct recent recent;
	struct claim claim; /* the sender's */
	struct film_lane films;
	struct uplink_counts counts;
};

/* One item on its way. The caller fills in the first five fields, and zeroes the rest. */
struct attempt {
	struct uplink *uplink;
	struct item item; /* with a reference of its own */
	struct error *error;
	struct delivery *delivery; /* NULL unless a commit sends the item */
	bool defers_mark;	   /* it does not wait until the store has noted the delivery */

	bool was_turned_away; /* by the gate or the budget, which is no failure of the uplink's */
	bool has_stalled;
	struct picture facts; /* the item's, less what this uplink must not get */
	struct copy copy;
	char *url;
	struct upload upload;
	bool took_body;
	unsigned refused_logins;
};

/* sender.c: the one way to the server. It waits, clears the attempt, and returns 0 if the server
 * has the item. Any failure has been noted. */
MUST_CHECK int sender_send(struct attempt *attempt);
void sender_break_stall(struct uplink *uplink);

/* backlog.c: which of the owed pictures goes next. Both wait. */
MUST_CHECK int backlog_await(struct uplink *uplink);
MUST_CHECK int backlog_send(struct uplink *uplink);

/* Waits until the debts that are past `expire` are dropped. A failure has not been noted. */
MUST_CHECK int backlog_drop_expired(struct uplink *uplink, struct error *error);

/* film-sender.c: spawns the task that sends films, if any is pending and it does not run. */
MUST_CHECK int film_sender_start(struct uplink *uplink);

/* gate.c */

/* What keeps an item from being sent now, and until when at most; or NULL. */
const char *gate_obstacle(const struct uplink *uplink, const struct delivery *delivery,
			  bool is_stored, msec_t *until);

/* Waits until the attempt has the transport to itself. gate_leave() returns 0, for FINALLY. */
MUST_CHECK int gate_enter(struct attempt *attempt);
int gate_leave(struct attempt *attempt);

/* The deadline for one transfer of a film. `timeout` was chosen for pictures, so it only adds to
 * the time that the bytes may take; what ends a film that hangs is stall_timeout. */
msec_t gate_time_for_film(const struct uplink_settings *settings, int64_t bytes);

/* Lets what is behind a commit go, while that commit waits for its delivery's mark. */
void gate_give_up_place(struct delivery *delivery);

/* The least pause after an attempt that failed with `code`. It may add to the attempt's error. */
msec_t gate_pause_for(struct pauses *pauses, struct attempt *attempt, int code);
void pauses_begin(struct pauses *pauses, msec_t cap, msec_t at_least);
void gate_pause(struct uplink *uplink, msec_t at_least);
void gate_end_pause(struct uplink *uplink);

/* ration.c: what the budget, `hours`, `days` and `rate` allow. */

/* Whether any of them applies. Urgent pictures then go before older ones. */
bool ration_applies(const struct uplink *uplink);

/* What keeps the next picture or film from being sent, and until when at most; or NULL, and then
 * *until is left as it is. */
const char *ration_picture_obstacle(struct uplink *uplink, msec_t *until);
const char *ration_film_obstacle(struct uplink *uplink, msec_t *until);

/* Each delivers the upload as transport_deliver() does, within the budget and at the rate. Where
 * the budget has no room the attempt is turned away, and the item keeps its place in that queue. */
MUST_CHECK int ration_deliver_picture(struct attempt *attempt);
MUST_CHECK int ration_deliver_film(struct attempt *attempt, struct transport *transport,
				   struct upload *upload);

/* The same for a probe. */
MUST_CHECK int ration_begin_probe(const struct uplink *uplink, struct transport *transport,
				  const char *url, struct claim *claim, struct error *error);

/* What `rate` adds to the deadline for so many bytes. */
msec_t ration_time_for(const struct uplink_settings *settings, int64_t bytes);

struct hold ration_hold(const struct uplink *uplink);

/* outcome.c */

/* Tells the store, the counts and the gate how an attempt ended, and returns as sender_send(). */
MUST_CHECK int outcome_record(struct attempt *attempt, int code);

/* Returns `code`, from a call to the store. A failure, as opposed to a cancel, makes the sender
 * pause, and is the uplink's problem unless the store has named one. */
int outcome_of_store_call(struct uplink *uplink, int code, struct error *error);

/* Sets a picture aside so that the queue moves on. Returns -EBADMSG, or what else went wrong. Where
 * the fault is taken to be the uplink's, the sender pauses for `pause` at least. */
int outcome_reject(struct uplink *uplink, const struct picture *picture, msec_t pause,
		   struct error *error);

/* As outcome_reject(), whatever came before, and for a film too. Returns 0, or a failure of the
 * store's that has not been noted. */
MUST_CHECK int outcome_set_aside(struct uplink *uplink, const struct picture *facts,
				 struct error *error);

/* Counts and announces a delivery of that many bytes. */
void outcome_count_delivery(struct uplink *uplink, const struct picture *facts, int64_t bytes,
			    bool was_tagged);

/* uplink.c */

/* Gives the transport the present settings, unless it is in use. */
void uplink_renew_transport(struct uplink *uplink);

static inline struct account uplink_owed(const struct uplink *uplink)
{
	return store_account(uplink->store, uplink->settings->name);
}

/* Whether the uplink gets just one of the pictures of this one's event. */
static inline bool uplink_takes_one_of(const struct uplink *uplink, const struct picture *picture)
{
	return picture->trigger == TRIGGER_MOTION && uplink->settings->per_event != PER_EVENT_ALL;
}

static inline bool uplink_wants(const struct uplink *uplink, const struct picture *picture)
{
	if (uplink->settings->unwanted & 1U << picture->trigger)
		return false;
	if (!uplink_takes_one_of(uplink, picture))
		return true;
	return uplink->settings->per_event == PER_EVENT_FIRST ? picture->motion.is_first
							      : picture->motion.is_best;
}
