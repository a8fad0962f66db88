/* An uplink's task: wait until there is something that may be sent, and send it. */
#include "base/log.h"
#include "base/tasks.h"
#include "base/units.h"
#include "uplink/internal.h"

static int64_t count_pending(const struct uplink *uplink)
{
	return store_account(uplink->store, uplink->settings->name).pending;
}

static void note_expiry(struct uplink *uplink, unsigned count)
{
	const struct uplink_settings *settings = uplink->settings;

	if (count > 0 && !uplink->expiring)
		log_warning("Uplink %s: pictures that have waited for %s expire, and are not sent.",
			    settings->name, duration_format(settings->expire).text);
	uplink->expiring |= count > 0;
	uplink->counts.expired += count;
	task_event_pulse(uplink->news);
}

static int drop_expired(struct uplink *uplink)
{
	const struct uplink_settings *settings = uplink->settings;
	struct expiry expiry = { 0 };
	struct error error = { 0 };

	while (expiry.next_in == 0) {
		int r = store_expire(uplink->store, settings->name, &expiry, &error);

		uplink_note_store_outcome(uplink, r, &error);
		uplink->expiry_at = uplink->retry_at;
		TRY(r);
		note_expiry(uplink, expiry.count);
	}
	uplink->expiry_at = task_now_ms() + MIN(expiry.next_in, settings->expire);
	return 0;
}

static int begin_read(struct uplink *uplink, int64_t after, struct store_call **ret)
{
	struct error error = { 0 };

	int r = store_begin_read(uplink->store, uplink->settings->name, after, ret, &error);
	return uplink_note_store_outcome(uplink, r, &error);
}

/* Takes over the ticket. Whatever keeps it from giving a picture has been dealt with. */
static int finish_read(struct uplink *uplink, struct store_call *ticket, struct picture *picture,
		       struct blob **jpeg)
{
	struct error error = { 0 };

	int r = store_finish_read(ticket, picture, jpeg, &error);
	store_call_unref(ticket);
	if (r == -ESTALE)
		log_line(uplink->skipping ? LEVEL_DEBUG : LEVEL_WARNING,
			 "Uplink %s: %s is gone. It is skipped, and so are missing ones after it.",
			 uplink->settings->name, picture->path);
	uplink->skipping = r == -ESTALE;
	if (r == -ESTALE || r == -ENODATA)
		return r;
	if (r == -EBADMSG)
		return uplink_reject(uplink, picture, 0, &error);
	return uplink_note_store_outcome(uplink, r, &error);
}

/* While refusals are taken for the server's fault, the newest picture tests that. So a run of bad
 * pictures cannot hold up the good ones behind it. */
static int deliver_one(struct uplink *uplink)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	struct store_call *reading;
	struct picture picture;
	struct error error = { 0 };

	if (uplink->settings->expire)
		TRY(drop_expired(uplink));
	TRY(begin_read(uplink, uplink->refusals > REFUSALS_MAX ? OWED_NEWEST : OWED_OLDEST,
		       &reading));
	TRY(finish_read(uplink, reading, &picture, &jpeg));
	return uplink_deliver(uplink, &picture, jpeg, &error);
}

/* While one picture is sent, the disk reads the next, and now and then marks those before. */
static int drain_backlog(struct uplink *uplink)
{
	CLEANUP(store_call_unrefp) struct store_call *reading = NULL;

	TRY(begin_read(uplink, OWED_OLDEST, &reading));
	while (count_pending(uplink) > 0 && uplink->retry_at == 0) {
		CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
		CLEANUP(store_call_unrefp) struct store_call *mark = NULL;
		struct picture picture;
		struct error error = { 0 };

		TRY(finish_read(uplink, TAKE(reading), &picture, &jpeg));
		TRY(begin_read(uplink, picture.id, &reading));
		TRY(uplink_send(uplink, &picture, jpeg, &mark, &error));
	}
	return 0;
}

/* The first picture shows that the server and the marks work. */
static int deliver_some(struct uplink *uplink)
{
	const struct uplink_settings *settings = uplink->settings;
	bool may_read_ahead =
		settings->mode == MODE_ARCHIVE && !settings->min_interval && !settings->expire;

	if (uplink->unstored.jpeg)
		return uplink_send_unstored(uplink);
	TRY(deliver_one(uplink));
	if (!may_read_ahead || count_pending(uplink) <= 1)
		return 0;

	int r = drain_backlog(uplink);
	store_hasten_marks(uplink->store); /* whoever learns that it has stopped wants the count */
	return r;
}

/* What the queue has to wait for, and until when at most; or NULL. */
static const char *find_obstacle(const struct uplink *uplink, msec_t *until)
{
	bool needs_store = !uplink->unstored.jpeg;

	*until = FOREVER;
	if (needs_store && uplink->holds > 0)
		return "a commit";
	if (needs_store && count_pending(uplink) == 0)
		return "new pictures";
	if (needs_store && !store_is_open(uplink->store))
		return "the disk";

	/* A pause without a failure of the uplink's own is the store's doing. */
	bool is_paused = needs_store || problem_is_present(&uplink->failure);
	*until = MAX(is_paused ? uplink->retry_at : 0, uplink->rested_at);
	if (*until <= task_now_ms())
		return NULL;
	return *until == uplink->retry_at ? "the next retry" : "min_interval";
}

static msec_t next_expiry(const struct uplink *uplink)
{
	struct account account = store_account(uplink->store, uplink->settings->name);
	bool any_can = uplink->settings->expire && account.pending + account.rejected > 0;

	return any_can && store_is_open(uplink->store) ? uplink->expiry_at : FOREVER;
}

/* A picture from memory must not wait for a disk that is stuck. */
static int drop_expired_meanwhile(struct uplink *uplink)
{
	if (uplink->settings->mode != MODE_LATEST)
		return drop_expired(uplink);
	return WAIT_UNLESS(&uplink->held, drop_expired(uplink));
}

/* Pictures expire meanwhile. */
static int wait_for_work(struct uplink *uplink)
{
	const char *obstacle;
	msec_t until;

	while ((obstacle = find_obstacle(uplink, &until))) {
		msec_t expiry = next_expiry(uplink);
		msec_t now = task_now_ms();

		int r = expiry <= now ? drop_expired_meanwhile(uplink)
				      : WAIT_FOR_MS(MIN(until, expiry) - now,
						    task_event_wait(uplink->news, obstacle));
		if (r == -ECANCELED)
			return r;
	}
	return 0;
}

int uplink_run(struct uplink *uplink)
{
	uplink_end_backoff(uplink);
	for (;;) {
		TRY(wait_for_work(uplink));
		/* Any other failure has been noted, and lengthens the next wait. */
		if (WAIT_UNLESS(&uplink->held, deliver_some(uplink)) == -ECANCELED)
			return -ECANCELED;
	}
}
