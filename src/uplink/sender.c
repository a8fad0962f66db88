/* The task "uplink:NAME", and the one way that any picture takes to a server. */
#include "uplink/address.h"
#include "uplink/internal.h"

static int prepare_upload(struct attempt *attempt);
static int upload_unless_stalled(struct attempt *attempt);
static msec_t time_allowed(const struct attempt *attempt);
static bool is_outdated(const struct attempt *attempt);
static void drop_upload(struct attempt *attempt);

/* backlog_send() picks what is owed, and calls sender_send(). A commit interrupts it, so that the
 * commit's picture goes first. */
static int send_pictures(struct uplink *uplink)
{
	for (;;) {
		TRY(backlog_await(uplink));
		/* Any other failure has been noted, and lengthens the next wait. */
		if (WAIT_UNLESS(&uplink->give_way, backlog_send(uplink)) == -ECANCELED)
			return -ECANCELED;
	}
}

/* The group is for the task that sends films. */
static int run_sender(struct job *job, void *handles, struct error *error)
{
	struct uplink *uplink = handles;
	TASK_GROUP(films, .supervises = true);

	(void)error;
	job_ready(job);
	gate_end_pause(uplink);
	uplink->recent.news = (struct news_turns){ 0 };
	uplink->films = (struct film_lane){ .group = &films };
	int r = send_pictures(uplink);
	claim_end(&uplink->claim, r);
	return task_group_close(&films, r);
}

static int transfer(struct attempt *attempt)
{
	drop_upload(attempt); /* of a transfer that was interrupted */
	TRY(gate_enter(attempt));
	return FINALLY(prepare_upload(attempt) ?: upload_unless_stalled(attempt),
		       gate_leave(attempt));
}

/* The sender and each commit come here. New settings, or a flush that finds the transfer stalled,
 * interrupt the transfer with -EINTR, and it begins anew. */
int sender_send(struct attempt *attempt)
{
	int r = 0;

	if (!is_outdated(attempt))
		do
			r = WAIT_UNLESS(&attempt->uplink->reconfigured,
					WAIT_FOR_MS(time_allowed(attempt), transfer(attempt)));
		while (r == -EINTR);
	r = outcome_record(attempt, r);
	drop_upload(attempt);
	item_clear(&attempt->item);
	return r;
}

/* A commit's own task sends its item, so a cancel of the sender does not reach it. */
int delivery_send(struct delivery *delivery, const struct item *item)
{
	int r = sender_send(&(struct attempt){ delivery->uplink, item_copy(item), &delivery->error,
					       .delivery = delivery });

	delivery->is_confirmed = r >= 0;
	delivery_end(delivery);
	return r;
}

const struct job_type sender_job = { .run = run_sender };

static msec_t time_allowed(const struct attempt *attempt)
{
	const struct uplink_settings *settings = attempt->uplink->settings;
	int64_t bytes = MIN(attempt->item.picture.bytes, settings->shrink_to ?: INT64_MAX);

	return ration_time_for(settings, bytes) +
	       (settings->timeout ?: BASE_TIMEOUT + bytes * SECOND / SLOWEST_BYTES_A_SECOND);
}

/* Whether the server has had this stored picture from memory already, or a later one. The one
 * picture of an event is outdated only by another of that event, or of a later one. */
static bool is_outdated(const struct attempt *attempt)
{
	const struct uplink *uplink = attempt->uplink;
	const struct picture *picture = &attempt->item.picture;

	if (!attempt->item.is_stored || !uplink->recent.has_sent_unstored)
		return false;
	if (uplink_takes_one_of(uplink, picture) && picture->motion.event)
		return picture->motion.event <= uplink->recent.sent_unstored_event;
	return picture->id <=
	       (uplink->recent.sent_unstored_id ?: store_inherited_id(uplink->store));
}

static int load_content(struct store *store, struct item *item, struct error *error)
{
	struct picture *picture = &item->picture;

	/* Where the clock has been set since, the store has the picture with its true time. */
	if (item->is_stored && picture->uptime &&
	    wall_clock_was_set(
		    &(struct wall_clock){ .began = picture->taken.unix_ms - picture->uptime }))
		item_clear(item);
	return item->content ? 0 : store_read(store, picture->id, picture, &item->content, error);
}

static int prepare_upload(struct attempt *attempt)
{
	struct uplink *uplink = attempt->uplink;
	const struct uplink_settings *settings = uplink->transport.settings;
	struct item *item = &attempt->item;
	struct copy *copy = &attempt->copy;

	TRY(load_content(uplink->store, item, attempt->error));
	copy->is_stripped = uplink_strips_metadata(settings);
	copy->limit = (size_t)settings->shrink_to;
	copy->width = settings->width;
	attempt->facts = item->picture;
	if (copy->is_stripped)
		attempt->facts.note[0] = '\0';
	if (copy_is_needed(copy, item->content)) {
		TRY(transport_open_worker(&uplink->transport));
		TRY(copy_make(uplink->transport.worker, item->content, copy, attempt->error));
	}
	TRY(address_of(settings, &attempt->facts, &attempt->url));
	attempt->upload = (struct upload){
		.picture = &attempt->facts,
		.directory = item->is_stored && !copy->jpeg ? store_directory(uplink->store) : NULL,
		.url = attempt->url,
		.body = body_from_blob(copy->jpeg ?: item->content),
		.media_type = "image/jpeg",
	};
	return attempt->upload.body ? 0 : -ENOMEM;
}

static void drop_upload(struct attempt *attempt)
{
	body_unref(attempt->upload.body);
	blob_unref(attempt->copy.jpeg);
	free(TAKE(attempt->url));
	attempt->copy = (struct copy){ 0 };
	attempt->upload = (struct upload){ 0 };
}

static int upload_unless_stalled(struct attempt *attempt)
{
	struct uplink *uplink = attempt->uplink;
	struct transport *transport = &uplink->transport;

	*attempt->error = (struct error){ 0 };
	transport->took_body = false;
	transport->refused_logins = 0;
	int r = WAIT_UNLESS(&uplink->stalled, ration_deliver_picture(attempt));
	task_timer_set(&uplink->stall_watch, FOREVER);
	attempt->has_stalled = r == -EINTR;
	attempt->took_body = transport->took_body;
	attempt->refused_logins = transport->refused_logins;
	return r;
}

/* What a flush takes for a stall. It doubles with each that is broken off, so that frequent flushes
 * cannot keep a slow server from ever answering. */
#define FLUSH_STALL_TIME (2 * SECOND)
#define STALLS_COUNTED 8

static void on_stall_watch(struct task_timer *timer)
{
	struct uplink *uplink = CONTAINER_OF(timer, struct uplink, stall_watch);
	unsigned *stalls = &uplink->recent.stalls;
	msec_t left = (FLUSH_STALL_TIME << *stalls) - transport_quiet_for(&uplink->transport);

	if (left > 0) {
		task_timer_set(timer, left);
		return;
	}
	*stalls = MIN(*stalls + 1, STALLS_COUNTED);
	uplink->is_transferring = false;
	task_event_pulse(&uplink->stalled);
}

void sender_break_stall(struct uplink *uplink)
{
	uplink->stall_watch.fire = on_stall_watch;
	if (uplink->is_transferring)
		task_timer_set(&uplink->stall_watch, 0);
}
