/* One attempt with one picture, and what its outcome does to the uplink. */
#include "base/log.h"
#include "base/tasks.h"
#include "base/units.h"
#include "uplink/address.h"
#include "uplink/copy.h"
#include "uplink/internal.h"

#define RETRY_AFTER_MAX HOUR

/* By default, Nextcloud bans an address for over 10 failed logins in 30 minutes, and fail2ban for 5
 * in
 * 10. One attempt can make two. The first few may be a slip of the server's. */
#define LOGINS_BEFORE_PAUSE 3
#define LOGIN_PAUSE (15 * MINUTE)

/* Pictures that a server takes whole and then refuses use up a data plan. After this many in a row,
 * each pause is four times the last, up to an hour. */
#define WASTED_AT_NO_COST 3
#define FIRST_WASTE_PAUSE (16 * SECOND)

/* What a flush takes for a stall. It doubles with each that is broken off, so that frequent flushes
 * cannot keep a slow server from ever answering. */
#define FLUSH_PATIENCE (2 * SECOND)
#define STALLS_COUNTED 8

void uplink_end_backoff(struct uplink *uplink)
{
	backoff_reset(&uplink->backoff);
	uplink->retry_at = 0;
	task_event_pulse(uplink->news);
}

static void pause_after_failure(struct uplink *uplink, msec_t retry_after)
{
	msec_t pause = backoff_next(&uplink->backoff);

	uplink->retry_at = task_now_ms() + MAX(pause, MIN(retry_after, RETRY_AFTER_MAX));
	uplink->counts.failures++;
	task_event_pulse(uplink->news);
}

/* Returns `code`. A failure, as opposed to a cancel, is described and makes the queue pause. */
static int note_outcome(struct uplink *uplink, int code, msec_t retry_after, struct error *error)
{
	if (code >= 0 || code == -ECANCELED)
		return code;

	error_about(error, code, "Uplink %s", uplink->settings->name);
	problem_raise(&uplink->failure, error);
	pause_after_failure(uplink, retry_after);
	return code;
}

int uplink_note_store_outcome(struct uplink *uplink, int code, struct error *error)
{
	if (code >= 0 || code == -ECANCELED || !store_problem(uplink->store))
		return note_outcome(uplink, code, 0, error);
	pause_after_failure(uplink, 0);
	return code;
}

int uplink_reject(struct uplink *uplink, const struct picture *picture, msec_t pause,
		  struct error *error)
{
	const char *name = uplink->settings->name;

	/* Those that were refused one by one now come in a row, which says nothing new. */
	if (uplink->requeued > 0)
		uplink->requeued--;
	else if (++uplink->refusals > REFUSALS_MAX)
		return note_outcome(uplink, -EBADMSG, pause, error);
	error_about(error, -EBADMSG, "Uplink %s rejected %s", name, picture_file_name(picture));
	log_warning("%s", error->text);
	uplink->rejection = *error;

	int r = store_mark_rejected(uplink->store, name, picture->id, error);
	return uplink_note_store_outcome(uplink, r, error) ?: -EBADMSG;
}

static msec_t time_allowed(const struct uplink_settings *settings, int64_t bytes)
{
	bytes = MIN(bytes, settings->shrink_to ?: bytes);
	return settings->timeout ?: BASE_TIMEOUT + bytes * SECOND / SLOWEST_BYTES_A_SECOND;
}

static int timeout_error(const struct uplink_settings *settings, struct error *error)
{
	if (!settings->timeout)
		return FAIL(error, -ETIMEDOUT,
			    "a transfer was too slow to finish. Check the server and the link, or "
			    "set timeout in [uplink %s].",
			    settings->name);
	return FAIL(error, -ETIMEDOUT,
		    "a transfer took more than %s. Check the server, or raise timeout in "
		    "[uplink %s].",
		    duration_format(settings->timeout).text, settings->name);
}

static void on_stall_watch(struct task_timer *timer)
{
	struct uplink *uplink = CONTAINER_OF(timer, struct uplink, stall_watch);
	msec_t left = (FLUSH_PATIENCE << uplink->stalls) - transport_quiet_for(&uplink->transport);

	if (left > 0) {
		task_timer_set(timer, left);
		return;
	}
	uplink->stalls = MIN(uplink->stalls + 1, STALLS_COUNTED);
	uplink->is_transferring = false;
	task_event_pulse(&uplink->stalled);
}

void uplink_break_stall(struct uplink *uplink)
{
	uplink->stall_watch.fire = on_stall_watch;
	if (uplink->is_transferring)
		task_timer_set(&uplink->stall_watch, 0);
}

struct attempt {
	struct picture picture;
	struct blob *jpeg; /* NULL until it is read from the store */
	bool is_stored;

	struct upload upload;
	msec_t patience_ends; /* for min_interval to pass */
	bool came_too_soon;
	bool has_stalled;
	msec_t pause; /* at least, if it has failed */
	struct copy copy;
	char *url;
};

static void attempt_clear(struct attempt *attempt)
{
	blob_unref(attempt->jpeg);
	blob_unref(attempt->copy.jpeg);
	free(attempt->url);
}

static int pack(struct uplink *uplink, struct attempt *attempt, struct error *error)
{
	const struct uplink_settings *settings = uplink->settings;
	struct picture *picture = &attempt->picture;
	struct copy *copy = &attempt->copy;

	/* Where the clock has been set since, the store has the picture with its true time. */
	if (attempt->is_stored && picture->uptime &&
	    wall_clock_was_set(
		    &(struct wall_clock){ .began = picture->taken.unix_ms - picture->uptime }))
		blob_unref(TAKE(attempt->jpeg));
	if (!attempt->jpeg)
		TRY(store_read(uplink->store, picture->id, picture, &attempt->jpeg, error));
	copy->is_stripped = uplink_strips_metadata(settings);
	copy->limit = (size_t)settings->shrink_to;
	if (copy->is_stripped)
		picture->note[0] = '\0';
	if (copy_is_needed(copy, attempt->jpeg)) {
		TRY(transport_open_worker(&uplink->transport));
		TRY(copy_make(uplink->transport.worker, attempt->jpeg, copy, error));
	}
	TRY(address_of(settings, picture, &attempt->url));
	attempt->upload = (struct upload){
		.picture = picture,
		.directory =
			attempt->is_stored && !copy->jpeg ? store_directory(uplink->store) : NULL,
		.url = attempt->url,
		.body = copy->jpeg ?: attempt->jpeg,
		.media_type = "image/jpeg",
	};
	return 0;
}

/* min_interval counts from the end of an attempt, so that it holds as the server sees it. */
static int transfer(struct uplink *uplink, struct attempt *attempt, struct error *error)
{
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;

	TRY(task_lock_acquire(&uplink->turn, "its turn at the uplink", &turn));
	msec_t rest = uplink->rested_at - task_now_ms();
	attempt->came_too_soon = rest > 0 && uplink->rested_at > attempt->patience_ends;
	if (attempt->came_too_soon)
		return -EAGAIN;
	if (rest > 0)
		TRY(task_sleep_ms(rest, "min_interval"));
	if (!attempt->upload.picture)
		TRY(pack(uplink, attempt, error));

	uplink->transport.took_body = false;
	uplink->transport.refused_logins = 0;
	uplink->is_transferring = true;
	int r = WAIT_UNLESS(&uplink->stalled,
			    transport_deliver(&uplink->transport, &attempt->upload, error));
	task_timer_set(&uplink->stall_watch, FOREVER);
	uplink->is_transferring = false;
	attempt->has_stalled = r == -EINTR;
	if (uplink->settings->min_interval && !attempt->has_stalled)
		uplink->rested_at = task_now_ms() + uplink->settings->min_interval + 1;
	return r;
}

static void note_delivery(struct uplink *uplink, const struct upload *upload)
{
	const char *name = uplink->settings->name;
	const char *file = picture_file_name(upload->picture);

	log_debug("Uplink %s: delivered %s.", name, file);
	if (upload->was_tagged && uplink->counts.renamed++ == 0)
		log_warning(
			"Uplink %s: the name for %s is taken on the server. It has gone there with a "
			"checksum added to its name, as any others will. If two cameras share that "
			"place, give each a name of its own in [daemon], and put {camera} in the url.",
			name, file);
	uplink->refusals = uplink->stalls = uplink->refused_logins = uplink->wasted = 0;
	uplink->requeued -= uplink->requeued > 0;
	uplink->counts.delivered++;
	uplink->counts.bytes += upload->body->size;
	if (uplink->delivered)
		uplink->delivered(name, upload->picture, uplink->observer);
}

/* The least pause after an attempt that has failed so. */
static msec_t pause_for(struct uplink *uplink, int code, struct error *error)
{
	bool has_broken = code == -ECONNRESET || code == -ETIMEDOUT || code == -ECONNREFUSED;

	if (code == -ELOGIN) {
		struct error cause = *error;
		const char *quote = strstr(cause.text, ERROR_QUOTE) ?: strchr(cause.text, '\0');

		FAIL(error, code,
		     "%.*s To avoid a ban, camd tries every %s, and at a flush or a reload.%s",
		     (int)(quote - cause.text), cause.text, duration_format(LOGIN_PAUSE).text,
		     quote);
		uplink->refused_logins += MAX(uplink->transport.refused_logins, 1);
		return uplink->refused_logins >= LOGINS_BEFORE_PAUSE ? LOGIN_PAUSE : 0;
	}
	if (!uplink->transport.took_body || has_broken || code == -ECANCELED ||
	    ++uplink->wasted <= WASTED_AT_NO_COST)
		return 0;
	return FIRST_WASTE_PAUSE << 2 * MIN(uplink->wasted - WASTED_AT_NO_COST - 1, 4);
}

/* Any failure but a refusal of this very picture, -EBADMSG, has been noted. */
static int make_attempt(struct uplink *uplink, struct attempt *attempt, struct error *error)
{
	const struct uplink_settings *settings = uplink->settings;
	int r;

	if (settings->is_held_back)
		return note_outcome(uplink, FAIL(error, -EINVAL, HELD_BACK), 0, error);
	do {
		attempt->has_stalled = false;
		attempt->patience_ends = task_now_ms() + (settings->timeout ?: BASE_TIMEOUT) / 2;
		r = WAIT_FOR_MS(time_allowed(settings, attempt->picture.bytes),
				transfer(uplink, attempt, error));
	} while (r == -EINTR && attempt->has_stalled);

	if (attempt->came_too_soon)
		return FAIL(error, r, "Uplink %s: min_interval allows the next picture in %s.",
			    settings->name,
			    duration_format(uplink->rested_at - task_now_ms()).text);
	if (r == -ETIME)
		r = timeout_error(settings, error);
	msec_t pause = r < 0 ? pause_for(uplink, r, error) : 0;
	attempt->pause = MAX(pause, attempt->upload.retry_after);
	if (r == -EBADMSG)
		return r;
	TRY(note_outcome(uplink, r, attempt->pause, error));
	note_delivery(uplink, &attempt->upload);
	return 0;
}

/* Whether the server has had this picture from memory, or a later one. */
static bool is_outdated(const struct uplink *uplink, const struct picture *picture)
{
	return uplink->has_sent_unstored &&
	       picture->id <= (uplink->sent_unstored_id ?: store_inherited_id(uplink->store));
}

int uplink_send(struct uplink *uplink, const struct picture *picture, struct blob *jpeg,
		struct store_call **ret, struct error *error)
{
	CLEANUP(attempt_clear)
	struct attempt attempt = { *picture, jpeg ? blob_ref(jpeg) : NULL, .is_stored = true };

	int r = is_outdated(uplink, picture) ? 0 : make_attempt(uplink, &attempt, error);
	TRY(r == -EBADMSG ? uplink_reject(uplink, picture, attempt.pause, error) : r);

	/* The server has it now, whatever becomes of the mark. Without that it will be sent again,
	 * so the queue has to pause as after any failure. */
	r = store_begin_mark(uplink->store, uplink->settings->name, picture->id,
			     attempt.copy.was_shrunk, ret, error);
	uplink_note_store_outcome(uplink, r, error);
	return 0;
}

static void note_recovery(struct uplink *uplink)
{
	const char *name = uplink->settings->name;

	problem_resolve(&uplink->failure, "Uplink %s is delivering again.", name);
	uplink->expiring &= store_account(uplink->store, name).pending > 0;
	uplink_end_backoff(uplink);
}

int uplink_deliver(struct uplink *uplink, const struct picture *picture, const struct blob *jpeg,
		   struct error *error)
{
	CLEANUP(store_call_unrefp) struct store_call *mark = NULL;

	if (uplink->refused_logins >= LOGINS_BEFORE_PAUSE && task_now_ms() < uplink->retry_at &&
	    problem_is_present(&uplink->failure))
		return FAIL(error, -ELOGIN, "%s", uplink->failure.cause.text);

	/* A job that takes a reference changes only the count. */
	TRY(uplink_send(uplink, picture, (struct blob *)jpeg, &mark, error));
	if (mark && uplink_note_store_outcome(uplink, store_finish_mark(mark, error), error) >= 0)
		note_recovery(uplink);
	return 0;
}

int uplink_send_unstored(struct uplink *uplink)
{
	CLEANUP(attempt_clear)
	struct attempt attempt = { uplink->unstored.picture,
				   .jpeg = blob_ref(uplink->unstored.jpeg) };
	msec_t age = task_now_ms() - uplink->unstored.offered_at;
	struct error error = { 0 };

	if (age >= (uplink->settings->expire ?: FOREVER)) {
		uplink->counts.expired++;
	} else {
		int r = make_attempt(uplink, &attempt, &error);

		/* There is no debt to set aside, so a refusal is a failure like any other. */
		TRY(r == -EBADMSG ? note_outcome(uplink, r, attempt.pause, &error) : r);
		uplink->has_sent_unstored = true;
		uplink->sent_unstored_id = attempt.picture.id;
		note_recovery(uplink);
	}
	if (uplink->unstored.jpeg == attempt.jpeg)
		blob_unref(TAKE(uplink->unstored.jpeg));
	task_event_pulse(uplink->news);
	return 0;
}
