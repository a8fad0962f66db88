/* What an uplink's queue and its attempts share. */
#pragma once

#include "base/backoff.h"
#include "base/problem.h"
#include "base/tasks.h"
#include "uplink/transports/transport.h"
#include "uplink/uplink.h"

/* A server that refuses more pictures than this in a row is at fault itself. */
#define REFUSALS_MAX 3

/* With timeout = auto, a transfer has this long, and the time that its bytes take at this rate. */
#define BASE_TIMEOUT (2 * MINUTE)
#define SLOWEST_BYTES_A_SECOND 2000

struct uplink {
	const struct uplink_settings *settings;
	struct store *store;
	struct task_event *news;

	struct transport transport;
	struct task_lock turn; /* at the transport */
	unsigned holds;
	bool is_transferring;
	struct task_event held;	       /* pulsed to make the queue give way */
	struct task_event stalled;     /* pulsed to break off the transfer */
	struct task_timer stall_watch; /* from a flush to that transfer's end */
	unsigned stalls;	       /* that flushes have broken off, since the last delivery */

	/* A `latest` uplink's newest picture, if the store could not take it. */
	struct {
		struct picture picture;
		struct blob *jpeg;
		msec_t offered_at;
	} unstored;
	bool has_sent_unstored;
	int64_t sent_unstored_id;

	struct backoff backoff;
	msec_t retry_at;
	msec_t rested_at; /* when min_interval has passed */
	msec_t expiry_at;

	unsigned refusals;	 /* in a row */
	unsigned refused_logins; /* since the last delivery */
	unsigned wasted;  /* likewise: attempts that failed after all of the picture was sent */
	int64_t requeued; /* how many of the next pictures have been rejected before */
	bool skipping;	  /* the last picture's file was gone */
	bool expiring;	  /* pictures have expired, and it has not caught up since */

	struct uplink_counts counts;
	delivered_fn *delivered;
	void *observer;
	struct problem failure;
	struct error rejection;
};

/* What an uplink that is held back says to any request. */
#define HELD_BACK "it is held back by a mistake in the configuration. Run: camd --check"

void uplink_end_backoff(struct uplink *uplink);

/* Returns `code`, from a call to the store. A failure, as opposed to a cancel, makes the queue
 * pause, and is the uplink's problem unless the store has named one. */
int uplink_note_store_outcome(struct uplink *uplink, int code, struct error *error);

/* Sets a picture aside so that the queue moves on. Returns -EBADMSG, or what else went wrong. Where
 * the fault is taken to be the uplink's, the queue pauses for `pause` at least. */
int uplink_reject(struct uplink *uplink, const struct picture *picture, msec_t pause,
		  struct error *error);

/* As uplink_deliver(), but it does not wait for the mark, whose ticket is *ret. That is NULL if the
 * mark could not be begun. */
MUST_CHECK int uplink_send(struct uplink *uplink, const struct picture *picture, struct blob *jpeg,
			   struct store_call **ret, struct error *error);

/* Makes one attempt with the picture that is not stored, and drops it unless another is to follow.
 */
MUST_CHECK int uplink_send_unstored(struct uplink *uplink);
