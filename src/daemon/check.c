#include "daemon/check.h"

#include <limits.h>

#include "base/io.h"
#include "base/units.h"
#include "config/origin.h"
#include "net/url.h"
#include "uplink/address.h"

static void print_hours(const struct calendar *calendar, msec_t now)
{
	struct window window = calendar_window(calendar, now);

	if (window.closes != FOREVER)
		printf("Hours     %s from %s until %s\n", window.opens <= now ? "now," : "next",
		       date_rfc3339(date_from_unix(window.opens)).text,
		       date_rfc3339(date_from_unix(window.closes)).text);
}

static void print_schedule(const struct schedule_settings *schedule)
{
	if (schedule->interval == INTERVAL_OFF) {
		printf("Schedule  off\n");
		return;
	}

	msec_t now = clock_wall();
	msec_t next = schedule_next(schedule, now, 0);
	printf("Schedule  %severy %s; the next is due at %s\n",
	       calendar_is_open(&schedule->calendar, now) ? "at the start, then " : "",
	       duration_format(schedule->interval).text,
	       next == FOREVER ? "no time within a year" : date_rfc3339(date_from_unix(next)).text);
	print_hours(&schedule->calendar, now);
}

static void print_profiles(const struct profiles *profiles, const struct profile_choice *choice)
{
	char text[128];

	profile_describe(choice, text, sizeof(text));
	if (profiles->count > 0)
		printf("Profile   %s\n", text);
	for (const struct profile *each = profiles->items; each < profiles->items + profiles->count;
	     each++)
		if (!each->is_timed)
			printf("          %s has no hours or days, and waits for: camctl profile %s\n",
			       each->name, each->name);
}

static void print_line(const char *title, const struct line_settings *line)
{
	if (line->name)
		printf("%-10sline %s of %s\n", title, line->name,
		       line->chip ?: "the board's header");
}

static void print_light(const struct config *config)
{
	const struct light_settings *light = &config->light;
	bool stays_on = config_watches(config) && config->motion.light == MOTION_LIGHT_ALWAYS;

	print_line("Light", &light->line);
	if (light->on)
		printf("Light     two commands\n");
	if (light_switch_exists(light) && light->is_enabled)
		printf("          on %sfor each picture, with a lead of %s\n",
		       stays_on ? "while camd looks for motion, and " : "",
		       duration_format(light->lead).text);
	else if (light_switch_exists(light))
		printf("          not enabled, and kept off\n");
}

static void print_regions(const struct config *whole, const struct config *config)
{
	const struct edit_settings *edits = &config->edits;

	for (const struct mask *mask = edits->masks; mask < edits->masks + edits->mask_count;
	     mask++)
		printf("Mask      %s (%s): %s\n", mask->name,
		       mask->style == MASK_BLACK ? "black" : "pixelate",
		       origin_find(&whole->origins, &whole->edits.masks[mask - edits->masks].region)
			       ->text);
	if (edits->crop.point_count)
		printf("Crop      %s\n",
		       (origin_find(&config->origins, &edits->crop)
				?: origin_find(&whole->origins, &whole->edits.crop))
			       ->text);
}

static void print_motion(const struct config *whole, const struct config *config)
{
	const struct motion_settings *motion = &config->motion;
	const struct event_rules *rules = &motion->rules;
	const struct detector_settings *detector = &whole->motion.detector;

	if (!config_watches(whole))
		return;
	printf("Motion    %s, at %.3g frames a second\n",
	       motion->is_enabled		   ? "watching"
	       : config_has_motion_trigger(config) ? "by the button alone"
						   : "only under a profile",
	       (double)SECOND / (double)rules->period);
	printf("          a picture every %s, from %s before until %s after",
	       duration_format(MAX(rules->spacing, rules->period)).text,
	       duration_format(rules->before).text, duration_format(rules->after).text);
	if (rules->max_per_hour > 0)
		printf("; at most %d an hour", rules->max_per_hour);
	putchar('\n');
	print_hours(&motion->calendar, clock_wall());
	for (const struct zone *zone = detector->zones;
	     zone < detector->zones + detector->zone_count; zone++)
		printf("Zone      %s%s: %s\n", zone->name, zone->ignore ? " (ignored)" : "",
		       origin_find(&whole->origins, &zone->region)->text);
}

static void print_retention(const struct config *config)
{
	const struct store_settings *store = &config->store;
	struct proposal proposal = { .settings = *store };
	struct forecast_lines lines;
	struct forecast forecast;
	struct error error = { 0 };

	proposal.uplink_count = config->uplink_count;
	uplinks_describe_accounts(config->uplinks, config->uplink_count, proposal.uplink_accounts);
	int r = forecast_peek(&proposal, &forecast, &error);
	forecast_describe(&forecast, store, &config->limit_origins, true, &lines);
	for (size_t i = 0; i < lines.count; i++)
		printf("%-10s%s\n", i == 0 ? "Retention" : "", lines.text[i]);
	if (!store_overwrites(store))
		printf("          Nothing else is deleted: a full store refuses new pictures.\n");
	if (r < 0 && r != -ENOENT)
		printf("          The stored pictures could not be counted: %s\n",
		       error_text(&error, r));
}

static int print_uplink(struct uplink_settings uplink, const struct picture *sample)
{
	CLEANUP(freep) char *shown = uplink.url ? url_without_tokens(uplink.url) : NULL;
	CLEANUP(freep) char *url = NULL;
	char width[40] = "";

	if (uplink.url && !shown)
		return -ENOMEM;
	uplink.url = shown;
	TRY(address_of(&uplink, sample, &url));
	if (uplink.width)
		text_format(width, sizeof(width), ", up to %u pixels wide", uplink.width);
	printf("Uplink    %s (%s%s%s): %s\n", uplink.name, uplink_mode_name(uplink.mode), width,
	       uplink.mode == MODE_ARCHIVE && !uplink_keeps(&uplink) ? ", not known to keep" : "",
	       url ? url_bare(url).text : "a command");
	print_hours(&uplink.calendar, clock_wall());
	return 0;
}

/* No picture's size is known here, so this gives the size that would fit. */
static void print_budget(struct config *config)
{
	const struct allowance *allowance = &config->budget.allowance;
	struct traffic_plan plan = config_plan_traffic(config, clock_wall());
	double days = traffic_days_in(allowance->period);
	double uploads = plan.mqtt_pictures;
	double handicap = 0;

	if (allowance->bytes == 0)
		return;
	printf("Budget    %s a %s", size_format((uint64_t)allowance->bytes).text,
	       budget_period_name(allowance->period));
	if (allowance->period == PER_MONTH)
		printf(", from day %u", config->budget.reset_day);
	putchar('\n');
	for (size_t i = 0; i < config->uplink_count; i++) {
		uploads += config->uplinks[i].is_metered ? plan.uplinks[i].pictures : 0;
		handicap = MAX(handicap, plan.uplinks[i].pictures * plan.uplinks[i].handicap);
	}

	double overhead = traffic_plan_overhead(&plan);
	double room = (double)pace_share(allowance->bytes, RANK_BACKLOG) / days - overhead;
	if (room <= 0)
		printf("          MQTT and the heartbeat alone need %s, which leaves nothing for "
		       "scheduled pictures.\n",
		       size_format((uint64_t)(overhead * days)).text);
	else if (uploads > 0)
		printf("          The schedule's %.0f uploads a day fit if each has at most %s%s. For "
		       "what they need, run: camctl doctor\n",
		       uploads,
		       size_format((uint64_t)traffic_size_for(room / (uploads + handicap))).text,
		       config->film_count > 0 ? ", films aside" : "");
}

static void print_film(const struct film_settings *film, const struct film_account *account)
{
	static const char *const periods[] = { "day", "week", "month", "series" };
	struct error missing;

	printf("Film      %s: of each %s, ", film->name, periods[film->every]);
	for (size_t i = 0; i < account->uplink_count; i++)
		printf("%s%s", i == 0 ? "for " : ", ", account->uplinks[i]);
	printf("%s\n", account->uplink_count == 0 ? "for the store alone" : "");
	if (film_find_encoder(&missing) < 0)
		printf("          It will not be made: %s\n", missing.text);
}

static void print_hook(const struct hook_settings *hook)
{
	const char *separator = "";

	printf("Hook      %s: a command on ", hook->name);
	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
		if (hook->on & EVENT_BIT(kind)) {
			printf("%s%s", separator, event_name(kind));
			separator = ", ";
		}
	printf("; timeout %s\n", duration_format(hook->timeout).text);
}

static void print_power(const struct config *config)
{
	const struct power_settings *power = &config->power;

	if (!power->sleeps)
		return;
	printf("Sleep     between pictures, after sending for up to %s; woken by %s\n",
	       duration_format(power->awake_limit).text,
	       power->alarm_command ? "a timer board" : "the clock chip");
	if (config->button.line.name)
		printf("          The button does nothing while the board is off.\n");
}

static void print_heartbeat(const struct heartbeat_settings *heartbeat)
{
	if (heartbeat->url)
		printf("Heartbeat every %s\n", duration_format(heartbeat->interval).text);
}

static void print_camera(const char *source)
{
	bool is_url = url_is_http(source) || url_is_rtsp(source);

	printf("Camera    %s\n", is_url ? url_public(source).text : source);
	if (url_is_rtsp(source) && !program_is_installed("ffmpeg"))
		printf("          It will give no picture: " RTSP_NEEDS_FFMPEG "\n");
}

int check_print(struct config *whole)
{
	struct profile_choice choice = profile_choose(&whole->profiles, PROFILE_AUTO, clock_wall());
	const struct config *config = config_under(whole, choice.current);
	struct picture sample = { .id = 42, .taken = date_from_unix(clock_wall()) };

	picture_name(&sample, config->file_name);
	printf("The configuration is sound.\n\n");
	print_profiles(&config->profiles, &choice);
	print_camera(config->camera.source);
	print_regions(whole, config);
	print_schedule(&config->schedule);
	print_power(whole);
	print_motion(whole, config);
	printf("Store     %s/%s\n", config->store.directory, sample.path);

	print_retention(config);
	for (size_t i = 0; i < config->uplink_count; i++)
		TRY(print_uplink(config->uplinks[i], &sample));
	print_budget(whole);
	for (size_t i = 0; i < config->film_count; i++)
		print_film(&config->films[i], &config->store.films[i]);
	print_light(config);
	for (size_t i = 0; i < config->hook_count; i++)
		print_hook(&config->hooks[i]);
	print_heartbeat(&config->heartbeat);
	print_line("Button", &config->button.line);
	print_line("LED", &config->led);
	printf("Socket    %s\n", config->socket);
	return 0;
}
