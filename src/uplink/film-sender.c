/* The task "uplink:NAME:films", which a sender has beside it while films are pending. A film can
 * take hours, so it goes over a connection of its own, with pauses of its own: it holds up no
 * picture, and no picture or commit breaks it off. */
#include "base/log.h"
#include "store/films.h"
#include "uplink/address.h"
#include "uplink/internal.h"

/* A failed attempt may have cost gigabytes, so the pauses grow longer than for pictures. */
#define PAUSE_MAX (30 * MINUTE)

/* What the task has to wait for, and until when at most; or NULL. */
static const char *find_obstacle(struct uplink *uplink, msec_t *until)
{
	const struct pauses *pictures = &uplink->pauses;

	*until = FOREVER;
	if (!store_is_open(uplink->store))
		return "the disk";
	if (uplink->settings->min_interval && uplink->is_gate_taken)
		return "its turn at the uplink";

	/* Logins that are refused count towards a ban, whatever they are for. */
	if (pictures->refused_logins > 0 && uplink_owed(uplink).pending > 0)
		return "the pictures' login";
	*until = uplink->films.pauses.retry_at;
	if (*until > task_now_ms())
		return "the next retry";
	*until = pictures->rested_at;
	return *until > task_now_ms() ? "min_interval" : ration_film_obstacle(uplink, until);
}

/* Returns 1 once a film may be sent, or 0 if none is pending. */
static int await_turn(struct uplink *uplink)
{
	while (uplink_owed(uplink).films.pending > 0) {
		msec_t until;
		const char *obstacle = find_obstacle(uplink, &until);

		if (!obstacle)
			return 1;
		if (WAIT_FOR_MS(until - task_now_ms(),
				WAIT_FOR_ANY(obstacle, &uplink->all->changed,
					     store_changed(uplink->store),
					     budget_changed(uplink->all->budget))) == -ECANCELED)
			return -ECANCELED;
	}
	return 0;
}

/* To min_interval, the beginning and the end of a film each count as a picture. */
static int begin_min_interval(struct uplink *uplink)
{
	if (uplink->settings->min_interval)
		uplink->pauses.rested_at = task_now_ms() + uplink->settings->min_interval + 1;
	return 0;
}

static int open_body(struct transport *transport, const char *directory, const struct film *film,
		     struct body **ret, struct error *error)
{
	TRY(transport_open_worker(transport));
	int r = body_open(directory, film->path, film->bytes, transport->worker, ret);
	if (r < 0 && r != -ECANCELED && r != -ENOMEM)
		return FAIL(error, r == -EACCES ? -EBADMSG : -EDISK, "cannot read its file: %s.",
			    strerror(-r));
	return r;
}

/* With metadata = minimal, a series is only for {series}, so it is not in the file's name either. A
 * command is given the stored file, whose name that is. */
static struct picture facts_for(const struct uplink_settings *settings, const struct film *film)
{
	struct picture facts = film_as_picture(film);
	struct film plain = *film;

	if (!film->span.series.number || !uplink_strips_metadata(settings) ||
	    settings->type == UPLINK_COMMAND)
		return facts;
	plain.span.series = (struct series_facts){ 0 };
	film_name(&plain);
	text_copy(facts.path, sizeof(facts.path), plain.path);
	return facts;
}

static int transfer(struct attempt *attempt, const struct film *film)
{
	struct uplink *uplink = attempt->uplink;
	const struct uplink_settings *settings = uplink->settings;
	CLEANUP(transport_clear) struct transport transport = { .settings = settings };
	CLEANUP(body_unrefp) struct body *body = NULL;
	CLEANUP(freep) char *url = NULL;
	const char *directory = store_directory(uplink->store);
	const struct picture facts = facts_for(settings, film);

	if (settings->is_held_back)
		return FAIL(attempt->error, -EINVAL, HELD_BACK);
	TRY(open_body(&transport, directory, film, &body, attempt->error));
	TRY(address_of_film(settings, &facts, film->name, &url));

	struct upload upload = {
		&facts, directory, url, body, FILM_MEDIA_TYPE, .film = film->name
	};
	uplink->films.is_sending = true;
	int r = ration_deliver_film(attempt, &transport, &upload);
	uplink->films.is_sending = false;
	attempt->upload.retry_after = upload.retry_after;
	attempt->upload.was_tagged = upload.was_tagged;
	attempt->took_body = transport.took_body;
	attempt->refused_logins = transport.refused_logins;
	return r;
}

static int pause_after_failure(struct uplink *uplink, int code, msec_t at_least,
			       const struct error *error)
{
	if (code >= 0 || code == -ECANCELED)
		return code;
	problem_raise(&uplink->films.failure, error);
	uplink->counts.failures++;
	pauses_begin(&uplink->films.pauses, PAUSE_MAX, at_least);
	task_event_pulse(&uplink->all->changed);
	return code;
}

/* Returns `code`, from a call to the store. */
static int check_store_call(struct uplink *uplink, int code, struct error *error)
{
	error_about(error, code, "Uplink %s", uplink->settings->name);
	return pause_after_failure(uplink, code, 0, error);
}

static int record_failure(struct attempt *attempt, int code)
{
	struct uplink *uplink = attempt->uplink;
	const char *name = uplink->settings->name;
	const char *file = picture_file_name(&attempt->facts);
	struct error *error = attempt->error;

	if (code == -EBADMSG)
		return check_store_call(uplink, outcome_set_aside(uplink, &attempt->facts, error),
					error);
	if (code == -ETIME)
		code = FAIL(error, -ETIMEDOUT, "it was too slow to finish. Check the link.");
	msec_t pause = gate_pause_for(&uplink->films.pauses, attempt, code);
	error_about(error, code, "Uplink %s cannot send the film %s", name, file);
	return pause_after_failure(uplink, code, pause, error);
}

static int record_delivery(struct attempt *attempt)
{
	struct uplink *uplink = attempt->uplink;
	const char *name = uplink->settings->name;

	outcome_count_delivery(uplink, &attempt->facts, attempt->facts.bytes,
			       attempt->upload.was_tagged);
	int r = store_mark_film_delivered(uplink->store, name, attempt->facts.id, attempt->error);
	TRY(check_store_call(uplink, r, attempt->error));
	uplink->films.pauses = (struct pauses){ 0 };
	problem_resolve(&uplink->films.failure, "Uplink %s is delivering films again.", name);
	task_event_pulse(&uplink->all->changed);
	return 0;
}

/* Each attempt takes the film after the last one tried, so that a film which keeps failing holds up
 * no other. */
static int send_next(struct uplink *uplink, int64_t *last)
{
	const struct uplink_settings *settings = uplink->settings;
	struct error error = { 0 };
	struct film film;

	begin_min_interval(uplink);
	if (settings->expire)
		TRY(check_store_call(uplink, backlog_drop_expired(uplink, &error), &error));
	int r = store_find_owed_film(uplink->store, settings->name, *last, &film, &error);
	if (r == -ENODATA)
		r = store_find_owed_film(uplink->store, settings->name, OWED_OLDEST, &film, &error);
	if (r == -ESTALE)
		log_warning("Uplink %s: %s is gone. It is skipped.", settings->name, film.path);
	if (r == -ESTALE || r == -ENODATA)
		return r;
	TRY(check_store_call(uplink, r, &error));

	struct attempt attempt = { uplink, .error = &error, .facts = film_as_picture(&film) };
	r = FINALLY(
		WAIT_FOR_MS(gate_time_for_film(settings, film.bytes), transfer(&attempt, &film)),
		begin_min_interval(uplink));
	if (r == -ECANCELED || attempt.was_turned_away)
		return r;
	*last = film.id;
	return r < 0 ? record_failure(&attempt, r) : record_delivery(&attempt);
}

static int send_films(void *arg)
{
	struct uplink *uplink = arg;
	int64_t last = OWED_OLDEST;
	int is_due;

	/* Any other failure has been noted, and lengthens the next wait. */
	while ((is_due = await_turn(uplink)) > 0)
		if (send_next(uplink, &last) == -ECANCELED)
			return -ECANCELED;
	return is_due;
}

static void on_end(void *arg)
{
	struct uplink *uplink = arg;

	claim_end(&uplink->films.claim, uplink_owed(uplink).films.pending > 0 ? -ECANCELED : 0);
	uplink->films.is_running = false;
	task_event_pulse(&uplink->all->changed);
}

int film_sender_start(struct uplink *uplink)
{
	char name[TASK_NAME_SIZE];

	if (uplink->films.is_running || uplink_owed(uplink).films.pending == 0)
		return 0;
	text_format(name, sizeof(name), "%s:films", uplink->task_name);
	uplink->films.is_running = true;
	return task_group_spawn(uplink->films.group,
				&(struct task_spec){ name, send_films, uplink, .release = on_end },
				NULL);
}
