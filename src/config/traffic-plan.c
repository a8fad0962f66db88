/* The traffic that a configuration asks for. status/traffic.c weighs it against the budget. */
#include "config/config.h"

/* A week has each day's hours. A step of an odd length meets them at other minutes each day. */
#define PLAN_DAYS 7
#define PLAN_STEP (11 * MINUTE)

/* Of a picture each `interval`, how many in one step go to a place that takes only the newest. */
static double newest_in_step(msec_t interval, msec_t min_interval)
{
	return (double)PLAN_STEP / (double)MAX(interval, min_interval);
}

/* Where the steps have got to in each calendar. The plan is made on the loop, which has no time to
 * work the sun out anew for each step. */
struct cursors {
	struct profile_cursor profiles;
	struct window schedules[PROFILES_MAX + 1]; /* the last is for no profile */
	struct window uplinks[UPLINKS_MAX];
};

static void add_step(struct config *config, msec_t time, struct cursors *cursors,
		     struct traffic_plan *plan)
{
	const struct profile *profile = profile_follow(&config->profiles, time, &cursors->profiles);
	const struct schedule_settings *schedule = &config_under(config, profile)->schedule;
	struct window *window =
		&cursors->schedules[profile ? profile - config->profiles.items : PROFILES_MAX];
	bool shoots = schedule->interval != INTERVAL_OFF &&
		      calendar_follow(&schedule->calendar, time, window);

	for (size_t i = 0; i < config->uplink_count; i++) {
		const struct uplink_settings *uplink = &config->uplinks[i];
		bool is_open = calendar_follow(&uplink->calendar, time, &cursors->uplinks[i]);
		bool is_latest = uplink->mode == MODE_LATEST;

		plan->uplinks[i].open += is_open ? (double)PLAN_STEP / PLAN_DAYS : 0;
		if (shoots && !(uplink->unwanted & 1U << TRIGGER_SCHEDULE) &&
		    (is_open || !is_latest))
			plan->uplinks[i].pictures +=
				newest_in_step(schedule->interval,
					       is_latest ? uplink->min_interval : 0) /
				PLAN_DAYS;
	}
	if (shoots && config->mqtt.url && config->mqtt.is_metered) {
		plan->mqtt_states += newest_in_step(schedule->interval, 0) / PLAN_DAYS;
		if (config->mqtt.pictures)
			plan->mqtt_pictures +=
				newest_in_step(schedule->interval, config->mqtt.min_interval) /
				PLAN_DAYS;
	}
}

#define PLAN_PERIODS 7

static double handicap_of(const struct calendar *calendar, const struct budget_settings *budget,
			  msec_t now)
{
	struct pace pace = { .until = now };
	msec_t reached = 0;
	msec_t missed = 0;

	for (int i = 0; i < PLAN_PERIODS; i++) {
		pace = pace_around(budget, pace.until);

		msec_t last = calendar_last_open(calendar, pace.since, pace.until);
		reached += last - pace.since;
		missed += pace.until - last;
	}
	return (double)missed / (double)MAX(reached, MINUTE);
}

static bool is_rationed(const struct config *config)
{
	for (size_t i = 0; i < config->uplink_count; i++)
		if (config->uplinks[i].rate > 0)
			return true;
	return config->budget.allowance.bytes > 0;
}

struct traffic_plan config_plan_traffic(struct config *config, msec_t now)
{
	struct traffic_plan plan = { .mqtt_shrink_to = config->mqtt.shrink_to };
	struct cursors cursors = { 0 };

	if (!is_rationed(config))
		return plan;
	for (msec_t time = now; time < now + PLAN_DAYS * DAY - PLAN_STEP / 2; time += PLAN_STEP)
		add_step(config, time, &cursors, &plan);
	for (size_t i = 0; i < config->uplink_count; i++)
		if (config->uplinks[i].is_metered && config->uplinks[i].mode == MODE_ARCHIVE)
			plan.uplinks[i].handicap =
				handicap_of(&config->uplinks[i].calendar, &config->budget, now);
	for (size_t i = 0; i < config->film_count; i++)
		if (config->films[i].every != EVERY_SERIES)
			plan.films[i] =
				(double)DAY /
				(double)period_longest((enum period_kind)config->films[i].every);
	if (config->heartbeat.url && config->heartbeat.is_metered)
		plan.heartbeats = (double)DAY / (double)config->heartbeat.interval;
	if (config->mqtt.url && config->mqtt.is_metered)
		plan.mqtt_pings = (double)DAY / (double)config->mqtt.keepalive;
	return plan;
}
