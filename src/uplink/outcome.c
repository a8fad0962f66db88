/* What the end of an attempt does to the store's queue, and to the uplink's counts and problems. */
#include "base/log.h"
#include "base/units.h"
#include "uplink/internal.h"

static int pause_after_failure(struct uplink *uplink, int code, msec_t at_least)
{
	uplink->counts.failures++;
	gate_pause(uplink, at_least);
	return code;
}

static int note_failure(struct uplink *uplink, int code, msec_t pause, struct error *error)
{
	error_about(error, code, "Uplink %s", uplink->settings->name);
	problem_raise(&uplink->recent.failure, error);
	return pause_after_failure(uplink, code, pause);
}

int outcome_of_store_call(struct uplink *uplink, int code, struct error *error)
{
	if (code >= 0 || code == -ECANCELED)
		return code;
	return store_problem(uplink->store) ? pause_after_failure(uplink, code, 0)
					    : note_failure(uplink, code, 0, error);
}

int outcome_set_aside(struct uplink *uplink, const struct picture *facts, struct error *error)
{
	const char *name = uplink->settings->name;

	error_about(error, -EBADMSG, "Uplink %s rejected %s", name, picture_file_name(facts));
	log_warning("%s", error->text);
	uplink->recent.rejection = *error;
	return store_mark_rejected(uplink->store, name, facts->id, error);
}

int outcome_reject(struct uplink *uplink, const struct picture *picture, msec_t pause,
		   struct error *error)
{
	struct recent *recent = &uplink->recent;

	/* Pictures that were refused one by one now come in a row, which says nothing new. */
	if (recent->requeued > 0)
		recent->requeued--;
	else if (++recent->refusals > REFUSALS_MAX)
		return note_failure(uplink, -EBADMSG, pause, error);
	return outcome_of_store_call(uplink, outcome_set_aside(uplink, picture, error), error)
		       ?: -EBADMSG;
}

static int describe_timeout(const struct uplink_settings *settings, struct error *error)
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

static int record_failure(struct attempt *attempt, int code)
{
	struct uplink *uplink = attempt->uplink;

	if (code == -ETIME)
		code = describe_timeout(uplink->settings, attempt->error);
	msec_t pause = gate_pause_for(&uplink->pauses, attempt, code);

	/* A picture from memory has no debt to set aside, so its refusal is a failure like any. */
	if (code == -EBADMSG && attempt->item.is_stored)
		return outcome_reject(uplink, &attempt->item.picture, pause, attempt->error);
	return note_failure(uplink, code, pause, attempt->error);
}

void outcome_count_delivery(struct uplink *uplink, const struct picture *facts, int64_t bytes,
			    bool was_tagged)
{
	const char *name = uplink->settings->name;
	const char *file = picture_file_name(facts);

	log_debug("Uplink %s: delivered %s.", name, file);
	if (was_tagged && !uplink->recent.has_renamed)
		log_warning(
			"Uplink %s: the name for %s is taken on the server. It has gone there with a "
			"checksum added to its name, as any others will. If two cameras share that "
			"place, give each a name of its own in [daemon], and put {camera} in the url.",
			name, file);
	uplink->recent.has_renamed |= was_tagged;
	uplink->counts.renamed += was_tagged;
	uplink->counts.delivered++;
	uplink->counts.bytes += (uint64_t)bytes;

	/* The series was kept only for {series}, and is as private as the note. */
	struct picture told = *facts;
	if (uplink_strips_metadata(uplink->transport.settings))
		told.series = (struct series_facts){ 0 };
	uplink->all->delivered(name, &told, uplink->all->arg);
}

static void count_delivery(struct uplink *uplink, const struct upload *upload)
{
	uplink->recent.refusals = uplink->recent.stalls = 0;
	uplink->pauses.refused_logins = uplink->pauses.wasted = 0;
	uplink->recent.requeued -= uplink->recent.requeued > 0;
	outcome_count_delivery(uplink, upload->picture, upload->body->size, upload->was_tagged);
}

/* Without its mark the picture will be sent again, so a failure here pauses the sender too. */
static int mark_delivered(struct attempt *attempt)
{
	CLEANUP(store_call_unrefp) struct store_call *mark = NULL;
	struct uplink *uplink = attempt->uplink;

	int r = store_begin_mark(uplink->store, uplink->settings->name, attempt->item.picture.id,
				 attempt->copy.was_shrunk, &mark, attempt->error);
	if (r >= 0 && !attempt->defers_mark)
		r = store_finish_mark(mark, attempt->error);
	return outcome_of_store_call(uplink, r, attempt->error);
}

static void note_recovery(struct uplink *uplink)
{
	/* What has kept the pictures back has most likely kept the films back too. */
	if (problem_is_present(&uplink->recent.failure))
		uplink->films.pauses.retry_at = 0;
	problem_resolve(&uplink->recent.failure, "Uplink %s is delivering again.",
			uplink->settings->name);
	uplink->recent.is_expiring &= uplink_owed(uplink).pending > 0;
	gate_end_pause(uplink);
}

int outcome_record(struct attempt *attempt, int code)
{
	struct uplink *uplink = attempt->uplink;

	/* The sender cannot take the picture in between: the store hears the outcome before this
	 * task next waits. */
	if (attempt->delivery)
		gate_give_up_place(attempt->delivery);
	if (code < 0)
		return code == -ECANCELED || attempt->was_turned_away
			       ? code
			       : record_failure(attempt, code);

	if (attempt->upload.body)
		count_delivery(uplink, &attempt->upload);
	if (!attempt->item.is_stored) {
		uplink->recent.has_sent_unstored = true;
		uplink->recent.sent_unstored_id = attempt->item.picture.id;
		if (uplink_takes_one_of(uplink, &attempt->item.picture))
			uplink->recent.sent_unstored_event = attempt->item.picture.motion.event;
		note_recovery(uplink);
	} else if (mark_delivered(attempt) >= 0 && !attempt->defers_mark) {
		note_recovery(uplink);
	}
	/* The server has the item, whatever has become of the mark. */
	return 0;
}
