/* One destination: it works through what the store owes it, one transfer at a time. */
#pragma once

#include "store/store.h"
#include "uplink/settings.h"

/* Since the start. */
struct uplink_counts {
	uint64_t delivered;
	uint64_t bytes; /* of those pictures, as they were sent */
	uint64_t failures;
	uint64_t expired;
	uint64_t renamed; /* delivered under a tagged name, because their own was not free */
};

/* The strings last until the caller next waits. */
struct uplink_status {
	const char *name;
	enum uplink_mode mode;
	int64_t pending;
	int64_t rejected;
	int64_t missing;
	msec_t oldest; /* when the first pending picture was taken, if there is one */
	struct uplink_counts counts;
	const char *failure;   /* why the last attempt failed, or NULL */
	const char *rejection; /* why a picture was last rejected, or NULL */
};

struct uplink;

/* Is told of each delivery. It must not wait. */
typedef void delivered_fn(const char *uplink, const struct picture *picture, void *arg);

/* `news` must be the event that the store pulses; the uplink pulses it too, when its status
 * changes. That, the store and the settings must outlive the uplink. */
MUST_CHECK int uplink_new(const struct uplink_settings *settings, struct store *store,
			  struct task_event *news, struct uplink **ret);

/* Does not wait. */
void uplink_free(struct uplink *uplink);
void uplink_observe(struct uplink *uplink, delivered_fn *delivered, void *arg);

/* What the store has to know of it. */
struct uplink_account uplink_account_for(const struct uplink_settings *settings);

/* Whether the picture is owed to it. A commit makes no attempt where it is not. */
bool uplink_wants(const struct uplink *uplink, const struct picture *picture);

/* The queue's task. It retries for ever, and returns only when cancelled. */
MUST_CHECK int uplink_run(struct uplink *uplink);

/* Ends any back-off, and waits until the rejected pictures are queued again. */
MUST_CHECK int uplink_retry(struct uplink *uplink, struct error *error);

/* Begins the transfer under way anew, if nothing moves in it for a few seconds. It does not wait.
 */
void uplink_break_stall(struct uplink *uplink);

/* Tells it of each new picture: one that is stored, or with its `jpeg` one that could not be. A
 * `latest` uplink then sends that from memory. Its id is 0 if the store has never been open. */
void uplink_offer(struct uplink *uplink, const struct picture *picture, struct blob *jpeg);

/* Cancels the queue's transfer and keeps it still until each hold is released. A commit holds
 * it from before its picture is stored, so the two never both send it. Returns `uplink`. */
struct uplink *uplink_hold(struct uplink *uplink);
void uplink_release(struct uplink *uplink);

/* Makes one attempt with a stored picture, whether or not the queue's task runs. Waiting for
 * other such attempts, and for `min_interval`, counts against the uplink's `timeout`. -EAGAIN,
 * which is no fault of the uplink's, if `min_interval` would take over half of that. Without
 * `jpeg`, the picture is read from the store when its turn has come. */
MUST_CHECK int uplink_deliver(struct uplink *uplink, const struct picture *picture,
			      const struct blob *jpeg, struct error *error);

/* Tries the server and the credentials as far as it can without sending a picture, beside any
 * transfer and within the uplink's `timeout`. A success says in `finding` what was shown, and a
 * failure its cause and remedy; neither names the uplink. */
MUST_CHECK int uplink_probe(const struct uplink_settings *settings, struct error *finding);

struct uplink_status uplink_status(const struct uplink *uplink);
const char *uplink_mode_name(enum uplink_mode mode);
