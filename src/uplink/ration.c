/* What the data budget, `hours`, `days` and `rate` allow an uplink. An item's size is known only
 * once it is read and scaled. So the sender tries; if the budget turns the item away, the sender
 * drops it, and waits until a claim of that size fits. */
#include "base/units.h"
#include "uplink/internal.h"

/* So many that a night of small pictures does not pass for the rule. */
#define COSTS_AVERAGED 1000

static struct budget *budget_of(const struct uplink *uplink)
{
	return uplink->settings->is_metered ? uplink->all->budget : NULL;
}

bool ration_applies(const struct uplink *uplink)
{
	const struct uplink_settings *settings = uplink->settings;

	return budget_is_on(budget_of(uplink)) || settings->rate > 0 ||
	       settings->calendar.hours.count > 0 || settings->calendar.days_off;
}

static bool has_urgent(const struct uplink *uplink)
{
	return uplink->unstored.content ? trigger_is_urgent(uplink->unstored.picture.trigger)
					: uplink_owed(uplink).has_urgent;
}

/* A server that keeps failing must not use up the room that is kept for requests and events. */
static enum rank rank_of(const struct uplink *uplink, bool is_urgent)
{
	if (is_urgent && uplink->pauses.wasted_pictures < 2)
		return RANK_URGENT;
	return uplink->settings->mode == MODE_LATEST ? RANK_LATEST : RANK_BACKLOG;
}

static struct hold hold_at(enum hold_reason reason, msec_t wait)
{
	return (struct hold){ wait > 0 ? reason : HOLD_NONE,
			      wait == FOREVER ? FOREVER : clock_wall() + wait };
}

static struct hold hold_of(const struct uplink *uplink, const struct claim *claim, enum rank rank,
			   bool is_urgent)
{
	msec_t now = clock_wall();
	msec_t opens = is_urgent || uplink->recent.ignores_hours || uplink->flushes > 0
			       ? now
			       : calendar_window(&uplink->settings->calendar, now).opens;

	if (opens > now)
		return (struct hold){ HOLD_HOURS, opens };
	/* A claim of another rank was for another item. */
	return hold_at(HOLD_BUDGET, claim->rank == rank ? claim_wait(claim) : 0);
}

static struct hold picture_hold(const struct uplink *uplink)
{
	bool is_urgent = has_urgent(uplink);

	return hold_of(uplink, &uplink->claim, rank_of(uplink, is_urgent), is_urgent);
}

static struct hold film_hold(const struct uplink *uplink)
{
	return hold_of(uplink, &uplink->films.claim, RANK_FILM, false);
}

struct hold ration_hold(const struct uplink *uplink)
{
	struct account owed = uplink_owed(uplink);
	bool has_pictures = owed.pending > 0 || uplink->unstored.content;

	if (!ration_applies(uplink) || (!has_pictures && owed.films.pending == 0) ||
	    uplink->claim.is_granted || uplink->films.claim.is_granted)
		return (struct hold){ .reason = HOLD_NONE };

	struct hold pictures = has_pictures ? picture_hold(uplink) : film_hold(uplink);
	struct hold films = owed.films.pending > 0 ? film_hold(uplink) : pictures;
	if (pictures.reason == HOLD_NONE || films.reason == HOLD_NONE)
		return (struct hold){ .reason = HOLD_NONE };
	return pictures.until <= films.until ? pictures : films;
}

static const char *obstacle_from(struct uplink *uplink, struct hold hold, struct claim *claim,
				 msec_t paced_at, msec_t *until)
{
	if (hold.reason == HOLD_NONE && paced_at <= task_now_ms())
		return NULL;
	if (hold.reason == HOLD_NONE) {
		*until = paced_at;
		return "its rate";
	}
	if (!uplink->recent.is_behind)
		task_event_pulse(&uplink->all->changed);
	uplink->recent.is_behind = true;
	*until = task_now_ms() + MIN(hold.until - clock_wall(), CLAIM_RECHECK);
	if (hold.reason == HOLD_BUDGET)
		return "the data budget";
	claim_endp(claim);
	return "its hours";
}

const char *ration_picture_obstacle(struct uplink *uplink, msec_t *until)
{
	struct account owed = uplink_owed(uplink);

	if (owed.pending == 0 && !uplink->unstored.content) {
		claim_end(&uplink->claim, 0);
		uplink->recent.is_behind &= owed.films.pending > 0;
		uplink->recent.ignores_hours &= owed.films.pending > 0;
		return NULL;
	}
	if (!ration_applies(uplink))
		return NULL;

	uplink->recent.is_behind |= uplink->settings->rate > 0 && owed.pending > 1;
	return obstacle_from(uplink, picture_hold(uplink), &uplink->claim, uplink->pauses.paced_at,
			     until);
}

const char *ration_film_obstacle(struct uplink *uplink, msec_t *until)
{
	return obstacle_from(uplink, film_hold(uplink), &uplink->films.claim,
			     uplink->films.paced_at, until);
}

static int take(const struct uplink *uplink, struct transport *transport, const char *url,
		struct claim *claim, enum rank rank, int64_t bytes, struct error *error)
{
	bool is_command = transport->settings->type == UPLINK_COMMAND;

	if (!transport->meter)
		TRY(budget_new_meter(budget_of(uplink), url, &transport->meter));
	return claim_take(claim, budget_of(uplink), transport->meter, rank,
			  is_command ? bytes : budget_cost_of(bytes), error);
}

int ration_begin_probe(const struct uplink *uplink, struct transport *transport, const char *url,
		       struct claim *claim, struct error *error)
{
	return take(uplink, transport, url, claim, RANK_URGENT, 0, error);
}

/* While a film and a picture are both on their way, each has half of the rate. */
static int64_t share_rate(struct uplink *uplink)
{
	bool are_two = uplink->is_transferring && uplink->films.claim.is_granted;
	int64_t rate = uplink->settings->rate / (are_two ? 2 : 1);

	meter_set_rate(uplink->transport.meter, rate);
	meter_set_rate(uplink->films.claim.meter, rate);
	return rate;
}

msec_t ration_time_for(const struct uplink_settings *settings, int64_t bytes)
{
	return settings->rate > 0 ? 3 * bytes * SECOND / settings->rate : 0;
}

static void note_cost(const struct attempt *attempt, int result, int64_t moved)
{
	struct uplink *uplink = attempt->uplink;
	struct recent *recent = &uplink->recent;
	struct typical_picture *typical = &recent->typical;
	int64_t bytes = attempt->upload.body->size;
	int64_t stored =
		MIN((int64_t)attempt->item.content->size, uplink->settings->shrink_to ?: INT64_MAX);

	if (result < 0) {
		uplink->pauses.wasted_pictures += moved > bytes / 2 && result != -ECANCELED;
		return;
	}
	uplink->pauses.wasted_pictures = 0;
	recent->cost_count = MIN(recent->cost_count + 1, COSTS_AVERAGED);
	typical->bytes += ((double)stored - typical->bytes) / recent->cost_count;
	typical->sent += ((double)bytes - typical->sent) / recent->cost_count;
	typical->cost += ((double)moved - typical->cost) / recent->cost_count;
	typical->weight = (double)recent->cost_count / COSTS_AVERAGED;
}

/* The kernel lets a connection's first packets through at once, and cannot pace a command. So the
 * next item of its kind waits until a transfer's time at the rate is up. A film's time can be
 * hours, so pictures do not wait for that, and add their own to it. */
static void note_pace(struct uplink *uplink, bool is_film, msec_t began, int64_t bytes,
		      int64_t rate)
{
	msec_t takes = bytes * SECOND / rate;

	if (is_film || uplink->films.paced_at > began)
		uplink->films.paced_at = MAX(uplink->films.paced_at, began) + takes;
	if (!is_film)
		uplink->pauses.paced_at = MAX(uplink->pauses.paced_at, began + takes);
}

static int deliver(struct attempt *attempt, struct transport *transport, struct upload *upload,
		   struct claim *claim, enum rank rank)
{
	struct uplink *uplink = attempt->uplink;

	int r = take(uplink, transport, upload->url, claim, rank, upload->body->size,
		     attempt->error);
	attempt->was_turned_away = r == -EDQUOT;
	if (attempt->was_turned_away) {
		uplink->recent.ignores_hours = false;
		task_event_pulse(&uplink->all->changed);
		return r;
	}

	msec_t began = task_now_ms();
	int64_t share = share_rate(uplink);
	/* A film outlasts the picture that it begins beside, and then has all of the rate. */
	int64_t rate = upload->film ? uplink->settings->rate : share;
	r = r ?: transport_deliver(transport, upload, attempt->error);
	int64_t moved = claim_end(claim, r);

	uplink->recent.ignores_hours &= r >= 0 || r == -ECANCELED;
	uplink->counts.traffic += (uint64_t)moved;
	if (rate > 0)
		note_pace(uplink, upload->film, began, MIN(moved, upload->body->size), rate);
	if (!upload->film)
		note_cost(attempt, r, moved);
	return r;
}

/* The sender's rank goes by what is owed, and not by the item. picture_hold() knows only the
 * former, and would not wait for a claim of another rank. */
int ration_deliver_picture(struct attempt *attempt)
{
	struct uplink *uplink = attempt->uplink;
	bool is_urgent = attempt->delivery || has_urgent(uplink);
	CLEANUP(claim_endp) struct claim own = { 0 };

	uplink->is_transferring = true;
	int r = deliver(attempt, &uplink->transport, &attempt->upload,
			attempt->delivery ? &own : &uplink->claim, rank_of(uplink, is_urgent));
	uplink->is_transferring = false;
	share_rate(uplink);
	if (!attempt->was_turned_away || !attempt->delivery)
		return r;
	return error_about(attempt->error, r, "Uplink %s", uplink->settings->name);
}

/* A film that no period has room for would hold up the others for ever. */
int ration_deliver_film(struct attempt *attempt, struct transport *transport, struct upload *upload)
{
	struct uplink *uplink = attempt->uplink;

	int r = deliver(attempt, transport, upload, &uplink->films.claim, RANK_FILM);
	share_rate(uplink);
	if (!attempt->was_turned_away || claim_wait(&uplink->films.claim) != FOREVER)
		return r;
	claim_end(&uplink->films.claim, 0);
	attempt->was_turned_away = false;
	text_append(attempt->error->text, sizeof(attempt->error->text),
		    " Raise that, or " SMALLER_FILM ".");
	return -EBADMSG;
}

int uplink_describe_hold(const struct uplink_status *status, struct error *ret)
{
	FAIL(ret, 0, "Uplink %s: %s pending. ", status->name,
	     amount_format(status->pending - status->pending_films, status->pending_films).text);
	if (status->hold.until == FOREVER)
		text_append(ret->text, sizeof(ret->text),
			    "The next is larger than the data budget can carry. Raise that, or set "
			    "shrink_to in [uplink %s].",
			    status->name);
	else
		text_append(ret->text, sizeof(ret->text),
			    "The next waits for the data budget until %.19s.",
			    date_rfc3339(date_from_unix(status->hold.until)).text);
	return -EDQUOT;
}
