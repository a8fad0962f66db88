#include "status/traffic.h"

#include "base/units.h"
#include "status/handles.h"
#include "store/films.h"

/* Packets' headers and acknowledgements add a share; requests and a handshake now and then, a sum.
 */
#define WIRE_FACTOR 1.07
#define BYTES_PER_UPLOAD 2500

#define BYTES_PER_PING 200
#define BYTES_PER_STATE 1500 /* it changes with each picture, and with each delivery */
#define BYTES_PER_HEARTBEAT 7000

/* A copy for `width`, before one has been made: at 4:3, and two bits a pixel. */
#define BYTES_PER_WIDTH_SQUARED (3.0 / 16)

double traffic_plan_overhead(const struct traffic_plan *plan)
{
	return plan->mqtt_pings * BYTES_PER_PING + plan->mqtt_states * BYTES_PER_STATE +
	       plan->heartbeats * BYTES_PER_HEARTBEAT;
}

double traffic_cost_of(double bytes)
{
	return bytes * WIRE_FACTOR + BYTES_PER_UPLOAD;
}

double traffic_size_for(double cost)
{
	return MAX(cost - BYTES_PER_UPLOAD, 0) / WIRE_FACTOR;
}

/* In bytes, and bytes a day. */
struct load {
	double owed;
	double daily;
};

static double picture_cost(const struct uplink *uplink, double stored)
{
	const struct uplink_settings *settings = uplink_settings(uplink);
	double width = settings->width;
	double bytes = settings->shrink_to ? MIN(stored, (double)settings->shrink_to) : stored;
	struct typical_picture typical = uplink_status(uplink).typical;

	/* The few pictures since a start may all be the night's, so the store's mean fills in. */
	if (typical.bytes > 0 && bytes > 0)
		return typical.cost +
		       (1 - typical.weight) * typical.sent * (bytes / typical.bytes - 1);
	if (width > 0)
		bytes = MIN(bytes, width * width * BYTES_PER_WIDTH_SQUARED);
	return settings->type == UPLINK_COMMAND ? bytes : traffic_cost_of(bytes);
}

static bool gets_film(const struct film_account *film, const char *uplink)
{
	for (size_t i = 0; i < film->uplink_count; i++)
		if (text_equal(film->uplinks[i], uplink))
			return true;
	return false;
}

static struct load load_of(const struct health *health, size_t index, double stored)
{
	const struct uplink *uplink = uplinks_list(health->uplinks)[index];
	struct uplink_status status = uplink_status(uplink);
	double cost = picture_cost(uplink, stored);
	double largest_film = 0;
	struct load load = { .daily = health->traffic_plan.uplinks[index].pictures * cost };

	for (size_t i = 0; i < health->store_settings->film_count; i++) {
		const struct film_account *film = &health->store_settings->films[i];
		double bytes = (double)store_film_stock(health->store, film->name).newest.bytes;

		if (!gets_film(film, status.name))
			continue;
		load.daily += health->traffic_plan.films[i] * bytes * WIRE_FACTOR;
		largest_film = MAX(largest_film, bytes * WIRE_FACTOR);
	}
	load.owed = (double)(status.pending - status.pending_films) * cost +
		    (double)status.pending_films * largest_film;
	return load;
}

/* Requests and events follow no plan. A rate from part of a period would make a habit of one burst,
 * and be forgotten at each reset. */
static double urgent_daily(const struct count *count)
{
	return (double)MAX(count->urgent, count->urgent_before) * DAY /
	       (double)(count->until - count->since);
}

static double mean_picture(const struct health *health, int64_t otherwise)
{
	const struct totals *totals = &store_ledger(health->store)->totals;

	return totals->pictures > 0 ? (double)totals->bytes / (double)totals->pictures
				    : (double)otherwise;
}

static struct load metered_load(const struct health *health, const struct count *count,
				double stored)
{
	const struct traffic_plan *plan = &health->traffic_plan;
	double for_mqtt = plan->mqtt_shrink_to ? MIN(stored, (double)plan->mqtt_shrink_to) : stored;
	struct load sum = { .daily = traffic_plan_overhead(plan) + urgent_daily(count) +
				     plan->mqtt_pictures * for_mqtt * WIRE_FACTOR };
	size_t index = 0;

	FOR_EACH_UPLINK (uplink, health->uplinks) {
		struct load load = load_of(health, index++, stored);

		sum.owed += uplink_settings(uplink)->is_metered ? load.owed : 0;
		sum.daily += uplink_settings(uplink)->is_metered ? load.daily : 0;
	}
	return sum;
}

static double daily_share(const struct allowance *allowance)
{
	return (double)pace_share(allowance->bytes, RANK_BACKLOG) /
	       traffic_days_in(allowance->period);
}

/* FOREVER if the load grows faster than it can be sent. */
static msec_t time_to_send(struct load load, double daily_room)
{
	double days = load.owed / (daily_room - load.daily);

	return daily_room > load.daily && days < 36500 ? (msec_t)(days * DAY) : FOREVER;
}

static msec_t time_at_rate(const struct health *health, size_t index)
{
	double rate = (double)uplink_settings(uplinks_list(health->uplinks)[index])->rate;

	if (rate == 0)
		return 0;
	return time_to_send(load_of(health, index, mean_picture(health, 0)),
			    rate * WIRE_FACTOR * health->traffic_plan.uplinks[index].open / SECOND);
}

/* `all` is the metered load, of which that uplink's is a part. */
static msec_t time_within_budget(const struct health *health, size_t index, struct load all,
				 double stored, double daily_room)
{
	double handicap = health->traffic_plan.uplinks[index].handicap;
	struct load own = load_of(health, index, stored);

	return time_to_send(
		(struct load){ all.owed + own.owed * handicap, all.daily + own.daily * handicap },
		daily_room);
}

static void read_with(const struct health *health, double stored, struct traffic *ret)
{
	*ret = (struct traffic){ .budget = budget_status(health->budget) };

	const struct count *count = &ret->budget.count;
	double room = daily_share(&ret->budget.allowance);
	struct load load = { 0 };
	size_t index = 0;

	if (budget_is_on(health->budget)) {
		load = metered_load(health, count, stored);
		ret->need = stored > 0 ? (int64_t)(load.daily *
						   traffic_days_in(ret->budget.allowance.period))
				       : 0;
		ret->forecast = count->used +
				(int64_t)(load.owed +
					  load.daily * (double)(count->until - count->at) / DAY);
	}
	FOR_EACH_UPLINK (uplink, health->uplinks) {
		struct uplink_status status = uplink_status(uplink);
		msec_t within_budget = 0;
		msec_t time = 0;

		if (budget_is_on(health->budget) && uplink_settings(uplink)->is_metered)
			within_budget = time_within_budget(health, index, load, stored, room);
		ret->ends_early[index] =
			within_budget == FOREVER && time_to_send(load, room) != FOREVER;
		/* A `latest` uplink is owed one picture, and so has caught up with the next. */
		if (status.is_behind && status.mode == MODE_ARCHIVE)
			time = MAX(within_budget, time_at_rate(health, index));
		if (status.is_behind && status.pending > 0)
			ret->caught_up_at[index] =
				time == FOREVER ? FOREVER
						: MAX(clock_wall() + time, status.hold.until);
		index++;
	}
}

void traffic_read(const struct health *health, struct traffic *ret)
{
	read_with(health, mean_picture(health, 0), ret);
}

static void append_need(const struct traffic *traffic, struct error *words)
{
	const struct allowance *allowance = &traffic->budget.allowance;

	text_append(
		words->text, sizeof(words->text), "This schedule needs %s a %s, of a budget of %s.",
		size_format((uint64_t)traffic->need).text, budget_period_name(allowance->period),
		size_format((uint64_t)allowance->bytes).text);
}

static void append_remedy(const struct health *health, const struct traffic *traffic,
			  struct error *words)
{
	double overhead = traffic_plan_overhead(&health->traffic_plan) *
			  traffic_days_in(traffic->budget.allowance.period);

	text_append(
		words->text, sizeof(words->text), "%s",
		2 * overhead > (double)traffic->need
			? " Most of that is for MQTT or the heartbeat. Raise keepalive in [mqtt], or "
			  "interval in [heartbeat] or [snapshot]."
			: " Raise interval in [snapshot], or set width or shrink_to for an uplink.");
}

static void append_early_end(const char *uplink, struct error *words)
{
	text_append(words->text, sizeof(words->text),
		    " That is paced through its period, and too little of it is free when the "
		    "uplink's hours end. Move hours and days in [uplink %s] to the period's end.",
		    uplink);
}

size_t traffic_describe_uplink(const struct health *health, const struct traffic *traffic,
			       size_t index, struct error *ret)
{
	struct uplink_status status = uplink_status(uplinks_list(health->uplinks)[index]);

	if (traffic->caught_up_at[index] != FOREVER)
		return 0;
	FAIL(ret, 0, "Uplink %s cannot catch up", status.name);
	size_t topic_length = strlen(ret->text);
	text_append(
		ret->text, sizeof(ret->text), ", with %s pending. ",
		amount_format(status.pending - status.pending_films, status.pending_films).text);
	if (status.hold.until == FOREVER) {
		text_append(
			ret->text, sizeof(ret->text),
			"The next is larger than the data budget can carry. Raise that, or set shrink_to.");
	} else if (status.mode == MODE_ARCHIVE && time_at_rate(health, index) == FOREVER) {
		text_append(
			ret->text, sizeof(ret->text),
			"Its rate and hours carry less than the schedule makes. Raise those, or interval in [snapshot].");
	} else {
		append_need(traffic, ret);
		if (traffic->ends_early[index])
			append_early_end(status.name, ret);
		else
			append_remedy(health, traffic, ret);
	}
	return topic_length;
}

static bool has_metered_archive(const struct health *health)
{
	FOR_EACH_UPLINK (uplink, health->uplinks)
		if (uplink_settings(uplink)->is_metered &&
		    uplink_settings(uplink)->mode == MODE_ARCHIVE)
			return true;
	return false;
}

int traffic_check(const struct health *health, int64_t picture_bytes, struct error *words)
{
	struct traffic traffic;

	read_with(health, mean_picture(health, picture_bytes), &traffic);

	const struct budget_status *budget = &traffic.budget;
	if (budget->problem)
		return FAIL(words, -EIO, "%s", budget->problem);
	FAIL(words, 0, "%s is used, %s of it wasted, until it begins anew on %.10s. ",
	     size_format((uint64_t)budget->count.used).text,
	     size_format((uint64_t)budget->count.wasted).text,
	     date_rfc3339(date_from_unix(budget->resets + MINUTE)).text);
	if (mean_picture(health, picture_bytes) == 0) {
		text_append(words->text, sizeof(words->text),
			    "The schedule's need is not known yet.");
		return 0;
	}
	append_need(&traffic, words);
	for (size_t i = 0; uplinks_list(health->uplinks)[i]; i++)
		if (traffic.ends_early[i]) {
			append_early_end(uplink_settings(uplinks_list(health->uplinks)[i])->name,
					 words);
			return -EDQUOT;
		}
	if (traffic.need <= pace_share(budget->allowance.bytes, RANK_BACKLOG))
		return 0;
	if (!has_metered_archive(health)) {
		text_append(words->text, sizeof(words->text),
			    " So some live pictures are left out.");
		return 0;
	}
	text_append(words->text, sizeof(words->text), " So a backlog will grow.");
	append_remedy(health, &traffic, words);
	return -EDQUOT;
}
